"""Sessions kept as files: `session_<id>.json`, the gateway's `<id>.jsonl`, and `hermes sessions export`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import Problem, SourceError
from skillgauge.sources.base import MAX_FILE_BYTES, ZEROED, Revision, file_stamp, is_zeroed, lines
from skillgauge.sources.hermes.lineage import DERIVED_SIGNS, Outline, before_review, link, outline_of
from skillgauge.sources.hermes.records import Bill, Head, Message
from skillgauge.sources.values import Json, epoch, mappings, word

GATEWAY, SNAPSHOT, EXPORT = range(3)  # From the least to the most complete.
_FIELD = re.compile(rb'"(session_id|session_start|last_updated)":\s*"([^"\\]{1,200})"')


class _Entry(NamedTuple):
    form: int
    file: Path
    head: Head
    offset: int = 0


def form_of(file: Path, start: bytes) -> int | None:
    """Tell the forms apart by the first bytes of a file."""
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if file.name.startswith("request_dump_") or file.name == "sessions.json":
        return None
    if file.name.startswith("session_") and file.suffix == ".json":
        return SNAPSHOT
    if not start.startswith(b"{"):
        return None
    keys = set(re.findall(rb'(?<!\\)"(\w+)"\s*:', start))
    if {b"session_id", b"session_start"} <= keys:
        return SNAPSHOT
    if {b"id", b"source"} <= keys and keys & {b"model_config", b"system_prompt", b"messages"}:
        return EXPORT
    return GATEWAY if re.match(rb'\{\s*"(?:role|content|timestamp)"', start) and b"role" in keys else None


class SessionFiles:
    """An index of files, which decodes one session at a time."""

    def __init__(self, known_calls: Callable[[Sequence[str]], set[str]] | None = None) -> None:
        """`known_calls` picks those that the home's database holds, where it has one."""
        self._known_calls = known_calls
        self._files: dict[Path, tuple[str, list[_Entry], list[Problem]]] = {}
        self._entries: dict[str, _Entry] = {}
        self._outlines: dict[Path, Outline] = {}
        self._derived: dict[Path, bool] = {}
        self._children: dict[str, list[Head]] | None = None
        self._copies: set[str] = set()
        self._last: tuple[str, list[Message]] = ("", [])

    def index(self, files: Iterable[Path]) -> list[Problem]:
        """Bring the index up to date, opening only the files that changed."""
        known, self._files, self._last, self._children = self._files, {}, ("", []), None
        for file in files:
            stamp = file_stamp(file)
            if file in known and known[file][0] == stamp and not known[file][2]:
                self._files[file] = known[file]
            else:
                self._files[file] = (stamp, *_index(file))
                self._outlines.pop(file, None)
                self._derived.pop(file, None)
        entries = (entry for _, found, _ in self._files.values() for entry in found)
        self._entries = {entry.head.id: entry for entry in sorted(entries, key=lambda entry: entry.form)}
        return [problem for _, _, problems in self._files.values() for problem in problems]

    def revisions(self) -> Iterator[Revision]:
        for key, entry in self._entries.items():
            yield Revision(key, self._files[entry.file][0], entry.head.started_at)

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
            messages = [] if session_id in self._copies else _read(entry)
            self._last = (session_id, before_review(messages) if entry.form == SNAPSHOT else messages)
        return self._last[1]

    def _linked(self) -> dict[str, list[Head]]:
        """Each session's children. Only content shows them, so that waits until a session is read."""
        if self._children is None:
            snapshots = [entry for entry in self._entries.values() if entry.form == SNAPSHOT]
            self._copies = link(
                [entry.head for entry in snapshots], self._related(snapshots), self._known_calls
            )
            self._children = {}
            for entry in self._entries.values():
                self._children.setdefault(entry.head.parent or "", []).append(entry.head)
        return self._children

    def _related(self, snapshots: list[_Entry]) -> list[Outline]:
        """What may be a copy or have one. Runs of scheduled jobs are many, and seldom have."""
        derived = [self._outline(entry) for entry in snapshots if self._looks_derived(entry)]
        with_jobs = any(outline.head.platform == "cron" for outline in derived)
        return [
            self._outline(entry)
            for entry in (self._entries.values() if derived else ())
            if entry.form != EXPORT and (with_jobs or not entry.head.id.startswith("cron_"))
        ]

    def _looks_derived(self, entry: _Entry) -> bool:
        if entry.file not in self._derived:
            data = b""
            if not entry.head.id.startswith("cron_"):
                with suppress(OSError), entry.file.open("rb") as stream:
                    data = stream.read(min(entry.file.stat().st_size, MAX_FILE_BYTES))
            self._derived[entry.file] = any(sign in data for sign in DERIVED_SIGNS)
        return self._derived[entry.file]

    def _outline(self, entry: _Entry) -> Outline:
        if entry.file not in self._outlines:
            messages: list[Message] = []
            with suppress(SourceError):  # It is reported when that session is read.
                messages = _read(entry)
            self._outlines[entry.file] = outline_of(entry.head, messages, is_snapshot=entry.form == SNAPSHOT)
        return self._outlines[entry.file]


