"""Values out of JSON that nobody has validated. The wrong type reads as absent."""

import json
import re
from datetime import datetime
from typing import Any

import msgspec

Json = dict[str, Any]

_NUMBER = (int, float)
_NAME = (str, int)
_LAST_EPOCH = 32_503_680_000.0  # The year 3000.
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_from_iso = datetime.fromisoformat
_decode = msgspec.json.Decoder().decode
_decode_start = json.JSONDecoder(strict=False).raw_decode


def leading_object(source: str) -> Json | None:
    """The JSON object that the text opens with, whatever follows it."""
    if not source.startswith("{"):
        return None
    try:
        try:
            found: Json = _decode(source)
        except ValueError:
            found = _decode_start(source)[0]
    except (ValueError, RecursionError):
        return None
    return found


def value_of(raw: msgspec.Raw) -> object:
    """A field that was left undecoded until it was needed."""
    try:
        return _decode(raw)
    except (ValueError, RecursionError):
        return None


def whole_characters(data: bytes) -> bytes:
    """JSON without halves of surrogate pairs, which agents leave where they cut a text inside an emoji."""
    return _ESCAPE.sub(lambda found: found[1] or b"?", data)


def text(value: object) -> str:
    """A string as it is, or the text parts of a list of content blocks."""
    if isinstance(value, str):
        return value
    return "\n".join(texts(value)) if isinstance(value, list) else ""


def texts(blocks: list[Any]) -> list[str]:
    """Of content blocks, each a string or an object with a `text`."""
    found = []
    for block in blocks:
        said = block.get("text") if isinstance(block, dict) else block
        if isinstance(said, str):
            found.append(said)
    return found


def word(value: object) -> str:
    """A name or id, fit to be stored."""
    if isinstance(value, str) and value.isascii():
        return value[:200]
    return _SURROGATE.sub("?", str(value)[:200]) if isinstance(value, _NAME) else ""


def mapping(value: object) -> Json:
    if isinstance(value, str):
        value = leading_object(value.lstrip())
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """A lone value stands for a list of one."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(value: object) -> int:
    return int(value) if isinstance(value, _NUMBER) and 0 < value < 2**48 else 0


def epoch(value: object) -> float | None:
    """Epoch seconds, or an ISO time; one with no zone is local."""
    if isinstance(value, str):
        try:
            seconds = _from_iso(value).timestamp()
        except (ValueError, OverflowError, OSError):
            return None
        return seconds if 0.0 < seconds < _LAST_EPOCH else None
    return float(value) if isinstance(value, _NUMBER) and 0 < value < _LAST_EPOCH else None
