"""Folds messages into turns."""

from collections.abc import Iterable
from itertools import pairwise

from skillgauge.session import Call, Ending, Reply, Turn
from skillgauge.sources.hermes.deaths import error_line
from skillgauge.sources.hermes.envelope import open_envelope, split_steers
from skillgauge.sources.hermes.estimate import SYSTEM_PROMPT_SIZE
from skillgauge.sources.hermes.prompts import LIMIT_REACHED, open_turn
from skillgauge.sources.hermes.records import Message
from skillgauge.sources.hermes.replay import SUMMARY
from skillgauge.sources.hermes.tools import Calls

_LEAST_REPLY_SECONDS = 0.05  # No model is faster: such rows were all stamped as the turn ended.
_CALL_SIZE = 40
_STOPPED = "Operation interrupted"
_FAILED_TURN = (
    "Your request was not processed. Send it again",
    "This turn did not complete. Some actions may",
)


def fold(messages: Iterable[Message], session_id: str, platform: str) -> list[Turn]:
    folder = _Folder(session_id, platform)
    for message in messages:
        folder.add(message)
    for turn, following in pairwise(folder.turns):
        if turn.ending == "open":
            turn.ending = "finished" if following.continues else "interrupted"
    for turn in folder.turns:
        turn.scheduled = turn.scheduled or platform == "cron"
        _distrust_bunched_stamps(turn)
    return folder.turns


class _Folder:
    def __init__(self, session_id: str, platform: str) -> None:
        self.turns: list[Turn] = []
        self._session_id, self._platform = session_id, platform
        self._calls = Calls()
        self._waiting: dict[str, list[Call]] = {}
        self._context = SYSTEM_PROMPT_SIZE
        self._clock: float | None = None

    def add(self, message: Message) -> None:
        role, at = message.role, message.at
        seconds = max(at - self._clock, 0) if at and self._clock else None
        if role == "user":
            self._add_words(message)
        elif role == SUMMARY:
            self._turn(at).gap = True
        elif role == "assistant":
            self._add_reply(self._turn(at), message, seconds)
        elif role == "tool" and self._waiting.get(message.call_id):
            opened = open_envelope(message.content)
            self._calls.close(self._waiting[message.call_id].pop(0), opened, seconds)
            for words in opened.steers:
                self.turns[-1].interject(words)
        else:
            return
        self._context += len(message.content)
        self._clock = at or self._clock

    def _turn(self, at: float | None) -> Turn:
        """A session may open with a reply or a summary, and so with a turn that has no prompt."""
        if not self.turns:
            self.turns.append(Turn(self._session_id, "", at, human=False))
        return self.turns[-1]

    def _add_words(self, message: Message) -> None:
        rest, steers = split_steers(message.content)
        if self.turns and message.content.startswith(LIMIT_REACHED):
            self.turns[-1].ending = "limit"
        elif self.turns and steers and not rest:
            self.turns[-1].interject("\n".join(steers))
        else:
            turn = open_turn(self._session_id, message, platform=self._platform)
            self.turns.append(turn)
            turn.superseded, self._waiting = message.undone, {}
            if turn.continues:
                self._calls.processes.note_notice(message.content)

    def _add_reply(self, turn: Turn, message: Message, seconds: float | None) -> None:
        if is_notice_of_failure(message):
            if turn.ending != "limit":
                turn.ending, turn.error = "died", error_line(message.error)
            return
        reply = self._reply_of(message, seconds)
        if not reply.calls and message.content.startswith(_STOPPED):
            turn.ending = "interrupted"
        elif turn.ending != "limit":  # The closing words after the limit are not billed to the session.
            turn.ending, turn.error = _ending_after(message, turn), None
            turn.replies.append(reply)
        self._context += reply.written_size - len(message.content)

    def _reply_of(self, message: Message, seconds: float | None) -> Reply:
        """Its calls then wait for their results."""
        reply = Reply(message.at, message.content, [], seconds)
        reply.context_size, reply.written_size = self._context, len(message.content)
        if message.guess:
            reply.bill, reply.tokens = message.guess
            reply.estimated = reply.guessed = True
        for stored in message.calls:
            call = self._calls.open(stored)
            reply.calls.append(call)
            self._waiting.setdefault(call.id, []).append(call)
            reply.written_size += len(str(stored.function.arguments)) + _CALL_SIZE
        return reply


def is_answer(message: Message) -> bool:
    is_notice = is_notice_of_failure(message) or message.content.startswith(_STOPPED)
    return message.role == "assistant" and bool(message.content) and not (message.calls or is_notice)


def is_notice_of_failure(message: Message) -> bool:
    """Hermes closes a failed turn in the model's name. Some releases give that row no kind."""
    return message.kind == "failed_turn" or (not message.calls and message.content.startswith(_FAILED_TURN))


def _ending_after(reply: Message, turn: Turn) -> Ending:
    """An empty reply ends an interrupted turn: one that is hidden, or that follows an interrupted call."""
    if reply.calls:
        return "open"
    if reply.kind == "hidden" and not reply.content:
        return "interrupted"
    last_calls = turn.replies[-1].calls if turn.replies else []
    was_cut_off = not reply.content.strip() and any(call.status == "interrupted" for call in last_calls)
    return "interrupted" if was_cut_off else "finished"


def _distrust_bunched_stamps(turn: Turn) -> None:
    """Where the median reply took no time, none of the turn's times mean anything."""
    spans = sorted(reply.seconds or 0 for reply in turn.replies)
    if spans and spans[(len(spans) - 1) // 2] < _LEAST_REPLY_SECONDS:
        for reply in turn.replies:
            reply.seconds = None
        for call in turn.calls():
            call.seconds = None
