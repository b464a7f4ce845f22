"""A source for agents that append each session to a JSONL file of its own."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from skillgauge.errors import SourceError
from skillgauge.redact import excerpt
from skillgauge.session import Session
from skillgauge.sources.base import Problem, Reported, Revision, blocks, folder_stamp, stamp_of
from skillgauge.sources.values import whole_characters, word

T = TypeVar("T")
_BLOCKS_KEPT = 32


class Identity(NamedTuple):
    """`parent` is the session that delegated to this one."""

    key: str
    parent: str | None = None


class Transcript:
    """One file being read. What is wrong with it gathers in `oddities`."""

    def __init__(self, file: Path, key: str) -> None:
        self.file, self.key = file, key
        self.oddities: Counter[str] = Counter()
        self._begun: Iterator[bytes] | None = None

    def holds(self, clue: Callable[[bytes], bool]) -> bool:
        """Whether any lines do. What was read on the way is kept for `records`, unless it is a lot."""
        unread, seen = blocks(self.file), []
        try:
            for position, block in enumerate(unread):
                if position < _BLOCKS_KEPT:
                    seen.append(block)
                if clue(block):
                    self._begun = chain(seen, unread) if position < _BLOCKS_KEPT else None
                    return True
        except SourceError:
            if self.file.exists():
                raise
        return False

    def records(self, decoder: "msgspec.json.Decoder[T]") -> Iterator[T]:
        """A half-written last line waits for its end; a damaged one is passed over and counted."""
        unread, self._begun = self._begun or blocks(self.file), None
        return chain.from_iterable(self._decode(decoder, block) for block in unread)

    def _decode(self, decoder: "msgspec.json.Decoder[T]", block: bytes) -> list[T]:
        with suppress(ValueError, RecursionError):
            return decoder.decode_lines(block)
        records = []
        for line in filter(bytes.strip, BytesIO(block)):
            try:
                records.append(decoder.decode(line))
            except (ValueError, RecursionError):
                try:
                    records.append(decoder.decode(whole_characters(line)))
                except (ValueError, RecursionError):
                    if line.endswith(b"\n"):
                        self.oddities["damaged line"] += 1
        return records

    def unknown(self, kind: str) -> None:
        self.oddities[f"unknown record type {excerpt(kind, 40)!r}"] += 1


class Dialect(Protocol):
    """What differs between agents."""

    agent: str

    def may_use_skill(self, lines: bytes) -> bool:
        """Asked of whole lines. A file in which it never holds has no use of its own."""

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
        self._dialect, self._folders, self._loose = dialect, folders, dict.fromkeys(map(str, files))
        self._identities: dict[str, Identity] = {}
        self._files: dict[str, str] = {}
        self._children: dict[str, list[str]] = {}
        self._counted: set[str] = set()

    def stamp(self) -> str:
        return folder_stamp(self._list())

    def revisions(self) -> Iterator[Revision]:
        self.problems, self._counted = [], set()
        return iter(self._index())

    def touched(self, files: Iterable[Path]) -> Iterator[Revision]:
        return self._revisions(
            file for file in map(str, files) if file.endswith(".jsonl") or file in self._loose
        )

    def without_skills(self, keys: Sequence[str]) -> set[str]:
        return set()

    def watched(self) -> list[tuple[Path, bool]]:
        return [(folder, True) for folder in self._folders]

    def read(self, key: str, reported: Reported | None = None, *, whole: bool = False) -> Session | None:
        if key not in self._files or not os.path.exists(self._files[key]):
            self._index()
        if key not in self._files:
            return None
        climbed = {key}
        while (parent := self._identities[self._files[key]].parent) in self._files and parent not in climbed:
            climbed.add(key := parent or key)
        family = [key]
        for member in family:
            family += [child for child in self._children.get(member, ()) if child not in family]
        return self._read(key, set(family[1:]), self._counted if whole else None, needed=whole)

    def close(self) -> None:
        """No file is held open."""

    def _read(self, key: str, unread: set[str], counted: set[str] | None, *, needed: bool) -> Session:
        """A file is decoded only where it, or a session that delegated to it, mentions a skill."""
        transcript = Transcript(Path(self._files[key]), key)
        needed = needed or transcript.holds(self._dialect.may_use_skill)
        own = [
            child
            for child in self._children.get(key, ())
            if child in unread and os.path.exists(self._files[child])
        ]
        children = [self._read(child, unread - {*own}, counted, needed=needed) for child in own]
        if not needed:
            return Session(key, self.agent, 0, 0, {key: None}, children=children)
        session = self._dialect.read(transcript, children, counted)
        session.oddities = dict(transcript.oddities)
        return session

    def _list(self) -> list[str]:
        """As strings: making a `Path` takes longer than asking the system about the file."""
        walked = (step for folder in self._folders for step in os.walk(folder))
        return [
            *self._loose,
            *(
                inner + os.sep + name
                for inner, _, names in walked
                for name in names
                if name.endswith(".jsonl")
            ),
        ]

    def _index(self) -> list[Revision]:
        files, known = self._list(), self._identities
        self._identities = {file: known[file] for file in files if file in known}
        self._files, self._children = {}, {}
        return list(self._revisions(files))

    def _revisions(self, files: Iterable[str]) -> Iterator[Revision]:
        for file in files:
            try:
                status = os.stat(file)
                yield Revision(self._add(file).key, stamp_of(status), status.st_mtime)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.problems.append(Problem(Path(file), error.strerror or str(error)))

    def _add(self, file: str) -> Identity:
        identity = self._identities.get(file) or self._dialect.identify(Path(file))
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
