"""A source for agents that append each session to a JSONL file of its own."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from skillgauge.errors import SourceError
from skillgauge.redact import excerpt
from skillgauge.session import Session
from skillgauge.sources.base import (
    MAX_RECORD_BYTES,
    Problem,
    Reported,
    Revision,
    file_stamp,
    folder_stamp,
    lines,
)
from skillgauge.sources.values import whole_characters, word

T = TypeVar("T")
_CHUNK = 2**17


class Identity(NamedTuple):
    """`parent` is the session that delegated to this one."""

    key: str
    parent: str | None = None


class Transcript:
    """One file being read. What is wrong with it gathers in `oddities`."""

    def __init__(self, file: Path, key: str) -> None:
        self.file, self.key = file, key
        self.oddities: Counter[str] = Counter()

    def records(self, decoder: "msgspec.json.Decoder[T]") -> Iterator[T]:
        """A half-written last line waits for its end; a damaged one is passed over and counted."""
        decode = decoder.decode
        for _, _, line in lines(self.file):
            try:
                yield decode(line)
            except (ValueError, RecursionError):
                try:
                    yield decode(whole_characters(line))
                except (ValueError, RecursionError):
                    if line.endswith(b"\n"):
                        self.oddities["damaged line"] += 1

    def unknown(self, kind: str) -> None:
        self.oddities[f"unknown record type {excerpt(kind, 40)!r}"] += 1


class Dialect(Protocol):
    """What differs between agents."""

    agent: str

    def may_use_skill(self, lines: bytes) -> bool:
        """Asked of whole lines. A conversation in which it never holds is not decoded."""

    def identify(self, file: Path) -> Identity:
        """From the path, or the first bytes."""

    def read(self, transcript: Transcript, children: list[Session], counted: set[str] | None) -> Session:
        """`children` are read already. A model call whose id is in `counted` was billed to another file."""


class TranscriptSource:
    def __init__(
        self,
        path: Path,
        dialect: Dialect,
        *,
        folders: Sequence[Path] = (),
        files: Sequence[Path] = (),
        skill_roots: Callable[[], list[Path]] = list,
    ) -> None:
        self.agent, self.path, self.skill_roots = dialect.agent, path, skill_roots
        self.problems: list[Problem] = []
        self._dialect, self._folders, self._loose = dialect, folders, files
        self._identities: dict[Path, Identity] = {}
        self._files: dict[str, Path] = {}
        self._children: dict[str, list[str]] = {}
        self._counted: set[str] = set()

    def stamp(self) -> str:
        return folder_stamp(self._list())

    def revisions(self) -> Iterator[Revision]:
        self.problems, self._counted = [], set()
        return self.touched(self._index())

    def touched(self, files: Iterable[Path]) -> Iterator[Revision]:
        for file in files:
            if file.suffix == ".jsonl" or file in self._loose:
                try:
                    yield Revision(self._add(file).key, file_stamp(file), file.stat().st_mtime)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    self.problems.append(Problem(file, error.strerror or str(error)))

    def without_skills(self, keys: Sequence[str]) -> set[str]:
        return set()

    def watched(self) -> list[tuple[Path, bool]]:
        return [(folder, True) for folder in self._folders]

    def read(self, key: str, reported: Reported | None = None, *, whole: bool = False) -> Session | None:
        if key not in self._files or not self._files[key].exists():
            self._index()
        if key not in self._files:
            return None
        climbed = {key}
        while (parent := self._identities[self._files[key]].parent) in self._files and parent not in climbed:
            climbed.add(key := parent or key)
        family = [key]
        for member in family:
            family += [child for child in self._children.get(member, ()) if child not in family]
        if not whole and not any(self._has_clue(self._files[member]) for member in family):
            return Session(key, self.agent, 0, 0, dict.fromkeys(family))
        return self._read(key, set(family[1:]), self._counted if whole else None)

    def close(self) -> None:
        """No file is held open."""

    def _read(self, key: str, unread: set[str], counted: set[str] | None) -> Session:
        own = [
            child for child in self._children.get(key, ()) if child in unread and self._files[child].exists()
        ]
        children = [self._read(child, unread - {*own}, counted) for child in own]
        transcript = Transcript(self._files[key], key)
        session = self._dialect.read(transcript, children, counted)
        session.oddities = dict(transcript.oddities)
        return session

    def _has_clue(self, file: Path) -> bool:
        try:
            with file.open("rb") as stream:
                while chunk := stream.read(_CHUNK):
                    if self._dialect.may_use_skill(chunk + stream.readline(MAX_RECORD_BYTES)):
                        return True
        except FileNotFoundError:
            return False
        except OSError as error:
            raise SourceError(file, error.strerror or str(error)) from None
        return False

    def _list(self) -> list[Path]:
        walked = (step for folder in self._folders for step in os.walk(folder))
        return [
            *self._loose,
            *(Path(inner, name) for inner, _, names in walked for name in names if name.endswith(".jsonl")),
        ]

    def _index(self) -> list[Path]:
        files, known = self._list(), self._identities
        self._identities = {file: known[file] for file in files if file in known}
        self._files, self._children = {}, {}
        for _ in self.touched(files):
            pass
        return files

    def _add(self, file: Path) -> Identity:
        identity = self._identities.get(file) or self._dialect.identify(file)
        if not identity.key.isascii():  # It may come from a file's name, which need not be Unicode.
            identity = Identity(word(identity.key), identity.parent and word(identity.parent))
        if self._files.get(identity.key) != file:
            self._identities[file], self._files[identity.key] = identity, file
            if identity.parent and identity.key not in (
                siblings := self._children.setdefault(identity.parent, [])
            ):
                siblings.append(identity.key)
        return identity


def first_bytes(file: Path, size: int = 8192) -> bytes:
    with file.open("rb") as stream:
        return stream.read(size)
