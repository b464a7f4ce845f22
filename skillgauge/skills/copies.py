"""Exact copies of installed skills' files, for restoring and never for showing.

They are plain files under `copies/` in the data folder: `index.json` lists each `Copy`, oldest first, and
`files/` holds each content once, under its fingerprint. `stamps.json` lets an idle sweep read neither.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock
from msgspec import structs

from skillgauge import files
from skillgauge.errors import SourceError
from skillgauge.skills.snapshot import Copy, Listing, list_files, take

T = TypeVar("T")

COPIES_OF_A_SKILL = 30
MAX_BYTES = 200 * 2**20


class Copies:
    def __init__(self, data_folder: Path) -> None:
        self._root = data_folder / "copies"
        self._index, self._stamps, self._files = (
            self._root / name for name in ("index.json", "stamps.json", "files")
        )

    def all(self) -> list[Copy]:
        """Oldest first."""
        return _load(self._index, list[Copy]) or []

    def read(self, copy: Copy, name: str) -> bytes:
        """One of `copy.files`, to the byte."""
        file = self._files / copy.files[name].fingerprint
        if not file.is_file() or files.fingerprint(content := file.read_bytes()) != file.name:
            raise SourceError(
                file, "this copy of {name} is missing or damaged, so it can't be put back", name=name
            )
        return content

    def follow(self, folders: Iterable[Path]) -> None:
        """Copy the skills that have changed. Where none has, no skill's file is opened."""
        names = dict.fromkeys(str(folder) for folder in folders if str(folder).isprintable())
        listings = {name: listing for name in names if (listing := list_files(name))}
        stamps = (_load(self._stamps, dict[str, str]) or {}) if self._index.exists() else {}
        if not (changed := {name: one for name, one in listings.items() if one.stamp != stamps.get(name)}):
            return
        with self._editing() as copies:
            for folder, listing in changed.items():
                if self._add(copies, folder, listing):
                    stamps[folder] = listing.stamp
        files.write(self._stamps, msgspec.json.encode(stamps))

    def forget(self, digests: Collection[str]) -> None:
        """Drop the copies of these versions, except of what is installed, which the next sweep would copy."""
        if not self._index.exists():
            return
        with self._editing() as copies:
            installed = _installed(copies)
            copies[:] = [c for c in copies if id(c) in installed or not any(d in digests for d in c.digests)]

    def _add(self, copies: list[Copy], folder: str, listing: Listing) -> bool:
        """False if it was being edited meanwhile, and must be looked at again."""
        try:
            copy, contents = take(folder, listing)
        except SourceError:
            return True  # `lint` says why.
        if not (after := list_files(folder)) or after.stamp != listing.stamp:
            return False
        for name, content in contents.items():
            files.write(self._files / name, content, durable=False)
        last = next((one for one in reversed(copies) if one.folder == folder), None)
        if not last or structs.replace(last, changed_at=copy.changed_at) != copy:
            copies.append(copy)
        return True

    @contextmanager
    def _editing(self) -> Iterator[list[Copy]]:
        files.private_folder(self._files)
        with FileLock(self._root / "lock", timeout=60, mode=0o600):
            copies = self.all()
            yield copies
            copies = _within_size(_within_count(copies))
            files.write(self._index, msgspec.json.encode(copies))
            needed = {kept.fingerprint for copy in copies for kept in copy.files.values()}
            for name in set(os.listdir(self._files)) - needed:
                (self._files / name).unlink()


def _load(file: Path, shape: type[T]) -> T | None:
    with suppress(FileNotFoundError, ValueError):
        return msgspec.json.decode(file.read_bytes(), type=shape)
    return None


def _installed(copies: list[Copy]) -> set[int]:
    """The `id` of the latest copy of each skill that is still there."""
    latest = {copy.folder: copy for copy in copies}
    return {id(copy) for folder, copy in latest.items() if os.path.isfile(os.path.join(folder, "SKILL.md"))}


def _within_count(copies: list[Copy]) -> list[Copy]:
    """A copy goes first if a later one has its text and scripts, so a busy note pushes out no version."""
    surplus = {f: n - COPIES_OF_A_SKILL for f, n in Counter(copy.folder for copy in copies).items()}
    versions = {id(copy) for copy in {(c.folder, c.digests, c.scripts): c for c in copies}.values()}
    dropped = set()
    for copy in sorted(copies, key=lambda copy: id(copy) in versions):
        if surplus[copy.folder] > 0:
            surplus[copy.folder] -= 1
            dropped.add(id(copy))
    return [copy for copy in copies if id(copy) not in dropped]


def _within_size(copies: list[Copy]) -> list[Copy]:
    """What is installed has the first claim on the room, and then the newest."""
    installed, room = _installed(copies), MAX_BYTES
    counted: set[str] = set()
    fitting = set()
    by_claim = sorted(copies, key=lambda copy: id(copy) in installed)
    for copy in reversed(by_claim):
        more = {one.fingerprint: one.size for one in copy.files.values() if one.fingerprint not in counted}
        if sum(more.values()) <= room:
            room -= sum(more.values())
            counted.update(more)
            fitting.add(id(copy))
    return [copy for copy in copies if id(copy) in fitting]
