"""`logs/agent.log`: the only record, beside our plugin, of each call's tokens and of how a turn ended."""

import re
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from skillgauge.session import Ending, Tokens

_LINE = re.compile(
    rb"^(?P<at>[\d-]{10} [\d:]{8},\d{3}) [A-Z]+ \[(?P<session>[^\]\s]+)\] [\w.]+: (?:"
    rb"API call #\d+: model=(?P<model>\S+) provider=\S* in=(?P<input>\d{1,12}) out=(?P<output>\d{1,12}) "
    rb"total=\d+ latency=(?P<latency>\d+\.?\d*)s"
    rb"(?: cache=(?P<cache>\d{1,12})\S*(?: \(\d+%\))?)?(?: write=(?P<written>\d{1,12}))?"
    rb"|conversation turn: .{0,400}? msg=['\"](?P<prompt>[^\\'\"\n]{0,30})"
    rb"|Turn ended: reason=(?P<reason>\w+)"
    rb"|.{0,40}?(?:API call failed after \d+ retries\.|Non-retryable client error:"
    rb"|(?=Invalid API response after))"
    rb" ?(?P<error>[^|\n]*))",
    re.MULTILINE,
)
_ENDINGS: dict[bytes, Ending] = {
    b"interrupted_by_user": "interrupted",
    b"interrupted_during_api_call": "interrupted",
    b"max_iterations_reached": "limit",
    b"budget_exhausted": "limit",
    b"all_retries_exhausted_no_response": "died",
    b"empty_response_exhausted": "died",
}
_BACKUPS = 3


class ApiCall(Struct):
    at: float
    seconds: float
    model: str | None = None
    tokens: Tokens | None = None
    call_id: str | None = None


class TurnLog(Struct):
    """One turn as the log tells it. The plugin's JSON has the same shape."""

    calls: list[ApiCall] = []
    ending: Ending = "open"
    error: str | None = None
    prompt: str = ""
    from_log: bool = False


class AgentLog:
    """Reads on from where it stopped, and starts again when the log was rotated."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._turns: dict[str, list[TurnLog]] = {}
        self._opening: bytes | None = None
        self._offset = 0

    def turns(self, session_id: str) -> list[TurnLog]:
        return self._turns.get(session_id, [])

    def refresh(self) -> None:
        try:
            with self._path.open("rb") as file:
                opening = file.readline(200)
            if opening != self._opening or self._path.stat().st_size < self._offset:
                self._turns, self._opening, self._offset = {}, opening, 0
                for number in range(_BACKUPS, 0, -1):
                    if (backup := Path(f"{self._path}.{number}")).exists():
                        self._read(backup, 0)
            self._offset = self._read(self._path, self._offset)
        except OSError:
            return  # With no log, figures are apportioned and marked as estimates.

    def _read(self, path: Path, offset: int) -> int:
        with path.open("rb") as file:
            file.seek(offset)
            while data := b"".join(line for line in file.readlines(2**20) if line.endswith(b"\n")):
                offset += len(data)
                for line in _LINE.finditer(data):
                    self._note(line)
        return offset

    def _note(self, line: re.Match[bytes]) -> None:
        turns = self._turns.setdefault(line["session"].decode(errors="replace"), [])
        if line["prompt"] is not None or not turns:
            turns.append(TurnLog(prompt=(line["prompt"] or b"").decode(errors="ignore"), from_log=True))
        turn = turns[-1]
        if line["model"] and (call := _api_call(line)):
            turn.calls.append(call)
            turn.ending, turn.error = "open", None  # A fallback provider took over.
        elif line["reason"] and turn.ending != "died":
            turn.ending = _ENDINGS.get(line["reason"], "finished")
        elif line["error"] is not None:
            turn.ending, turn.error = "died", line["error"].decode(errors="replace").strip()


def _api_call(line: re.Match[bytes]) -> ApiCall | None:
    """The log's input includes what the cache served or took. None where the line's time is no time."""
    try:
        at = datetime.fromisoformat(line["at"].decode()).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    cached, written = int(line["cache"] or 0), int(line["written"] or 0)
    tokens = Tokens(max(int(line["input"]) - cached - written, 0), int(line["output"]), cached, written)
    return ApiCall(at, float(line["latency"]), line["model"].decode(errors="replace"), tokens)
