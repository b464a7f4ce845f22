"""A source for agents that append each session to a JSONL file of its own."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from skillgauge.errors import Problem, SourceError
from skillgauge.session import Session, Tokens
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
        ours = [file for file in map(str, files) if file.endswith(TRANSCRIPTS) or file in self._loose]
        keys = [self._add(file) for file in ours]
        return self._revisions(dict.fromkeys(filter(None, keys)))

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
            key = parent
            climbed.add(key)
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
        subagents = self._subagents_of(key, unread)
        transcript = Transcript(first, key, others, subagents)
        needed = needed or transcript.holds(self._dialect.may_use_skill)
        billed = self._bill_first(transcript, counted) if subagents and counted is not None else {}
        unread = unread.difference(subagents)
        children = [self._read(child, unread, counted, needed=needed) for child in subagents]
        if not needed:
            return Session(key, self.agent, 0, 0, {key: None}, path=str(first), children=children)
        session = self._dialect.read(transcript, children, counted)
        for member in session.family():
            member.parts = billed.get(member.id, member.parts)
            member.path = member.path or str(first)
        session.oddities = dict(transcript.oddities)
        return session

    def _subagents_of(self, key: str, unread: set[str]) -> list[str]:
        children = self._children.get(key, ())
        return [child for child in children if child in unread and os.path.exists(self._files[child][0])]

    def _bill_first(self, transcript: Transcript, counted: set[str]) -> dict[str, dict[str, Tokens | None]]:
        """A subagent may replay its parent's model calls, so the parent claims them in a reading before."""
        session = self._dialect.read(transcript, [], counted)
        transcript.oddities.clear()
        return {member.id: member.parts for member in session.family()}

    def _check_files(self) -> None:
        """A file that is all zeros or can't be opened would otherwise pass for one that uses no skill."""
        empty = []
        for file in chain.from_iterable(self._files.values()):
            try:
                if is_zeroed(file):
                    self.problems.append(Problem(Path(file), ZEROED))
                elif not os.path.getsize(file):
                    empty.append(file)
            except OSError as error:
                _note_unreadable(self.problems, file, error)
        if empty:
            self.problems.append(_problem_of_empty(empty))

    def _list(self, problems: list[Problem]) -> list[str]:
        """As strings: making a `Path` takes longer than asking the system about the file."""

        def shut(error: OSError) -> None:
            _note_unreadable(problems, error.filename, error)

        files = list(self._loose)
        for top in self._folders:
            for folder, _, names in os.walk(top, onerror=shut):
                files += [folder + os.sep + name for name in names if name.endswith(TRANSCRIPTS)]
        return files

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
                    _note_unreadable(self.problems, file, error)
            if found:
                yield Revision(key, " ".join(sorted(map(stamp_of, found))), found[0].st_mtime)

    def _add(self, file: str) -> str:
        """Returns its key, if it has one. While a file is being compressed, the plain one is read."""
        if file.endswith(COMPRESSED) and os.path.exists(file.removesuffix(COMPRESSED)):
            return ""
        try:
            key, parent = self._identities.get(file) or self._dialect.identify(Path(file))
        except OSError as error:
            _note_unreadable(self.problems, file, error)
            return ""
        if not key.isascii():  # It may come from a file's name, which need not be Unicode.
            key, parent = word(key), parent and word(parent)
        self._identities[file] = Identity(key, parent)
        if not key:
            return ""
        files = self._files.setdefault(key, [])
        if parent and not files:
            self._children.setdefault(parent, []).append(key)
        if file not in files:
            files.append(file)
        return key


def _problem_of_empty(files: list[str]) -> Problem:
    """One for them all, and no serious one, since an agent may also leave such a file behind by itself."""
    others = note(", as are {count} other transcript(s)", count=len(files) - 1) if len(files) > 1 else ""
    return Problem.of(SourceError(Path(min(files)), "is empty{others}", others=others), serious=False)


def _note_unreadable(problems: list[Problem], path: str, error: OSError) -> None:
    problems += [problem for problem in unreadable(path, error) if problem not in problems]


def first_bytes(file: Path, size: int = 8192) -> bytes:
    with open_bytes(file) as stream:
        return stream.read(size)
