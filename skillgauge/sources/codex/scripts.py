"""Shares out what a script printed among the tools that it called.

A command inside a script may leave no exit code, and no output of its own.
"""

import re
from typing import NamedTuple

import msgspec

from skillgauge.session import Call
from skillgauge.sources.values import text, word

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


def share_out(calls: list[Call], prints: list[str]) -> dict[Call, Result]:
    """Results go by the order of the calls. Where their number doesn't fit, nobody gets another's."""
    shells = [call for call in calls if call.kind == "shell"]
    speakers = [call for call in calls if call.kind not in ("write", "bookkeeping")] or calls[:1]
    prints = [printed for printed in prints if printed.strip() not in _NOTHING]
    found = [_command_results(printed) for printed in prints]
    results = [result for inside in found for result in inside]
    if results and len(results) == len(shells):
        others = [call for call in speakers if call not in shells]
        rest = [printed for printed, inside in zip(prints, found, strict=True) if not inside]
        return dict(zip(shells, results, strict=True)) | _in_order(others, rest)
    plain = [
        "\n".join(result.output for result in inside) if inside else printed
        for printed, inside in zip(prints, found, strict=True)
    ]
    return _in_order(speakers, plain)


def _in_order(calls: list[Call], prints: list[str]) -> dict[Call, Result]:
    """A loop prints as often for each call, such as a heading and then the output."""
    if not calls or len(prints) % len(calls):
        return {}
    each = len(prints) // len(calls)
    return {call: Result("\n".join(prints[at * each : (at + 1) * each])) for at, call in enumerate(calls)}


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
    if isinstance(value, dict) and "output" in value and ("exit_code" in value or "session_id" in value):
        code = value.get("exit_code")
        if isinstance(code, int):
            return [Result(text(value["output"]), code)]
        return [Result(text(value["output"]), None, word(value.get("session_id")))]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [result for item in inner for result in _within(item, depth - 1)] if depth else []
