"""The sessions, messages and bills in `state.db`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from skillgauge.errors import SourceError
from skillgauge.sources.base import Revision
from skillgauge.sources.hermes.connection import USAGE, Connection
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
_MESSAGE_COLUMNS = (
    *("role", "content", "tool_call_id", "tool_calls", "timestamp", "active", "compacted"),
    *("message_uid", "display_kind", "display_metadata"),
)
_CHANGING = ("message_count", "output_tokens", "ended_at", "rewind_count", "api_call_count")
# SQLite answers this without reading tool results, which are most of the file.
_MENTION = """CASE role WHEN 'assistant' THEN instr(tool_calls, 'skill') OR instr(tool_calls, 'SKILL.md')
    WHEN 'user' THEN instr(CAST(content AS BLOB), CAST('skill' AS BLOB)) END"""
_PAGE = 500
_MULTIMODAL = "\x00json:"


class StateDatabase:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = Connection(path)
        self._last_row: int | None = None
        # Until `close`: the sessions that `without_skills` found to mention one, and their bills.
        self._lone: dict[str, Head] = {}
        self._lone_bills: dict[str, list[Bill]] = {}

    def close(self) -> None:
        self._lone, self._lone_bills = {}, {}
        self._db.close()

    def schema(self) -> int | None:
        if not self._db.has("schema_version", "version"):
            return None
        version = self._db.rows("SELECT max(version) FROM schema_version")[0][0]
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
        if session_id in self._lone or not self._db.has("sessions", "parent_session_id"):
            return []
        return self._heads("parent_session_id", session_id)

    def has_messages(self, session_id: str) -> bool:
        query = "SELECT 1 FROM messages WHERE session_id = ? LIMIT 1"
        return session_id in self._lone or bool(self._db.rows(query, session_id))

    def mentions_skill(self, session_id: str) -> bool:
        query = f"SELECT 1 FROM messages WHERE session_id = ? AND {_MENTION} LIMIT 1"
        return session_id in self._lone or bool(self._db.rows(query, session_id))

    def without_skills(self, ids: Sequence[str]) -> list[tuple[Head, Ends | None]]:
        """Those that mention no skill, and have neither parent nor child. Some have no messages."""
        if not self._db.has("sessions", "parent_session_id"):
            return []
        columns = self._db.select("sessions", HEAD_COLUMNS)
        query = f"""SELECT EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND {_MENTION}),
            (SELECT max(id) FROM messages WHERE session_id = s.id), {columns}
            FROM sessions s WHERE id IN (SELECT value FROM json_each(?))
            AND +parent_session_id IS NULL  -- The + keeps SQLite off the index that lists every root.
            AND NOT EXISTS (SELECT 1 FROM sessions WHERE parent_session_id = s.id)"""
        lone, plain = {}, []
        for mentions, last_row, *row in self._db.rows(query, json.dumps(ids)):
            if mentions:
                lone[row[0]] = _head(row)
            else:
                plain.append((_head(row), last_row))
        self._lone, self._lone_bills = lone, self.bills_of([head.id for head in lone.values()])
        ends = self._ends([last_row for _, last_row in plain if last_row is not None])
        return [(head, ends.get(last_row)) for head, last_row in plain]

    def _ends(self, last_rows: Sequence[int]) -> dict[int, Ends]:
        time = self._db.select("messages", ("timestamp",))
        query = f"""SELECT id, (SELECT min({time}) FROM messages WHERE session_id = m.session_id), {time},
            role, substr(content, 1, 100), tool_calls, {self._db.select("messages", ("display_kind",))}
            FROM messages m WHERE id IN (SELECT value FROM json_each(?))"""
        ends = {}
        for row, first_at, at, role, start, calls, kind in self._db.rows(query, json.dumps(last_rows)):
            last = Message(
                role, text(start), "", stored_calls(calls) if calls else [], epoch(at), kind=kind or ""
            )
            ends[row] = Ends(epoch(first_at) or 0, last)
        return ends

    def messages(self, session_id: str) -> list[Message]:
        columns = self._db.select("messages", _MESSAGE_COLUMNS)
        # Sorted here: no index has this order, and SQLite's sorter would copy every result's text.
        rows = sorted(self._db.rows(f"SELECT id, {columns} FROM messages WHERE session_id = ?", session_id))
        return [
            Message(
                role,
                _content(content),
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
        bills = self._lone_bills if session_id in self._lone else self._bills("session_id = ?", session_id)
        return bills.get(session_id, [])

    def bills_of(self, ids: Sequence[str]) -> dict[str, list[Bill]]:
        return self._bills("session_id IN (SELECT value FROM json_each(?))", json.dumps(ids))

    def _bills(self, where: str, value: str) -> dict[str, list[Bill]]:
        if not self._db.has(USAGE, "session_id"):
            return {}
        columns = ("session_id", "task", *BILL_COLUMNS, "first_seen", "last_seen")
        query = f"SELECT {self._db.select(USAGE, columns)} FROM {USAGE} WHERE {where}"
        bills: dict[str, list[Bill]] = {}
        for row in self._db.rows(query, value):
            bills.setdefault(row[0], []).append(Bill.of_row(dict(zip(columns, row, strict=True))))
        return bills

    def known_calls(self, ids: Sequence[str]) -> set[str]:
        """Those of these calls whose results are stored. It reads the whole table."""
        column = self._db.select("messages", ("tool_call_id",))
        query = f"SELECT {column} FROM messages WHERE {column} IN (SELECT value FROM json_each(?))"
        return {known for (known,) in self._db.rows(query, json.dumps(ids))}

    def file(self, session_id: str) -> Path:
        return self.path

    def fidelity(self, session_id: str) -> int:
        return 3

    def _newest_row(self) -> int:
        return int(self._db.rows("SELECT max(id) FROM messages")[0][0] or 0)

    def _revisions(self, where: str, *values: object) -> list[Revision]:
        query = f"""SELECT id, started_at, {self._db.select("sessions", _CHANGING)},
            (SELECT count(*) || '/' || max(id) FROM messages WHERE session_id = s.id)
            FROM sessions s WHERE {where}"""
        rows = self._db.rows(query, *values)
        return [Revision(word(key), ":".join(map(str, rest)), epoch(at) or 0) for key, at, *rest in rows]

    def _heads(self, column: str, value: str) -> list[Head]:
        query = f"SELECT {self._db.select('sessions', HEAD_COLUMNS)} FROM sessions WHERE {column} = ?"
        return [_head(row) for row in self._db.rows(query, value)]


def _head(row: Sequence[object]) -> Head:
    return Head.of_row(dict(zip(HEAD_COLUMNS, row, strict=True)))


def _content(stored: object) -> str:
    """A message with pictures is stored as JSON after a mark."""
    if not isinstance(stored, str):
        return ""
    if not stored.startswith(_MULTIMODAL):
        return stored
    try:
        return text(msgspec.json.decode(stored.removeprefix(_MULTIMODAL)))
    except (ValueError, RecursionError):
        return ""
