"""Skills as they lie on disk."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.files import DRAFT_PREFIX
from skillgauge.redact import excerpt
from skillgauge.skills.document import MAX_SKILL_CHARS, canonical, digest, field

NOT_SKILLS = frozenset(
    (".archive", ".hub", ".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__", ".cache")
)
SUPPORT = frozenset(("references", "templates", "assets", "scripts"))
_MAX_SCRIPT_BYTES = 2**20


class SkillFile(Struct, frozen=True):
    name: str
    folder: Path
    text: str

    @property
    def description(self) -> str:
        return field(self.text, "description")

    @property
    def canonical_text(self) -> str:
        return canonical(self.text, self.name, folder=str(self.folder))


def read_text(file: Path, limit: int) -> str:
    """A file that a user saved. `limit` is in bytes."""
    try:
        if not stat.S_ISREG((status := file.stat()).st_mode):
            raise SourceError(file, "not a regular file")
        if status.st_size > limit:
            raise SourceError(file, "over the limit of {limit:,} bytes", limit=limit)
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SourceError(file, "not UTF-8 text (ANSI, GBK or UTF-16?); save it again as UTF-8") from None
    except OSError as error:
        raise SourceError(file, error.strerror or str(error)) from None


def read_skill(folder: Path) -> SkillFile:
    text = read_text(folder / "SKILL.md", MAX_SKILL_CHARS)
    return SkillFile(excerpt(field(text, "name") or folder.name, 200), folder, text)


def skill_folders(roots: Iterable[Path]) -> Iterator[Path]:
    """Follows links, as agents do, but enters each folder once."""
    seen: set[str] = set()
    for root in roots:
        waiting = [(root, os.path.realpath(root))]
        while waiting:
            folder, real = waiting.pop()
            if real in seen:
                continue
            seen.add(real)
            is_skill, inner = _look_into(folder)
            if is_skill:
                yield folder
            waiting += [(folder / entry.name, _real_path(entry, real)) for entry in reversed(inner)]


def _look_into(folder: Path) -> tuple[bool, list[os.DirEntry[str]]]:
    """Whether it is a skill's, and the folders in it that may hold others, by name."""
    try:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError:
        return False, []
    is_skill = "SKILL.md" in entries and not _is_folder(entries["SKILL.md"])
    names = sorted(entries.keys() - NOT_SKILLS - (SUPPORT if is_skill else set()))
    return is_skill, [entries[name] for name in names if _is_folder(entries[name])]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _real_path(entry: os.DirEntry[str], real_parent: str) -> str:
    may_lead_elsewhere = entry.is_symlink() or os.name == "nt"  # A junction is no symbolic link.
    return os.path.realpath(entry) if may_lead_elsewhere else os.path.join(real_parent, entry.name)


def installed_skills(roots: Iterable[Path]) -> list[SkillFile]:
    """One that can't be read is listed by its folder's name, with no text."""
    found = []
    for folder in skill_folders(roots):
        try:
            found.append(read_skill(folder))
        except SourceError:
            found.append(SkillFile(excerpt(folder.name, 200), folder, ""))
    return found


def scripts_digest(folder: str, at: float) -> str | None:
    """The digest of a skill's scripts at a time, or None where they have changed since or are absent."""
    scripts = os.path.join(folder, "scripts")
    if not os.path.isdir(scripts):
        return None
    parts = []
    try:
        for inner, folders, files in os.walk(scripts):
            folders[:] = sorted(set(folders) - NOT_SKILLS)
            for name in sorted(name for name in files if not name.startswith(DRAFT_PREFIX)):
                status = (file := Path(inner, name)).stat()
                if status.st_mtime > at:
                    return None
                small = file.is_file() and status.st_size <= _MAX_SCRIPT_BYTES
                parts += [name, file.read_bytes() if small else status.st_size]
    except (OSError, ValueError):
        return None
    return digest(*parts) if parts else None
