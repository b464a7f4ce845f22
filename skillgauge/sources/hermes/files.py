"""The sessions that a home keeps as files, and which of them continue or copy others."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import Problem, SourceError
from skillgauge.sources.base import MAX_FILE_BYTES, Revision, file_stamp
from skillgauge.sources.hermes.forms import EXPORT, SNAPSHOT, Entry, entries_of, read_messages
from skillgauge.sources.hermes.lineage import (
    DERIVED_SIGNS,
    KnownCalls,
    Outline,
    before_review,
    link,
    outline_of,
)
from skillgauge.sources.hermes.records import Bill, Head, Message


class _Indexed(NamedTuple):
    stamp: str
    entries: list[Entry]
    problems: list[Problem]


class SessionFiles:
    """An index of files, which decodes one session at a time."""

    def __init__(self, known_calls: KnownCalls | None = None) -> None:
        self._known_calls = known_calls
        self._files: dict[Path, _Indexed] = {}
        self._entries: dict[str, Entry] = {}
        self._outlines: dict[Path, Outline] = {}
        self._derived: dict[Path, bool] = {}
        self._children: dict[str, list[Head]] | None = None
        self._copies: set[str] = set()
        self._last: tuple[str, list[Message]] = ("", [])

    def index(self, files: Iterable[Path]) -> list[Problem]:
        """Bring the index up to date, opening only the files that changed or had a problem."""
        known, self._files = self._files, {}
        self._last, self._children = ("", []), None
        for file in files:
            stamp, indexed = file_stamp(file), known.get(file)
            if not indexed or indexed.stamp != stamp or indexed.problems:
                indexed = _Indexed(stamp, *entries_of(file))
                self._outlines.pop(file, None)
                self._derived.pop(file, None)
            self._files[file] = indexed
        entries = [entry for indexed in self._files.values() for entry in indexed.entries]
        entries.sort(key=lambda entry: entry.form)  # Of a session's forms, the most complete is kept.
        self._entries = {entry.head.id: entry for entry in entries}
        return [problem for indexed in self._files.values() for problem in indexed.problems]

    def revisions(self) -> Iterator[Revision]:
        for key, entry in self._entries.items():
            yield Revision(key, self._files[entry.file].stamp, entry.head.started_at)

    def head(self, session_id: str) -> Head | None:
        if session_id not in self._entries:
            return None
        self.messages(session_id)  # Fills in what only the whole file tells.
        return self._entries[session_id].head

    def children(self, session_id: str) -> list[Head]:
        return self._linked().get(session_id, [])

    def mentions_skill(self, session_id: str) -> bool:
        return True

    def fidelity(self, session_id: str) -> int:
        return self._entries[session_id].form

    def file(self, session_id: str) -> Path:
        return self._entries[session_id].file

    def bills(self, session_id: str) -> list[Bill]:
        return []

    def messages(self, session_id: str) -> list[Message]:
        self._linked()
        if self._last[0] != session_id:
            entry = self._entries[session_id]
            messages = [] if session_id in self._copies else read_messages(entry)
            self._last = (session_id, before_review(messages) if entry.form == SNAPSHOT else messages)
        return self._last[1]

    def _linked(self) -> dict[str, list[Head]]:
        """Each session's children. Only content shows them, so that waits until a session is read."""
        if self._children is None:
            snapshots = [entry for entry in self._entries.values() if entry.form == SNAPSHOT]
            heads = [entry.head for entry in snapshots]
            self._copies = link(heads, self._related(snapshots), self._known_calls)
            self._children = {}
            for entry in self._entries.values():
                self._children.setdefault(entry.head.parent or "", []).append(entry.head)
        return self._children

    def _related(self, snapshots: list[Entry]) -> list[Outline]:
        """What may be a copy or have one. Runs of scheduled jobs are many, and seldom have."""
        derived = [self._outline(entry) for entry in snapshots if self._looks_derived(entry)]
        if not derived:
            return []
        with_jobs = any(outline.head.platform == "cron" for outline in derived)
        return [
            self._outline(entry)
            for entry in self._entries.values()
            if entry.form != EXPORT and (with_jobs or not entry.head.id.startswith("cron_"))
        ]

    def _looks_derived(self, entry: Entry) -> bool:
        if entry.file not in self._derived:
            data = b""
            if not entry.head.id.startswith("cron_"):
                with suppress(OSError), entry.file.open("rb") as stream:
                    data = stream.read(min(entry.file.stat().st_size, MAX_FILE_BYTES))
            self._derived[entry.file] = any(sign in data for sign in DERIVED_SIGNS)
        return self._derived[entry.file]

    def _outline(self, entry: Entry) -> Outline:
        if entry.file not in self._outlines:
            messages: list[Message] = []
            with suppress(SourceError):  # It is reported when that session is read.
                messages = read_messages(entry)
            self._outlines[entry.file] = outline_of(entry.head, messages, is_snapshot=entry.form == SNAPSHOT)
        return self._outlines[entry.file]
