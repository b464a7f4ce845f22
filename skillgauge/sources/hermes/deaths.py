"""Why a turn has no answer. Hermes stores no message for most errors, but dumps the request that failed.

On Hermes 0.13 and 0.22 our plugin can't see it give up on a provider, so only Hermes's own files show that.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.session import Call, Session, Turn, clip
from skillgauge.sources.base import MAX_FILE_BYTES, folder_stamp
from skillgauge.sources.values import Json, count, epoch, mapping, mappings, text, word

_DUMP = re.compile(r"request_dump_(.+)_\d{8}_\d{6}(?:_\d{1,6})?\.json")
_TITLE = re.compile(r"<title[^>]{0,100}>([^<]{1,300})", re.IGNORECASE)
_WRAPPER = re.compile(r"\ARuntimeError: ")  # The scheduler's, round the agent's own words.
_SAVED_WITHIN = 60  # Seconds from a dump to the last write of a snapshot.


class Dump(NamedTuple):
    """The request ended with the result of the call `after_call`, or else with `after_words`."""

    at: float
    error: str | None
    after_call: str
    after_words: str


class Dumps:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: dict[str, list[str]] | None = None

    def forget(self) -> None:
        self._names = None

    def count(self) -> int:
        self.forget()
        return sum(map(len, self._by_session().values()))

    def stamp(self, session_id: str) -> str:
        files = self._files(session_id)
        return folder_stamp(files) if files else ""

    def read(self, session_id: str) -> list[Dump]:
        return [dump for file in self._files(session_id) if (dump := _read(file))]

    def _files(self, session_id: str) -> list[Path]:
        return [self._folder / name for name in self._by_session().get(session_id, ())]

    def _by_session(self) -> dict[str, list[str]]:
        if self._names is None:
            self._names = {}
            with suppress(OSError):
                for name in sorted(os.listdir(self._folder)):
                    if session_id := dumped_session(name):
                        self._names.setdefault(session_id, []).append(name)
        return self._names


def dumped_session(name: str) -> str | None:
    found = _DUMP.fullmatch(name)
    return found[1] if found else None


def error_line(error: str) -> str | None:
    """The first line that says anything, or the title of a page that a proxy sent."""
    if "<html" in error[:300].lower():
        title = _TITLE.search(error)
        error = error.partition("<")[0] + (" ".join(title[1].split()) if title else "")
    return clip(error.strip().partition("\n")[0].strip(" \r:")) or None


def explain_deaths(session: Session, dumps: Dumps, job_failure: str | None) -> None:
    """A turn that has an answer is never touched: a fallback took over, or a background review failed."""
    if any(map(_is_unanswered, session.turns)):
        _explain_by_dumps(session, [dump for part in session.parts for dump in dumps.read(part)])
        _explain_by_job(session, job_failure)


def _explain_by_dumps(session: Session, dumps: list[Dump]) -> None:
    explained: set[Turn] = set()
    for dump in dumps:
        turn = _turn_of(dump, session, explained)
        if turn and _is_unanswered(turn):
            turn.ending, turn.error = "died", dump.error or turn.error
            explained.add(turn)


def _explain_by_job(session: Session, failure: str | None) -> None:
    """Nobody takes up a scheduled run again, so one that is over in mid-turn has died."""
    last = session.turns[-1]
    is_over = failure is not None or (last.scheduled and session.closed)
    if is_over and last.ending in ("open", "died"):
        last.ending, last.error = "died", last.error or error_line(_WRAPPER.sub("", failure or ""))


def _is_unanswered(turn: Turn) -> bool:
    return turn.ending in ("open", "interrupted", "died")


def _turn_of(dump: Dump, session: Session, explained: set[Turn]) -> Turn | None:
    """By content where that tells, since a dump's time has no zone and a snapshot's messages have none."""
    turns = [turn for turn in session.turns if turn not in explained]
    for turn in turns:
        if _stopped_at(turn, dump):
            return turn
    went_on = any(_ends_with_one_of(dump, turn.calls()) for turn in turns)
    last = session.turns[-1]
    is_latest = dump.at >= (last.at or session.last_at - _SAVED_WITHIN)
    return last if is_latest and not went_on and last.ending != "interrupted" else None


def _stopped_at(turn: Turn, dump: Dump) -> bool:
    """The request ends as the turn does: with a result of its last calls, or with what opened it."""
    if turn.replies:
        return _ends_with_one_of(dump, turn.replies[-1].calls)
    asked = turn.prompt[:100]
    if not asked and turn.loads:
        asked = f'"{turn.loads[0].name}"'
    return bool(asked) and not dump.after_call and asked in dump.after_words


def _ends_with_one_of(dump: Dump, calls: Iterable[Call]) -> bool:
    return bool(dump.after_call) and any(call.id == dump.after_call for call in calls)


def _read(file: Path) -> Dump | None:
    """One with no error was written for debugging, before the request was sent."""
    try:
        if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return None
        record = mapping(json.loads(file.read_bytes()))
    except (OSError, ValueError, RecursionError):
        return None
    if not (error := mapping(record.get("error"))):
        return None
    body = mapping(mapping(record.get("request")).get("body"))
    *_, last = mappings(body.get("messages") or body.get("input")) or [{}]
    at = epoch(record.get("timestamp")) or 0
    return Dump(at, _stated(error), _call_answered(last), text(last.get("content")))


def _call_answered(message: Json) -> str:
    """Its id, as OpenAI's chat, its Responses or Anthropic's messages give it."""
    results = (block.get("tool_use_id") for block in mappings(message.get("content")))
    return word(message.get("tool_call_id") or message.get("call_id") or next(filter(None, results), ""))


def _stated(error: Json) -> str | None:
    """In the words of Hermes's log. The client's own message repeats the whole response, so it comes last."""
    status = count(error.get("status_code") or error.get("response_status"))
    body = error.get("body") or error.get("response_text")
    fields = mapping(body)
    said = _message(fields) if fields else text(body) or text(error.get("message"))
    said = error_line(said) or word(error.get("type"))
    return (f"HTTP {status}: {said}".strip(" :") if status else said) or None


def _message(body: Json) -> str:
    inner = body.get("error")
    stated = (mapping(inner).get("message"), body.get("message"), body.get("msg"), body.get("detail"), inner)
    return next((said for said in stated if said and isinstance(said, str)), "")
