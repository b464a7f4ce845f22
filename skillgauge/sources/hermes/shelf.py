"""Finds the text of a skill whose load the transcript holds only in part, or not at all."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.session import Load, Session
from skillgauge.skills.catalog import SkillFile, installed_skills, read_text
from skillgauge.skills.document import MAX_SKILL_CHARS, canonical
from skillgauge.sources.base import MAX_RECORD_BYTES
from skillgauge.sources.hermes.curator import Change, read_ledger
from skillgauge.sources.values import mapping, text

_FILE_NAME = re.compile(r"[\w-]{1,200}")


class Shelf:
    """Opens only files of the home's own, never a path that a transcript names."""

    def __init__(self, home: Path, roots: Callable[[], list[Path]]) -> None:
        self._home, self._roots = home, roots
        self._installed: list[SkillFile] | None = None
        self._changes: list[Change] | None = None

    def forget(self) -> None:
        self._installed = self._changes = None

    def complete(self, session: Session) -> None:
        for turn in session.turns:
            for load in turn.all_loads():
                if load.partial and not self._take_spilled(load):
                    self._take_installed(load, turn.at or session.started_at)

    def _take_spilled(self, load: Load) -> bool:
        """Hermes keeps a large result for a day."""
        if not _FILE_NAME.fullmatch(load.key):
            return False
        result = mapping(_read(self._home / "cache" / "spillover" / f"{load.key}.txt", MAX_RECORD_BYTES))
        whole = text(result.get("content"))
        if not (whole and load.text and whole.startswith(load.text)):
            return False
        load.text, load.folder, load.partial = whole, text(result.get("skill_dir")) or None, False
        return True

    def _take_installed(self, load: Load, at: float) -> None:
        """It stays `partial`, and so names no version, unless it is sure to be the text of that time."""
        if not (skill := self._find(load)):
            return
        load.folder = str(skill.folder)
        whole, is_sure = self._text_at(skill, at)
        start = canonical(load.text or "", load.name)
        if whole and canonical(whole, load.name).startswith(start):
            load.text, load.partial = whole, not is_sure

    def _find(self, load: Load) -> SkillFile | None:
        if self._installed is None:
            self._installed = installed_skills(self._roots())
        named = [skill for skill in self._installed if load.name in (skill.name, skill.folder.name)]
        grouped = [skill for skill in named if skill.folder.parent.as_posix().endswith(f"/{load.group}")]
        return next(iter(grouped or named), None)

    def _text_at(self, skill: SkillFile, at: float) -> tuple[str, bool]:
        """And whether that is sure: the file is older, or the curator kept the text or its hash."""
        with suppress(OSError):
            if os.stat(skill.folder / "SKILL.md").st_mtime <= at:
                return skill.text, True
        last_written = None
        for change in self._changes_to(skill):
            if change.at <= at:
                last_written = change.after or last_written
            elif change.before:
                kept = _read(self._home / ".curator_backups" / "blobs" / change.before, MAX_SKILL_CHARS)
                return kept, bool(kept)
        return skill.text, last_written == hashlib.sha256(skill.text.encode()).hexdigest()

    def _changes_to(self, skill: SkillFile) -> list[Change]:
        """Oldest first."""
        if self._changes is None:
            self._changes = read_ledger(self._home)
        return [change for change in self._changes if change.skill in (skill.name, skill.folder.name)]


def _read(file: Path, limit: int) -> str:
    try:
        return read_text(file, limit)
    except SourceError:
        return ""
