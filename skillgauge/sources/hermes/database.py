"""Reads `state.db` without ever getting in Hermes's way: read-only, and one short statement at a time."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from skillgauge.errors import SourceBusyError, SourceError
from skillgauge.sources.base import MAX_RECORD_BYTES, Revision
from skillgauge.sources.hermes.records import (
    BILL_COLUMNS,
    HEAD_COLUMNS,
    Bill,
    Ends,
    Head,
    Message,
    shown_error,
    stored_calls,
)
from skillgauge.sources.values import epoch, text, word

NEWEST_SCHEMA = 31
_NEEDED = {
    "sessions": {"id", "started_at"},
    "messages": {"id", "session_id", "role", "content", "tool_calls"},
}
_MESSAGE_COLUMNS = (
    *("role", "content", "tool_call_id", "tool_calls", "timestamp", "active", "compacted"),
    *("message_uid", "display_kind", "display_metadata"),
)
_USAGE = "session_model_usage"
_CHANGING = ("message_count", "output_tokens", "ended_at", "rewind_count", "api_call_count")
# SQLite answers this without reading tool results, which are most of the file.
_MENTION = """CASE role WHEN 'assistant' THEN instr(tool_calls, 'skill') OR instr(tool_calls, 'SKILL.md')
    WHEN 'user' THEN instr(CAST(content AS BLOB), CAST('skill' AS BLOB)) END"""
_PAGE = 500
_MULTIMODAL = "\x00json:"


class StateDatabase:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._columns: dict[str, set[str]] = {}
        self._last_row: int | None = None
        self._lone: dict[str, Head] = {}  # Until `close`: those that `without_skills` found to mention one.

    def close(self) -> None:
        self._lone = {}
        if self._connection:
            self._connection.close()
            self._connection = None

    def schema(self) -> int | None:
        self._connect()
        if "version" not in self._columns["schema_version"]:
            return None
        version = self._rows("SELECT max(version) FROM schema_version")[0][0]
        return version if isinstance(version, int) else None

    def revisions(self) -> Iterator[Revision]:
        """Goes by what the rows hold, not by a time or a row id, which a restore or a clock can set back."""
        if self._last_row is None:
            self._last_row = self._newest_row()
        after = ""
        while page := self._revisions(f"id > ? ORDER BY id LIMIT {_PAGE}", after):
            yield from page
            if page[-1].key <= after:
                raise SourceError(self.path, "the index of sessions is damaged")
            after = page[-1].key

    def with_new_rows(self) -> Iterator[Revision]:
        """The sessions that gained a message since the last call."""
        since, self._last_row = self._last_row, self._newest_row()
        if since is None or since > self._last_row:
            yield from self.revisions()
        else:
            yield from self._revisions("id IN (SELECT session_id FROM messages WHERE id > ?)", since)

    def revisions_of(self, ids: Sequence[str]) -> list[Revision]:
        return self._revisions("id IN (SELECT value FROM json_each(?))", json.dumps(ids))

    def head(self, session_id: str) -> Head | None:
        return self._lone.get(session_id) or next(iter(self._heads("id", session_id)), None)

    def children(self, session_id: str) -> list[Head]:
        self._connect()
        known = "parent_session_id" in self._columns["sessions"] and session_id not in self._lone
        return self._heads("parent_session_id", session_id) if known else []

    def has_messages(self, session_id: str) -> bool:
        query = "SELECT 1 FROM messages WHERE session_id = ? LIMIT 1"
        return session_id in self._lone or bool(self._rows(query, session_id))

    def mentions_skill(self, session_id: str) -> bool:
        query = f"SELECT 1 FROM messages WHERE session_id = ? AND {_MENTION} LIMIT 1"
        return session_id in self._lone or bool(self._rows(query, session_id))

    def without_skills(self, ids: Sequence[str]) -> list[tuple[Head, Ends | None]]:
        """Those that mention no skill, and have neither parent nor child. Some have no messages."""
        self._connect()
        if "parent_session_id" not in self._columns["sessions"]:
            return []
        query = f"""SELECT EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND {_MENTION}),
            (SELECT max(id) FROM messages WHERE session_id = s.id), {self._select("sessions", HEAD_COLUMNS)}
            FROM sessions s WHERE id IN (SELECT value FROM json_each(?))
            AND +parent_session_id IS NULL  -- The + keeps SQLite off the index that lists every root.
            AND NOT EXISTS (SELECT 1 FROM sessions WHERE parent_session_id = s.id)"""
        rows = self._rows(query, json.dumps(ids))
        self._lone = {row[0]: _head(row) for mentions, _, *row in rows if mentions}
        ends = self._ends([last for mentions, last, *_ in rows if last is not None and not mentions])
        return [(_head(row), ends.get(last)) for mentions, last, *row in rows if not mentions]

    def _ends(self, last_rows: Sequence[int]) -> dict[int, Ends]:
        time = self._select("messages", ["timestamp"])
        query = f"""SELECT id, (SELECT min({time}) FROM messages WHERE session_id = m.session_id), {time},
            role, substr(content, 1, 100), tool_calls, {self._select("messages", ["display_kind"])}
            FROM messages m WHERE id IN (SELECT value FROM json_each(?))"""
        return {
            row: Ends(
                epoch(first) or 0,
                Message(
                    role, text(start), "", stored_calls(calls) if calls else [], epoch(at), kind=kind or ""
                ),
            )
            for row, first, at, role, start, calls, kind in self._rows(query, json.dumps(last_rows))
        }

    def messages(self, session_id: str) -> list[Message]:
        columns = self._select("messages", _MESSAGE_COLUMNS)
        # Sorted here: no index has this order, and SQLite's sorter would copy every result's text.
        rows = sorted(self._rows(f"SELECT id, {columns} FROM messages WHERE session_id = ?", session_id))
        return [
            Message(
                role,
                content if type(content) is str and content[:1] != "\0" else _content(content),
                call_id or "",
                stored_calls(calls) if calls else [],
                epoch(at),
                undone=active == 0 and not compacted,
                compacted=bool(compacted),
                uid=uid or "",
                kind=kind or "",
                error=shown_error(metadata) if kind else "",
            )
            for _, role, content, call_id, calls, at, active, compacted, uid, kind, metadata in rows
        ]

    def bills(self, session_id: str) -> list[Bill]:
        return self._bills("session_id = ?", session_id).get(session_id, [])

    def bills_of(self, ids: Sequence[str]) -> dict[str, list[Bill]]:
        return self._bills("session_id IN (SELECT value FROM json_each(?))", json.dumps(ids))

    def _bills(self, where: str, value: str) -> dict[str, list[Bill]]:
        self._connect()
        if "session_id" not in self._columns[_USAGE]:
            return {}
        columns = ("session_id", "task", *BILL_COLUMNS, "first_seen", "last_seen")
        query = f"SELECT {self._select(_USAGE, columns)} FROM {_USAGE} WHERE {where}"
        bills: dict[str, list[Bill]] = {}
        for row in self._rows(query, value):
            bills.setdefault(row[0], []).append(Bill.of_row(dict(zip(columns, row, strict=True))))
        return bills

    def known_calls(self, ids: Sequence[str]) -> set[str]:
        """Those of these calls whose results are stored. It reads the whole table."""
        column = self._select("messages", ["tool_call_id"])
        query = f"SELECT {column} FROM messages WHERE {column} IN (SELECT value FROM json_each(?))"
        return {known for (known,) in self._rows(query, json.dumps(ids))}

    def file(self, session_id: str) -> Path:
        return self.path

    def fidelity(self, session_id: str) -> int:
        return 3

    def _newest_row(self) -> int:
        return int(self._rows("SELECT max(id) FROM messages")[0][0] or 0)

    def _revisions(self, where: str, *values: object) -> list[Revision]:
        query = f"""SELECT id, started_at, {self._select("sessions", _CHANGING)},
            (SELECT count(*) || '/' || max(id) FROM messages WHERE session_id = s.id)
            FROM sessions s WHERE {where}"""
        rows = self._rows(query, *values)
        return [Revision(word(key), ":".join(map(str, rest)), epoch(at) or 0) for key, at, *rest in rows]

    def _heads(self, column: str, value: str) -> list[Head]:
        query = f"SELECT {self._select('sessions', HEAD_COLUMNS)} FROM sessions WHERE {column} = ?"
        return [_head(row) for row in self._rows(query, value)]

    def _select(self, table: str, wanted: Sequence[str]) -> str:
        self._connect()
        return ", ".join(column if column in self._columns[table] else "NULL" for column in wanted)

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._connect().execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from None

    def _connect(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        try:
            self._connection = db = sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True, timeout=2)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
            for table in (*_NEEDED, "schema_version", _USAGE):
                self._columns[table] = {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
        except sqlite3.Error as error:
            self.close()
            raise self._explained(error) from None
        if missing := [
            f"{t}.{c}" for t, needed in _NEEDED.items() for c in sorted(needed - self._columns[t])
        ]:
            self.close()
            if not any(self._columns.values()):
                raise SourceError(self.path, "has no tables of Hermes: empty, half-written or another file")
            raise SourceError(
                self.path, "unknown schema, with no {missing}; upgrade skillgauge", missing=missing[0]
            )
        return db

    def _explained(self, error: sqlite3.Error) -> SourceError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return SourceBusyError(self.path, "locked by another program; it will be read once it is free")
        if name == "SQLITE_TOOBIG":
            return SourceError(
                self.path,
                "a message is over the limit of {size} MB",
                size=MAX_RECORD_BYTES >> 20,
            )
        if not name and "decode" in str(error):  # Its message goes on to quote the text.
            return SourceError(self.path, "corrupt (text that is not UTF-8)")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return SourceError(self.path, "corrupt ({error})", error=error)
        return SourceError(self.path, "can't be read ({error})", error=error)


def _head(row: Sequence[object]) -> Head:
    return Head.of_row(dict(zip(HEAD_COLUMNS, row, strict=True)))


def _decoded(source: Any) -> object:
    try:
        return msgspec.json.decode(source)
    except (ValueError, TypeError, RecursionError):
        return None


def _content(stored: object) -> str:
    if isinstance(stored, str) and stored.startswith(_MULTIMODAL):
        stored = _decoded(stored.removeprefix(_MULTIMODAL))
    return text(stored)
