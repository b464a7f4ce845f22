"""Takes a tool's own text out of what Hermes puts round it and after it."""

import json
import re
from typing import NamedTuple

_STEER_OPEN, _STEER_CLOSE = "[OUT-OF-BAND USER MESSAGE", "[/OUT-OF-BAND USER MESSAGE]"
_OLD_STEER = "\n\nUser guidance: "
_NOTE = re.compile(
    r"\n\n?\[(?:Tool loop (?:warning|hard stop)|Subdirectory context discovered|hermes note): "
)
_UNTRUSTED = re.compile(r"<untrusted_tool_result[^\n]*\n(?:The following content was [^\n]*\n\n)?")
_SAVED = re.compile(r"<persisted-output>.*?\nPreview \([^\n]*\n", re.DOTALL)
_TRUNCATED = "\n\n[Truncated: tool response was "
_STRING = r'((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+)'


class Opened(NamedTuple):
    """`cut`: only the start of the result was stored. `steers` are what the person said meanwhile."""

    body: str
    cut: bool
    steers: list[str]


def open_envelope(content: str) -> Opened:
    if content.endswith("}") and "\n" not in content:  # Most are one line of JSON.
        return Opened(content, False, [])
    body, steers = split_steers(content)
    if note := _NOTE.search(body):
        body = body[: note.start()]
    if untrusted := _UNTRUSTED.match(body):
        body = body[untrusted.end() :].partition("\n</untrusted_tool_result>")[0]
    if saved := _SAVED.match(body):
        preview = body[saved.end() :].partition("\n</persisted-output>")[0]
        return Opened(preview.removesuffix("\n..."), True, steers)
    body, truncated, _ = body.partition(_TRUNCATED)
    return Opened(body, bool(truncated), steers)


def split_steers(content: str) -> tuple[str, list[str]]:
    """A steer comes last. One that stands inside a result is only quoted there."""
    steers: list[str] = []
    end = len(content.rstrip())
    while content.endswith(_STEER_CLOSE, 0, end):
        start = content.rfind(_STEER_OPEN, 0, end)
        if start < 0:
            break
        steers.append(content[start : end - len(_STEER_CLOSE)].partition("]")[2].strip())
        end = start - 2 if content.endswith("\n\n", 0, start) else start
    if steers:
        return content[:end], steers[::-1]
    # Older releases have no closing mark, so only the end of JSON shows that the tool has had its say.
    result, *steers = content.split(_OLD_STEER)
    return (result, steers) if steers and result.startswith("{") else (content, [])


def cut_field(body: str, name: str) -> str:
    """As much of a string as is left in JSON that breaks off."""
    found = re.search(rf'"{name}":\s*"{_STRING}', body)
    return str(json.loads(f'"{found[1]}"', strict=False)) if found else ""
