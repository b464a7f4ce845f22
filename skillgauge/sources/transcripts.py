"""A source for agents that append each session to a JSONL file of its own."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from skillgauge.errors import Problem, SourceError
from skillgauge.session import Session
from skillgauge.sources.base import (
    COMPRESSED,
    ZEROED,
    Reported,
    Revision,
    folder_stamp,
    is_zeroed,
    open_bytes,
    stamp_of,
    unreadable,
)
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.values import word
from skillgauge.wording import note

TRANSCRIPTS = (".jsonl", f".jsonl{COMPRESSED}")


class Identity(NamedTuple):
    """`key` is empty for a file that is no session. `parent` is the session that delegated to this one."""

    key: str
    parent: str | None = None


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
        self._files: dict[str, list[str]] = {}  # By key. A session can go on in another file.
        self._children: dict[str, list[str]] = {}
        self._counted: set[str] = set()

    def stamp(self) -> str:
        shut: list[Problem] = []
        return folder_stamp([*self._list(shut), *(problem.path for problem in shut)])

    def revisions(self) -> Iterator[Revision]:
        self.problems, self._counted = [], set()
        self._index()
        self._check_files()
        return self._revisions(list(self._files))

    def touched(self, files: Iterable[Path]) -> Iterator[Revision]:
        if not self._files:
            self._index()
        own = [file for file in map(str, files) if file.endswith(TRANSCRIPTS) or file in self._loose]
        return self._revisions(dict.fromkeys(filter(None, map(self._add, own))))

    def plain(self, keys: Sequence[str]) -> list[Session]:
        return []

    def watched(self) -> list[tuple[Path, bool]]:
        return [(folder, True) for folder in self._folders]

    def root_of(self, key: str) -> str:
        climbed = {key}
        while key in self._files:
            parent = self._identities[self._files[key][0]].parent
            if parent is None or parent not in self._files or parent in climbed:
                break
            climbed.add(key := parent)
        return key

    def read(
        self, key: str, reported: Reported | None = None, *, whole: bool = False, once: bool = False
    ) -> Session | None:
        if key not in self._files or not all(map(os.path.exists, self._files[key])):
            self._index()
        if key not in self._files:
            return None
        key = self.root_of(key)
        family = [key]
        for member in family:
            family += [child for child in self._children.get(member, ()) if child not in family]
        return self._read(key, set(family[1:]), self._counted if once else None, needed=whole)

    def close(self) -> None:
        """No file is held open."""

    def _read(self, key: str, unread: set[str], counted: set[str] | None, *, needed: bool) -> Session:
        """A file is decoded only where it, or a session that delegated to it, mentions a skill."""
        first, *others = map(Path, self._files[key])
        own = [
            child
            for child in self._children.get(key, ())
            if child in unread and os.path.exists(self._files[child][0])
        ]
        transcript = Transcript(first, key, others, own)
        needed = needed or transcript.holds(self._dialect.may_use_skill)
        # A subagent may replay its parent's model calls, so the parent is billed first.
        session = self._dialect.read(transcript, [], counted) if own and counted is not None else None
        billed = {member.id: member.parts for member in session.family()} if session else {}
        transcript.oddities.clear()
        children = [self._read(child, unread - {*own}, counted, needed=needed) for child in own]
        if not needed:
            return Session(key, self.agent, 0, 0, {key: None}, path=str(first), children=children)
        session = self._dialect.read(transcript, children, counted)
        for member in session.family() if billed else ():
            member.parts = billed.get(member.id, member.parts)
        for member in session.family():
            member.path = member.path or str(first)
        session.oddities = dict(transcript.oddities)
        return session

    def _check_files(self) -> None:
        """A file that is all zeros or can't be opened would otherwise pass for one that uses no skill."""
        empty = []
        for file in (file for files in self._files.values() for file in files):
            try:
                if is_zeroed(file):
                    self.problems.append(Problem(Path(file), ZEROED))
                elif not os.path.getsize(file):
                    empty.append(file)
            except OSError as error:
                self._unreadable(file, error)
        if empty:  # An agent may also leave one behind by itself.
            others = note(", as are {count} other transcript(s)", count=len(empty) - 1) if empty[1:] else ""
            blank = SourceError(Path(min(empty)), "is empty{others}", others=others)
            self.problems.append(Problem.of(blank, serious=False))

    def _list(self, problems: list[Problem]) -> list[str]:
        """As strings: making a `Path` takes longer than asking the system about the file."""

        def shut(error: OSError) -> None:
            problems.extend(p for p in unreadable(error.filename, error) if p not in problems)

        walked = (step for folder in self._folders for step in os.walk(folder, onerror=shut))
        return [
            *self._loose,
            *(
                inner + os.sep + name
                for inner, _, names in walked
                for name in names
                if name.endswith(TRANSCRIPTS)
            ),
        ]

    def _index(self) -> None:
        files, known = self._list(self.problems), self._identities
        self._identities = {file: known[file] for file in files if file in known}
        self._files, self._children = {}, {}
        for file in files:
            self._add(file)

    def _revisions(self, keys: Iterable[str]) -> Iterator[Revision]:
        for key in keys:
            found = []
            for file in self._files.get(key, ()):
                try:
                    found.append(os.stat(file))
                except OSError as error:
                    self._unreadable(file, error)
            if found:
                yield Revision(key, " ".join(sorted(map(stamp_of, found))), found[0].st_mtime)

    def _add(self, file: str) -> str:
        """Returns its key, if it has one. While a file is being compressed, the plain one is read."""
        if file.endswith(COMPRESSED) and os.path.exists(file.removesuffix(COMPRESSED)):
            return ""
        try:
            key, parent = self._identities.get(file) or self._dialect.identify(Path(file))
        except OSError as error:
            self._unreadable(file, error)
            return ""
        if not key.isascii():  # It may come from a file's name, which need not be Unicode.
            key, parent = word(key), parent and word(parent)
        self._identities[file] = Identity(key, parent)
        if key and file not in (files := self._files.setdefault(key, [])):
            files.append(file)
            if parent and len(files) == 1:
                self._children.setdefault(parent, []).append(key)
        return key

    def _unreadable(self, file: str, error: OSError) -> None:
        self.problems += [problem for problem in unreadable(file, error) if problem not in self.problems]


def first_bytes(file: Path, size: int = 8192) -> bytes:
    with open_bytes(file) as stream:
        return stream.read(size)
