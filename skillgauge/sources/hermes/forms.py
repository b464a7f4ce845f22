"""Sessions as files: `session_<id>.json`, the gateway's `<id>.jsonl`, and `hermes sessions export`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import Problem, SourceError
from skillgauge.sources.base import MAX_FILE_BYTES, ZEROED, is_zeroed, lines
from skillgauge.sources.hermes.records import Head, Message
from skillgauge.sources.values import Json, epoch, mappings, word

GATEWAY, SNAPSHOT, EXPORT = range(3)  # From the least to the most complete.
_KEY = re.compile(rb'(?<!\\)"(\w+)"\s*:')
_OPENS_AS_MESSAGE = re.compile(rb'\{\s*"(?:role|content|timestamp)"')
_FIELD = re.compile(rb'"(session_id|session_start|last_updated)":\s*"([^"\\]{1,200})"')


class Entry(NamedTuple):
    """Where a session is kept. An export has one on each line, at `offset`."""

    form: int
    file: Path
    head: Head
    offset: int = 0


def form_of(file: Path, start: bytes) -> int | None:
    """Tell the forms apart by a file's name, or else by its first bytes."""
    if file.name.startswith("request_dump_") or file.name == "sessions.json":
        return None
    if file.name.startswith("session_") and file.suffix == ".json":
        return SNAPSHOT
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    return _form_by_keys(start) if start.startswith(b"{") else None


def _form_by_keys(start: bytes) -> int | None:
    keys = set(_KEY.findall(start))
    if {b"session_id", b"session_start"} <= keys:
        return SNAPSHOT
    if {b"id", b"source"} <= keys and keys & {b"model_config", b"system_prompt", b"messages"}:
        return EXPORT
    return GATEWAY if b"role" in keys and _OPENS_AS_MESSAGE.match(start) else None


def entries_of(file: Path) -> tuple[list[Entry], list[Problem]]:
    """The sessions in a file, as far as it can be read, and what is wrong with it."""
    entries: list[Entry] = []
    problems: list[Problem] = []
    try:
        entries += (entry for entry in _entries(file, problems) if entry.head.id)
    except FileNotFoundError:
        pass
    except OSError as error:
        problems.append(Problem(file, error.strerror or str(error)))
    except SourceError as error:
        problems.append(Problem.of(error))
    return entries, problems


def _entries(file: Path, problems: list[Problem]) -> Iterator[Entry]:
    """Zero bytes spoil a whole snapshot, but only some lines of the other forms."""
    with file.open("rb") as stream:
        start = stream.read(4096)
    form, modified = form_of(file, start), file.stat().st_mtime
    if form is None and file.suffix != ".jsonl":
        return
    zeroed = is_zeroed(file)
    if zeroed:
        problems.append(Problem(file, ZEROED))
    if form == EXPORT:
        for offset, row in _records(file, problems):
            yield Entry(EXPORT, file, Head.of_row(row), offset)
    elif form == GATEWAY:
        yield Entry(GATEWAY, file, _gateway_head(file, modified, problems))
    elif zeroed:
        return
    elif form == SNAPSHOT:
        yield Entry(SNAPSHOT, file, _snapshot_head(file, start, modified))
    elif start.strip():
        problems.append(Problem(file, "not a transcript of Hermes, or corrupt from its first line"))


def _snapshot_head(file: Path, start: bytes, modified: float) -> Head:
    """From its first bytes. Where a field's name comes twice, the later is inside a message."""
    fields: dict[bytes, str] = {}
    for name, value in _FIELD.findall(start):
        fields.setdefault(name, value.decode(errors="replace"))
    return Head(
        id=word(fields.get(b"session_id") or file.stem.removeprefix("session_")),
        started_at=epoch(fields.get(b"session_start")) or modified,
        updated_at=epoch(fields.get(b"last_updated")) or modified,
    )


def _gateway_head(file: Path, modified: float, problems: list[Problem]) -> Head:
    """Every line is decoded, so that a damaged one is reported."""
    times = [epoch(row.get("timestamp")) for _, row in _records(file, problems)]
    first = times[0] if times else None
    return Head(word(file.stem), first or modified)


def read_messages(entry: Entry) -> list[Message]:
    """Also gives its head the model and the platform, which only the whole record tells."""
    if entry.form == GATEWAY:
        rows = [row for _, row in _records(entry.file, [])]
        about = next((row for row in rows if row.get("role") == "session_meta"), {})
    else:
        about = _record_of(entry)
        rows = mappings(about["messages"])
    head = entry.head
    head.model = head.model or word(about.get("model")) or None
    head.platform = head.platform or word(about.get("platform"))
    return [Message.of_row(row) for row in rows]


def _record_of(entry: Entry) -> Json:
    """A whole snapshot, or one line of an export."""
    form, file, _, offset = entry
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
    return record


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
