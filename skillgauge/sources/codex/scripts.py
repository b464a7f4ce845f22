"""Shares out what a script printed among the tools that it called.

A command inside a script may leave no exit code, and no output of its own.
"""

import re
from itertools import islice
from typing import NamedTuple

import msgspec

from skillgauge.session import Call
from skillgauge.sources.values import Json, text, word

_PRINTED_HEAD = re.compile(
    r"^Exit code: (-?\d{1,10})\nWall time: .*\n(?:Total output lines: .*\n)?Output:\n", re.MULTILINE
)
_NOTHING = ("", "{}")  # What a patch or a plan returns.
_DEEPEST = 4


class Result(NamedTuple):
    """Of one call. `process` is the id of a command that still runs."""

    output: str = ""
    exit_code: int | None = None
    process: str = ""


class _Print(NamedTuple):
    """What a script printed at one time, and the results of commands that this holds whole."""

    text: str
    results: list[Result]

    @property
    def output(self) -> str:
        return "\n".join(result.output for result in self.results) if self.results else self.text


def share_out(calls: list[Call], prints: list[str]) -> dict[Call, Result]:
    """Results go by the order of the calls. Where their number doesn't fit, nobody gets another's."""
    shells = [call for call in calls if call.kind == "shell"]
    speakers = _that_print(calls)
    said = [
        _Print(printed, _command_results(printed)) for printed in prints if printed.strip() not in _NOTHING
    ]
    results = [result for printed in said for result in printed.results]
    if not results or len(results) != len(shells):
        return _in_order(speakers, said)
    others = [call for call in speakers if call.kind != "shell"]
    rest = [printed for printed in said if not printed.results]
    return dict(zip(shells, results, strict=True)) | _in_order(others, rest)


def _that_print(calls: list[Call]) -> list[Call]:
    """A patch or a plan has nothing to show. Where there are only such, the first gets what was printed."""
    return [call for call in calls if call.kind not in ("write", "bookkeeping")] or calls[:1]


def _in_order(calls: list[Call], prints: list[_Print]) -> dict[Call, Result]:
    """A loop prints as often for each call, such as a heading and then the output."""
    if not calls or len(prints) % len(calls):
        return {}
    each = len(prints) // len(calls)
    outputs = (printed.output for printed in prints)
    return {call: Result("\n".join(islice(outputs, each))) for call in calls}


def _command_results(printed: str) -> list[Result]:
    """Those that were printed whole: as JSON, or under Codex's heading."""
    if '"exit_code"' in printed or '"session_id"' in printed:
        return _in_json(printed) or [result for line in printed.split("\n") for result in _in_json(line)]
    pieces = _PRINTED_HEAD.split(printed)[1:] if "Exit code: " in printed else []
    return [Result(output, int(code)) for code, output in zip(pieces[::2], pieces[1::2], strict=True)]


def _in_json(source: str) -> list[Result]:
    try:
        return _within(msgspec.json.decode(source), _DEEPEST)
    except (ValueError, RecursionError):
        return []


def _within(value: object, depth: int) -> list[Result]:
    """The results of commands in a value, down to that many levels."""
    if isinstance(value, dict):
        if "output" in value and ("exit_code" in value or "session_id" in value):
            return [_result_of(value)]
        value = list(value.values())
    if not depth or not isinstance(value, list):
        return []
    return [result for item in value for result in _within(item, depth - 1)]


def _result_of(command: Json) -> Result:
    code = command.get("exit_code")
    if isinstance(code, int):
        return Result(text(command["output"]), code)
    return Result(text(command["output"]), None, word(command.get("session_id")))
