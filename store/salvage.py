"""Replaces our database with a new one that holds whatever of the old can still be read."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from skillgauge.results import Evidence, Use
from store.database import FILE_NAME, Store, too_new
from store.migrations import MIGRATIONS

# A row comes after the one that it refers to. The registry is left out, so that every session is read again.
_TABLES = (
    *("meta", "uses", "evidence", "skills", "skill_folders", "versions", "forms", "edits"),
    *("outbox", "announced", "inbox", "reported_turns", "evaluations", "judge_answers"),
    *("alerts", "unexamined", "muted", "installed", "checkups", "forgotten"),
)
_WITHOUT_ROWID = ("meta", "forms", "edits", "announced", "unexamined", "muted", "forgotten")
_MOST_MISSES = 20_000  # Unreadable rows in a run, after which the rest of a table is given up.
_ENDINGS = ("-journal", "")
_UNREADABLE = (sqlite3.Error, UnicodeDecodeError)


class Salvage(Struct):
    """Results that were lost and began by `told_until` count as announced. `last_news` is an outbox row."""

    kept_as: Path
    uses: int
    last_news: int
    told_until: float


def replace_database(fresh: Store, folder: Path) -> Salvage:
    """`fresh` is an empty store on the same disk. The old file is never written, and moves last."""
    path, copy = folder / FILE_NAME, fresh.folder / "old.db"
    for ending in _ENDINGS:
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
    with closing(sqlite3.connect(copy)) as old, fresh.transaction():
        version = 0
        with suppress(*_UNREADABLE):
            old.execute("PRAGMA writable_schema = ON")  # Lets a file that was cut short be read.
            version = old.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise too_new(path, version)
        damaged = {table for table in _TABLES if not _carry(old, fresh, table) or not version}
        fresh.run("DELETE FROM meta WHERE key = 'rubric'")
        told_until = fresh.get("last_tick") or (time.time() if "meta" in damaged else 0)
        if "meta" in damaged:
            fresh.set("summarised", True)
    salvage = Salvage(
        kept_as=_dated_name(folder),
        uses=fresh.value("SELECT count(*) FROM uses"),
        last_news=fresh.value("SELECT coalesce(max(id), 0) FROM outbox"),
        told_until=told_until if "uses" in damaged else 0,
    )
    fresh.connection.close()
    for ending in _ENDINGS:
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{salvage.kept_as}{ending}")
    fresh.path.replace(path)
    return salvage


def _dated_name(folder: Path) -> Path:
    stem = time.strftime("skillgauge-%Y%m%d-%H%M%S")
    names = (folder / f"{stem}{f'-{number}' if number else ''}.db" for number in count())
    return next(name for name in names if not name.exists())


def _carry(old: sqlite3.Connection, fresh: Store, table: str) -> bool:
    """False where some of the table was lost."""
    whole = True
    for row in _rows(old, table):
        try:
            if row is None:
                whole = False
                continue
            if table == "uses":
                msgspec.convert(row, Use, strict=False)
            elif table == "evidence":
                msgspec.json.decode(row["json"], type=Evidence)
            names = ", ".join(f'"{name}"' for name in row)
            fresh.run(f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})", *row.values())
        except (sqlite3.IntegrityError, msgspec.MsgspecError, TypeError):
            whole = False
    return whole


def _root_is_gone(old: sqlite3.Connection, table: str) -> bool:
    """Then no row of the table can be reached, and seeking each would take seconds."""
    with suppress(*_UNREADABLE, TypeError, OSError):
        (root,) = old.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        with open(old.execute("PRAGMA database_list").fetchone()[2], "rb") as file:
            file.seek((root - 1) * old.execute("PRAGMA page_size").fetchone()[0])
            return file.read(1) not in (b"\x05", b"\x0d")  # The two kinds of a table's page.
    return False


def _rows(old: sqlite3.Connection, table: str) -> Iterator[dict[str, Any] | None]:
    """None stands for what can't be read. Rows are sought one by one, to get past a bad page."""
    try:
        cursor = old.execute(f"SELECT * FROM {table} LIMIT {-1 if table in _WITHOUT_ROWID else 0}")
        names = [column[0] for column in cursor.description]
        yield from (dict(zip(names, row, strict=True)) for row in cursor)
    except _UNREADABLE:
        yield None
        return
    at = misses = 0
    query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    while table not in _WITHOUT_ROWID and misses < _MOST_MISSES:
        try:
            row = old.execute(query, (at,)).fetchone()
        except _UNREADABLE:
            at, misses = at + 1, misses + 1
            yield None
            if misses == 1 and _root_is_gone(old, table):
                return
            continue
        if row is None:
            return
        at, misses = max(at, row[0]) + 1, 0
        yield dict(zip(names, row[1:], strict=True))
