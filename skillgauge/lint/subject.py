"""A skill as the rules see it, each part read once."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import SourceError
from skillgauge.lint.front_yaml import Front
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import MAX_SKILL_CHARS, split_front
from skillgauge.skills.outline import Outline

_LANGUAGES = {
    ".py": "python", ".sh": "shell", ".bash": "shell", ".zsh": "other", ".md": "markdown", ".sql": "sql",
    ".ps1": "other", ".bat": "other", ".cmd": "other", ".js": "other", ".mjs": "other", ".ts": "other",
}  # fmt: skip
_INTERPRETERS = {"python": "python", "sh": "shell", "bash": "shell", "dash": "shell"}
_NOT_SHIPPED = frozenset(
    ("node_modules", "venv", "site-packages", "__pycache__", "evals", "tests", "fixtures")
)
_SHEBANG = re.compile(r"#![^\n]{0,80}?\b(python|(?:ba|da|z|k|fi)?sh)[\d.]*\b")


class Source(NamedTuple):
    name: str
    language: str
    text: str
    unreadable: str = ""


class Subject:
    def __init__(self, text: str, folder: Path | None = None, namesakes: Sequence[Path] = ()) -> None:
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self.folder = folder
        self.namesakes = namesakes

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.text)

    @cached_property
    def front(self) -> Front | None:
        source = split_front(self.text)[0]
        return None if source is None else Front(source, self.text.partition("---")[0].count("\n") + 1)

    @cached_property
    def bundled(self) -> list[Source]:
        """The scripts and documents beside SKILL.md, without those of skills nested in it."""
        return list(_sources(self.folder)) if self.folder else []

    def line_of(self, key: str) -> int:
        found = re.search(rf"(?m)^{key}:", self.text)
        return self.text.count("\n", 0, found.start()) + 1 if found else 1


def _sources(folder: Path) -> Iterator[Source]:
    for inner, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if _is_shipped(inner, name))
        for name in sorted(files):
            if name != "SKILL.md" and (source := _source(Path(inner, name), folder)):
                yield source


def _is_shipped(parent: str, name: str) -> bool:
    """Whether a folder is part of the skill: not hidden, not for its development, and no skill of its own."""
    if name in _NOT_SHIPPED or name.startswith("."):
        return False
    return not os.path.exists(os.path.join(parent, name, "SKILL.md"))


def _source(file: Path, folder: Path) -> Source | None:
    """None for what is neither script nor document. A shebang outranks the suffix, and stands in for none."""
    language = _LANGUAGES.get(file.suffix.lower())
    if (file.suffix and not language) or not os.path.isfile(file):
        return None
    name = file.relative_to(folder).as_posix()
    try:
        text = read_text(file, MAX_SKILL_CHARS)
    except SourceError as error:
        return Source(name, language, "", error.cause) if language else None
    if shebang := _SHEBANG.match(text):
        language = _INTERPRETERS.get(shebang[1], "other")
    return Source(name, language, text) if language else None
