"""Undoes the filling of a skill's placeholders, which would make each use a version of its own.

It needs the file on disk. Where that has gone, each different output of a !`command` passes for a version.
"""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import MAX_SKILL_CHARS, split_front

APPENDED = "\n\nARGUMENTS: "
_ARGUMENTS = re.compile(r"\$ARGUMENTS(?!\[)")
_PLACEHOLDER = re.compile(r"\$(?:ARGUMENTS(?:\[\d+\])?|\d+|\{CLAUDE_\w+\})|(?<!\S)!`[^`\n]+`|```!(?s:.*?)```")
_OWN_FOLDER = ("${CLAUDE_SKILL_DIR}", "${CLAUDE_SESSION_ID}")  # `canonical` finds these by itself.
_SHORTEST = 4  # Bytes. Shorter arguments turn up in a text by chance.


def unfilled(body: str, arguments: str, folder: str | None, files: Sequence[str] = ()) -> tuple[str, bool]:
    """The text as it was written, and whether that is sure enough to name a version."""
    appended = APPENDED in body
    if appended:
        body = body.rpartition(APPENDED)[0]
    templates = list(filter(None, map(_on_disk, [f"{folder}/SKILL.md"] if folder else files)))
    for template in templates:
        if _fills(template, arguments, body.replace("\r\n", "\n").strip()):
            return template, True
    # An earlier text of a skill that runs commands as it loads probably ran them too.
    sure = not any(map(_runs_commands, templates))
    if appended or not arguments:  # Arguments are appended only to a text that has no place for them.
        return body, sure
    if len(arguments.encode(errors="replace")) < _SHORTEST:
        return body, False
    text = _without(arguments, body)
    return text, sure and text != body


def _runs_commands(template: str) -> bool:
    return any("`" in placeholder for placeholder in _PLACEHOLDER.findall(template))


def _without(arguments: str, body: str) -> str:
    """With the placeholder wherever the arguments stand, but for inside a longer word."""
    text, *pieces = body.split(arguments)
    for piece in pieces:
        joins_before = re.fullmatch(r"[\w-]{2}", text[-1:] + arguments[0], re.ASCII)
        joins_after = re.fullmatch(r"\w{2}", arguments[-1] + piece[:1], re.ASCII)
        text += (arguments if joins_before or joins_after else "$ARGUMENTS") + piece
    return text


def _fills(template: str, arguments: str, body: str) -> bool:
    """Whether the body is the template with the arguments in place, and anything at other placeholders."""
    if arguments:
        template = _ARGUMENTS.sub(lambda _: arguments, template).strip()
    first, *others = _PLACEHOLDER.split(template)
    if not others:
        return body == first
    *middle, last = others
    position = len(first)
    for literal in middle:
        start = body.find(literal, position)
        if start < 0:
            return False
        position = start + len(literal)
    return body.startswith(first) and body.endswith(last, position)


def _on_disk(file: str) -> str | None:
    try:
        return _template(file, os.stat(file).st_mtime_ns) if os.path.isabs(file) else None
    except (OSError, ValueError, SourceError):
        return None


@lru_cache(maxsize=64)
def _template(file: str, _changed: int) -> str | None:
    """The skill's body, where it has placeholders."""
    body = split_front(read_text(Path(file), MAX_SKILL_CHARS))[1].strip()
    return body if set(_PLACEHOLDER.findall(body)).difference(_OWN_FOLDER) else None