def _index(file: Path) -> tuple[list[_Entry], list[Problem]]:
    entries: list[_Entry] = []
    problems: list[Problem] = []
    try:
        with file.open("rb") as stream:
            start = stream.read(4096)
        form, modified = form_of(file, start), file.stat().st_mtime
        if is_zeroed(file) and (form is not None or file.suffix == ".jsonl"):
            problems.append(Problem(file, ZEROED))
            form = None if form == SNAPSHOT else form
        if form == SNAPSHOT:
            fields = {
                key.decode(): value.decode(errors="replace") for key, value in _FIELD.findall(start)[::-1]
            }
            head = Head(word(fields.get("session_id") or file.stem.removeprefix("session_")), 0)
            head.started_at = epoch(fields.get("session_start")) or modified
            head.updated_at = epoch(fields.get("last_updated")) or modified
            entries.append(_Entry(SNAPSHOT, file, head))
        elif form == EXPORT:
            entries += (_Entry(EXPORT, file, Head.of_row(row), at) for at, row in _records(file, problems))
        elif form == GATEWAY:
            first, *_ = [epoch(row.get("timestamp")) for _, row in _records(file, problems)] or [None]
            entries.append(_Entry(GATEWAY, file, Head(word(file.stem), first or modified)))
        elif start.strip() and file.suffix == ".jsonl" and not problems:
            problems.append(Problem(file, "not a transcript of Hermes, or corrupt from its first line"))
    except FileNotFoundError:
        pass
    except OSError as error:
        problems.append(Problem(file, error.strerror or str(error)))
    except SourceError as error:
        problems.append(Problem.of(error))
    return [entry for entry in entries if entry.head.id], problems


def _records(file: Path, problems: list[Problem]) -> Iterator[tuple[int, Json]]:
    for number, offset, line in lines(file):
        try:
            yield offset, _object(file, line)
        except SourceError as error:
            if line.endswith(b"\n"):
                bad = SourceError(file, "line {number} is {cause}", number=number, cause=error.why)
                problems.append(Problem.of(bad))
            else:
                torn = SourceError(file, "line {number} is half-written, and waits", number=number)
                problems.append(Problem.of(torn, serious=False))


def _object(file: Path, data: bytes) -> Json:
    try:
        record = json.loads(data)
    except RecursionError:
        raise SourceError(file, "nested too deeply") from None
    except ValueError as error:
        raise SourceError(file, "not valid JSON, so corrupt or half-written ({error})", error=error) from None
    if not isinstance(record, dict):
        raise SourceError(file, "not a JSON object")
    return record


def _read(entry: _Entry) -> list[Message]:
    form, file, head, offset = entry
    if form == GATEWAY:
        rows = [row for _, row in _records(file, [])]
        record = next((row for row in rows if row.get("role") == "session_meta"), {})
    else:
        try:
            if form == SNAPSHOT and file.stat().st_size > MAX_FILE_BYTES:
                raise SourceError(file, "over the limit of {size} MB", size=MAX_FILE_BYTES >> 20)
            with file.open("rb") as stream:
                stream.seek(offset)
                record = _object(file, stream.read() if form == SNAPSHOT else stream.readline())
        except OSError as error:
            raise SourceError(file, error.strerror or str(error)) from None
        if not isinstance(record.get("messages"), list):
            raise SourceError(file, "has no list of messages")
        rows = mappings(record["messages"])
    head.model = head.model or word(record.get("model")) or None
    head.platform = head.platform or word(record.get("platform"))
    return [Message.of_row(row) for row in rows]
