"""Undoes the filling of a skill's placeholders, which would make each use a version of its own."""

import os
import re
from functools import lru_cache
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.skills.catalog import read_skill
from skillgauge.skills.document import split_front

_PLACEHOLDER = re.compile(r"\$(?:ARGUMENTS(?:\[\d+\])?|\d+|\{CLAUDE_\w+\})|!`[^`\n]+`|```!(?s:.*?)```")
_OWN_FOLDER = ("${CLAUDE_SKILL_DIR}", "${CLAUDE_SESSION_ID}")  # `canonical` finds these by itself.
_APPENDED = "\n\nARGUMENTS: "


def unfilled(body: str, arguments: str, folder: str | None) -> tuple[str, bool]:
    """The text as it was written, and whether that is sure enough to name a version."""
    appended = _APPENDED in body
    body = body.rpartition(_APPENDED)[0] if appended else body
    if folder and (template := _on_disk(folder)) and _fills(template, body.replace("\r\n", "\n").strip()):
        return _PLACEHOLDER.sub(_inert, template), True
    if appended or not arguments:
        return body, True
    # Arguments are appended only to a text that has no place for them.
    pieces = body.split(arguments)
    text = pieces[0]
    for piece in pieces[1:]:
        inside_word = re.fullmatch(r"[\w-]{2}", text[-1:] + arguments[0], re.ASCII) or re.fullmatch(
            r"\w{2}", arguments[-1] + piece[:1], re.ASCII
        )
        text += (arguments if inside_word else "$ARGUMENTS") + piece
    return text, text != body


def _inert(found: re.Match[str]) -> str:
    """A command that Claude Code ran by itself is no step for the model."""
    return found[0].replace("`", "'")


def _fills(template: str, body: str) -> bool:
    first, *middle, last = _PLACEHOLDER.split(template)
    at = len(first)
    for literal in middle:
        if (at := body.find(literal, at)) < 0:
            return False
        at += len(literal)
    return body.startswith(first) and body.endswith(last, at)


def _on_disk(folder: str) -> str | None:
    try:
        return _template(folder, os.stat(f"{folder}/SKILL.md").st_mtime_ns) if os.path.isabs(folder) else None
    except (OSError, ValueError, SourceError):
        return None


@lru_cache(maxsize=64)
def _template(folder: str, _changed: int) -> str | None:
    """The skill's body, where it has placeholders."""
    body = split_front(read_skill(Path(folder)).text)[1].strip()
    return body if set(_PLACEHOLDER.findall(body)).difference(_OWN_FOLDER) else None
