"""Reads `state.db` without ever getting in Hermes's way: read-only, and one short statement at a time."""

import sqlite3
from pathlib import Path
from typing import Any

from skillgauge.errors import SourceBusyError, SourceError
from skillgauge.sources.base import MAX_RECORD_BYTES

USAGE = "session_model_usage"
_NEEDED = {
    "sessions": ("id", "started_at"),
    "messages": ("content", "id", "role", "session_id", "tool_calls"),
}


class Connection:
    """Opens on first use, and again after `close`. Every failure is a `SourceError` that names its cause."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._columns: dict[str, set[str]] = {}

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def has(self, table: str, column: str) -> bool:
        self._open()
        return column in self._columns[table]

    def select(self, table: str, wanted: tuple[str, ...]) -> str:
        """A list of columns for a query, with NULL for each that this release of Hermes lacks."""
        self._open()
        present = self._columns[table]
        return ", ".join([column if column in present else "NULL" for column in wanted])

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._open().execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise _explained(self._path, error) from None

    def _open(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        try:
            self._connection = db = sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True, timeout=2)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
            for table in (*_NEEDED, "schema_version", USAGE):
                self._columns[table] = {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
        except sqlite3.Error as error:
            self.close()
            raise _explained(self._path, error) from None
        if fault := self._fault_of_schema():
            self.close()
            raise fault
        return db

    def _fault_of_schema(self) -> SourceError | None:
        if not any(self._columns.values()):
            return SourceError(self._path, "has no tables of Hermes: empty, half-written or another file")
        for table, columns in _NEEDED.items():
            for column in columns:
                if column not in self._columns[table]:
                    missing = f"{table}.{column}"
                    return SourceError(
                        self._path, "unknown schema, with no {missing}; upgrade skillgauge", missing=missing
                    )
        return None


def _explained(path: Path, error: sqlite3.Error) -> SourceError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return SourceBusyError(path, "locked by another program; it will be read once it is free")
    if name == "SQLITE_TOOBIG":
        return SourceError(path, "a message is over the limit of {size} MB", size=MAX_RECORD_BYTES >> 20)
    if not name and "decode" in str(error):  # Its message goes on to quote the text.
        return SourceError(path, "corrupt (text that is not UTF-8)")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return SourceError(path, "corrupt ({error})", error=error)
    return SourceError(path, "can't be read ({error})", error=error)
