"""Pairs stored turns with what the log or our plugin says of them: each call's tokens, and the ending."""

from collections.abc import Sequence
from itertools import zip_longest

from skillgauge.session import Reply, Turn
from skillgauge.sources.hermes.log import ApiCall, TurnLog

_LOOK_BACK = 20  # Logged turns that /retry or a background review may have put between two stored ones.


def apply_logs(turns: Sequence[Turn], logs: Sequence[TurnLog]) -> None:
    """Pair turns with their logs from the newest back, since logs lose their oldest lines.

    The log has local time and no zone, so the pairing goes by content and never by the clock.
    """
    end = len(logs)
    for turn in reversed(turns):
        for position in range(end - 1, max(end - _LOOK_BACK, 0) - 1, -1):
            if _same_turn(turn, logs[position]):
                _apply(turn, logs[position])
                end = position
                break


def _same_turn(turn: Turn, log: TurnLog) -> bool:
    if len(turn.replies) != len(log.calls):
        return False
    return _opens_alike(turn, log) if log.from_log else _has_same_calls(turn, log)


def _opens_alike(turn: Turn, log: TurnLog) -> bool:
    """The log has the first words of the message as it was sent, which may be a note of Hermes's."""
    opening = " ".join(log.prompt.split())
    return opening.startswith("[") or " ".join(turn.prompt[:200].split()).startswith(opening)


def _has_same_calls(turn: Turn, report: TurnLog) -> bool:
    # The plugin of an earlier release may still be installed, and reports a background review so.
    if report.ending == "interrupted" and turn.ending == "finished" and turn.answer:
        return False
    pairs = zip(turn.replies, report.calls, strict=True)
    return all(call.call_id in (None, *(tool.id for tool in reply.calls)) for reply, call in pairs)


def _apply(turn: Turn, log: TurnLog) -> None:
    _take_ending(turn, log)
    for reply, call, following in zip_longest(turn.replies, log.calls, log.calls[1:]):
        reply.model = call.model or reply.model
        if call.tokens or not reply.guessed:
            reply.tokens, reply.estimated, reply.guessed = call.tokens, False, False
        if reply.seconds is None:
            _take_times(reply, call, following)


def _take_ending(turn: Turn, log: TurnLog) -> None:
    """Never in place of a cause that the messages show."""
    if log.ending == "died" and turn.ending in ("open", "interrupted", "died"):
        turn.ending, turn.error = "died", turn.error or log.error or None
    elif log.ending in ("interrupted", "limit") and turn.ending != "limit" and not turn.error:
        turn.ending = log.ending
    elif log.ending == "finished" and turn.ending == "open":
        turn.ending = "finished"


def _take_times(reply: Reply, call: ApiCall, following: ApiCall | None) -> None:
    """Its tools share the time from its end to the start of the next model call."""
    reply.seconds = call.seconds
    between = max(following.at - following.seconds - call.at, 0) if following else 0
    for tool in reply.calls:
        tool.seconds = between / len(reply.calls)
