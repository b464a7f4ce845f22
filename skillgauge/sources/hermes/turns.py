"""Folds messages into turns."""

from collections.abc import Iterable
from itertools import pairwise

from skillgauge.session import Call, Reply, Turn
from skillgauge.sources.hermes.prompts import LIMIT_REACHED, open_turn
from skillgauge.sources.hermes.records import Message
from skillgauge.sources.hermes.replay import SUMMARY
from skillgauge.sources.hermes.tools import close_call, open_call

_SYSTEM_PROMPT_SIZE = 45_000  # Characters of instructions and tool schemas in a usual request.
_LEAST_REPLY_SECONDS = 0.05  # No model is faster: such rows were all stamped as the turn ended.
_CALL_SIZE = 40
_STOPPED = "Operation interrupted"


def fold(messages: Iterable[Message], session_id: str, platform: str) -> list[Turn]:
    turns: list[Turn] = []
    waiting: dict[str, tuple[Call, ...]] = {}
    context, clock = _SYSTEM_PROMPT_SIZE, None
    for message in messages:
        role, content, at = message.role, message.content, message.at
        seconds = (at - clock if at > clock else 0) if at and clock else None
        if role == "user" and not (turns and content.startswith(LIMIT_REACHED)):
            turns.append(open_turn(session_id, content, at, platform=platform))
            turns[-1].superseded, waiting = message.undone, {}
        elif not turns and role in ("assistant", SUMMARY):
            turns.append(Turn(session_id, "", at, human=False))
        if role == "user" and content.startswith(LIMIT_REACHED):
            turns[-1].ending = "limit"
        elif role == SUMMARY:
            turns[-1].gap = True
        elif role == "assistant":
            reply = _add_reply(turns[-1], message, seconds, context)
            context += reply.written_size - len(content)
            for call in reply.calls:
                waiting[call.id] = (*waiting.get(call.id, ()), call)
        elif role == "tool" and (calls := waiting.get(message.call_id)):
            close_call(calls[0], content, seconds)
            waiting[message.call_id] = calls[1:]
        elif role != "user":
            continue
        context += len(content)
        clock = at or clock
    for turn, following in pairwise(turns):
        if turn.ending == "open":
            turn.ending = "finished" if following.continues else "interrupted"
    for turn in turns:
        _distrust_bunched_stamps(turn)
    return turns


def _add_reply(turn: Turn, message: Message, seconds: float | None, context: int) -> Reply:
    reply = Reply(message.at, message.content, [], seconds, written_size=len(message.content))
    for stored in message.calls:
        reply.calls.append(open_call(stored))
        reply.written_size += len(str(stored.function.arguments)) + _CALL_SIZE
    stopped = not reply.calls and message.content.startswith(_STOPPED)
    if stopped:
        turn.ending = "interrupted"
    elif turn.ending != "limit":  # The closing words after the limit are not billed to the session.
        turn.ending = "open" if reply.calls else "interrupted" if _is_cut_off(turn, reply) else "finished"
        reply.context_size = context
        turn.replies.append(reply)
    return reply


def _is_cut_off(turn: Turn, last: Reply) -> bool:
    return not last.text.strip() and any(
        c.status == "interrupted" for r in turn.replies[-1:] for c in r.calls
    )


def _distrust_bunched_stamps(turn: Turn) -> None:
    spans = sorted(reply.seconds or 0 for reply in turn.replies)
    if spans and spans[(len(spans) - 1) // 2] < _LEAST_REPLY_SECONDS:
        for reply in turn.replies:
            reply.seconds = None
        for call in turn.calls():
            call.seconds = None
