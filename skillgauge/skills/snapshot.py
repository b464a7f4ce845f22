"""What a skill's folder holds at one moment: which files count, and which of them may be copied."""

import math
import os
import stat
import time
from collections import deque
from pathlib import Path

from msgspec import Struct

from skillgauge.files import fingerprint
from skillgauge.redact import redact
from skillgauge.skills.catalog import NOT_SKILLS, read_skill, scripts_digest
from skillgauge.skills.document import canonical, digest, split_front
from skillgauge.wording import Note, note

MAX_FILE_BYTES = 2**20
MAX_COPY_BYTES = 5 * 2**20
MAX_ENTRIES = 500

_WHOLE_FOLDERS = ("scripts/", "references/", "templates/")
_ENDINGS = (".md", ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".cmd")


class Kept(Struct, frozen=True, array_like=True):
    fingerprint: str
    size: int
    mode: int


class Copy(Struct, frozen=True):
    """A skill's folder as it once was. Paths are relative to it, with forward slashes."""

    folder: str
    changed_at: float
    digests: tuple[str, ...]
    """Each version's digest under which an agent may have recorded this SKILL.md."""
    scripts: str | None
    """As `scripts_digest` gives it."""
    files: dict[str, Kept]
    left_out: dict[str, Note]
    """The files that have no copy, each with the reason."""
    listed_all: bool
    """False if the folder had too many entries, so that it may have held files that are not named."""


class Listing(Struct, frozen=True):
    files: dict[str, os.stat_result]
    is_whole: bool

    @property
    def stamp(self) -> str:
        """Differs after any change to those files."""
        return digest(*[(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in self.files.items()])


def list_files(folder: str) -> Listing | None:
    """A skill's instructions and code, not its data or hidden files. None if no skill is there."""
    if not (status := _regular(os.path.join(folder, "SKILL.md"))):
        return None
    found, waiting, room = {"SKILL.md": status}, deque([""]), MAX_ENTRIES
    while waiting:
        prefix = waiting.popleft()
        try:
            with os.scandir(os.path.join(folder, prefix)) as scan:
                entries = sorted(scan, key=lambda entry: (entry.name != "scripts", entry.name))
        except OSError:
            return Listing(found, is_whole=False)
        for entry in entries[:room]:
            name = prefix + entry.name
            if _is_passed_over(entry.name):
                continue
            if _is_folder(entry, name):
                waiting.append(f"{name}/")
            elif _counts(name) and (status := _regular(entry.path)):
                found[name] = status
        room -= len(entries)
        if room < 0:
            return Listing(found, is_whole=False)
    return Listing(found, is_whole=True)


def take(folder: str, listing: Listing) -> tuple[Copy, dict[str, bytes]]:
    """With the files' bytes by fingerprint. Raises `SourceError` if its SKILL.md can't be read as a skill."""
    digests, scripts = _digests(Path(folder)), scripts_digest(folder, math.inf)
    kept, left_out, contents, room = {}, {}, {}, MAX_COPY_BYTES
    for name, status in listing.files.items():
        too_large = status.st_size > min(MAX_FILE_BYTES, room)
        content = note("the file is too large") if too_large else _copyable(Path(folder, name))
        if isinstance(content, Note):
            left_out[name] = content
        else:
            kept[name] = Kept(fingerprint(content), len(content), stat.S_IMODE(status.st_mode))
            contents[kept[name].fingerprint] = content
            room -= len(content)
    last_change = max(max(status.st_mtime, status.st_ctime) for status in listing.files.values())
    changed_at = min(last_change, time.time())
    return Copy(folder, changed_at, digests, scripts, kept, left_out, listing.is_whole), contents


def _is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in NOT_SKILLS or not name.isprintable()


def _is_folder(entry: os.DirEntry[str], name: str) -> bool:
    """A link is followed only where it is one of the skill's usual folders."""
    if f"{name}/" in _WHOLE_FOLDERS:
        return os.path.isdir(entry)
    return entry.is_dir(follow_symlinks=False)


def _counts(name: str) -> bool:
    return name.startswith(_WHOLE_FOLDERS) or name.lower().endswith(_ENDINGS)


def _regular(path: str) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _copyable(file: Path) -> bytes | Note:
    """Its bytes, or why they must not be kept."""
    try:
        content = file.read_bytes()
        text = content.decode("utf-8-sig")
    except OSError:
        return note("the file could not be read")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        return note("the file is not UTF-8 text, so it can't be checked for secrets")
    return content if redact(text) == text else note("the file holds a secret")


def _digests(folder: Path) -> tuple[str, ...]:
    """Agents differ: the whole file or its body, its own name or its folder's, links followed or not."""
    skill = read_skill(folder)
    forms = {
        canonical(text, name, folder=place)
        for text in (skill.text, split_front(skill.text)[1])
        for name in {skill.name, folder.name}
        for place in {str(folder), os.path.realpath(folder)}
    }
    return tuple(sorted(map(digest, forms)))
