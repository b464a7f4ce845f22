"""Replaces our database with a new one that holds whatever of the old can still be read."""

import json
import mmap
import re
import shutil
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from skillgauge.results import Evidence, Use
from store.database import FILE_NAME, Store, check_format
from store.ledgers import FORGOTTEN, read_ledger
from store.mending import mend_first_page
from store.migrations import NEWEST, OLDEST, create
from store.readings import FIDELITY, last_reading

# A row comes after the one that it refers to. The registry is left out, so that every session is read again.
_TABLES = (
    *("meta", "uses", "evidence", "skills", "skill_folders", "versions", "forms", "edits"),
    *("outbox", "announced", "inbox", "reported_turns", "evaluations", "judge_answers"),
    *("alerts", "unexamined", "muted", "installed", "checkups", "forgotten"),
    *("runs", "findings", "dismissed", "notices"),
    "spend",
    "opinions",
)
_WITHOUT_ROWID = ("meta", "forms", "edits", "announced", "unexamined", "muted", "forgotten")
_MOST_MISSES = 20_000  # Unreadable rows in a run, after which the rest of a table is given up.
_ENDINGS = ("-journal", "")
_UNREADABLE = (sqlite3.Error, UnicodeDecodeError)
_SET_ASIDE = re.compile(r"skillgauge-\d{8}-\d{6}(-\d+)?\.db(-journal)?")
_MOST_SOUGHT = 500  # Each id takes a pass over the file. Of more than these, it is taken to hold one.


class Salvage(Struct):
    """`damaged` are the tables of which some was unreadable.

    `named` are the ids of the uses that the evidence names, and `waiting` of those whose news was unsent.
    """

    kept_as: Path
    header_lost: bool
    damaged: set[str]
    named: set[str]
    waiting: set[str]
    uses: int = 0
    last_news: int = 0  # A row of the outbox.


def replace_database(folder: Path, scratch: Path) -> Salvage:
    """`scratch` is an empty folder on the same disk. The old file is never written, and moves last."""
    path, copy = folder / FILE_NAME, scratch / "old.db"
    for ending in _ENDINGS:
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
    version = _format_of(copy)
    check_format(path, version)
    if not version:
        mend_first_page(copy)
    damaged, named, waiting = _carry_all(copy, scratch / FILE_NAME, version)
    salvage = Salvage(_dated_name(folder), not version, damaged, named, waiting)
    if read_ledger(folder, FORGOTTEN) is not None:
        damaged.discard("forgotten")
    with Store(scratch) as fresh, fresh.transaction():
        _fill_in(fresh, damaged)
        salvage.uses = fresh.value("SELECT count(*) FROM uses")
        salvage.last_news = fresh.value("SELECT coalesce(max(id), 0) FROM outbox")
    for ending in _ENDINGS:
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{salvage.kept_as}{ending}")
    fresh.path.replace(path)
    return salvage


def _carry_all(copy: Path, fresh: Path, version: int) -> tuple[set[str], set[str], set[str]]:
    """Makes a database of the rows that can be read. Gives a `Salvage`'s `damaged`, `named` and `waiting`."""
    fresh.touch(mode=0o600)
    with closing(_open(copy)) as old, closing(sqlite3.connect(fresh)) as new:
        # In the old format, so that the rows go through the same migrations as those of a sound file.
        create(new, version or _oldest_format_for(old))
        new.execute("PRAGMA foreign_keys = ON")
        tables = {table for table, _ in _columns(new)}
        damaged = set()
        with new:
            for table in _TABLES:
                if table in tables and not _carry(old, new, table):
                    damaged.add(table)
        if "uses" not in damaged:
            return damaged, set(), set()
        return damaged, _use_ids(old, "evidence"), _use_ids(old, "outbox")


def lost_results(store: Store, salvage: Salvage) -> int | None:
    """Call it once the history is read again. None where their number can't be known."""
    if {"uses", "evidence"} <= salvage.damaged:
        return None
    query = "SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT id FROM uses)"
    return int(store.value(query, json.dumps([*salvage.named])))


def remove_set_aside(folder: Path, ids: Collection[str]) -> list[Path]:
    """Deletes the old files that mention any of these: rows can't be taken out of a damaged one."""
    removed = []
    for file in sorted(folder.iterdir()):
        if _SET_ASIDE.fullmatch(file.name) and file.stat().st_size:
            with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                mentions = len(ids) > _MOST_SOUGHT or any(data.find(one.encode()) >= 0 for one in ids)
            if mentions:
                file.unlink()
                removed.append(file)
    return removed


def _open(copy: Path) -> sqlite3.Connection:
    old = sqlite3.connect(copy)
    with suppress(*_UNREADABLE):
        old.execute("PRAGMA writable_schema = ON")  # Lets a file that was cut short be read.
    return old


def _format_of(copy: Path) -> int:
    """0 where the header or the way to the schema is damaged."""
    with closing(_open(copy)) as old, suppress(*_UNREADABLE):
        if old.execute("SELECT * FROM sqlite_master").fetchall():
            return max(int(old.execute("PRAGMA user_version").fetchone()[0]), 0)
    return 0


def _oldest_format_for(old: sqlite3.Connection) -> int:
    """The first that has a place for every column."""
    for version in range(OLDEST, NEWEST):
        with closing(sqlite3.connect(":memory:")) as trial:
            create(trial, version)
            if _columns(old) <= _columns(trial):
                return version
    return NEWEST


def _columns(db: sqlite3.Connection) -> set[tuple[str, str]]:
    with suppress(*_UNREADABLE):
        return {(table, row[1]) for table in _TABLES for row in db.execute(f"PRAGMA table_info({table})")}
    return set()


def _use_ids(old: sqlite3.Connection, table: str) -> set[str]:
    return {row["use_id"] for row in _rows(old, table) if row and isinstance(row["use_id"], str)}


def _fill_in(fresh: Store, damaged: set[str]) -> None:
    """Works out from the results what was lost of the tables about them."""
    fresh.run("DELETE FROM meta WHERE key = 'rubric' OR key LIKE 'examined:%'")
    if "meta" in damaged and not fresh.get("pruned_before"):
        query = """SELECT max(started_at) + 0.001 FROM uses JOIN evidence ON use_id = id
            WHERE json_extract(json, '$.pruned')"""
        fresh.set("pruned_before", fresh.value(query))
    if "forms" in damaged:
        _fill_in_forms(fresh)


def _fill_in_forms(fresh: Store) -> None:
    """Each gets the least weight of its kind, so that any reading of that kind may replace it."""
    query = "SELECT DISTINCT agent, conversation, session_id, home FROM uses WHERE origin IS NULL"
    for agent, conversation, session_id, home in fresh.rows(query):
        reading = last_reading(fresh, agent, conversation)
        members, weight = {conversation, session_id}, 1
        if reading:
            members.update(reading.seen, reading.lost)
            weight += reading.fidelity * FIDELITY
        rows = [(agent, member, conversation, home, weight) for member in members]
        fresh.run_many("INSERT OR IGNORE INTO forms VALUES (?, ?, ?, ?, ?)", rows)


def _dated_name(folder: Path) -> Path:
    stem = time.strftime("skillgauge-%Y%m%d-%H%M%S")
    path, numbers = folder / f"{stem}.db", count(1)
    while path.exists():
        path = folder / f"{stem}-{next(numbers)}.db"
    return path


def _carry(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """False where some of the table was lost."""
    whole = True
    for row in _rows(old, table):
        if row is None:
            whole = False
            continue
        try:
            if table == "uses":
                msgspec.convert(row, Use, strict=False)
            elif table == "evidence":
                msgspec.json.decode(row["json"], type=Evidence)
            names = ", ".join(f'"{name}"' for name in row)
            insert = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})"
            whole &= bool(new.execute(insert, [*row.values()]).rowcount)
        except sqlite3.IntegrityError:
            continue  # It refers to a use that was lost, which is that table's damage.
        except (msgspec.MsgspecError, TypeError):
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


def _from_the_end(old: sqlite3.Connection, table: str) -> Iterator[dict[str, Any]]:
    """The rows after a bad page, in a table that is kept in the order of its key."""
    with suppress(*_UNREADABLE):
        columns = old.execute(f"PRAGMA table_info({table})").fetchall()
        key = [name for _, name in sorted((column[5], column[1]) for column in columns if column[5])]
        for row in old.execute(f"SELECT * FROM {table} ORDER BY {' DESC, '.join(key)} DESC"):
            yield {column[1]: value for column, value in zip(columns, row, strict=True)}


def _rows(old: sqlite3.Connection, table: str) -> Iterator[dict[str, Any] | None]:
    """None stands for what can't be read."""
    return _rows_by_key(old, table) if table in _WITHOUT_ROWID else _rows_by_rowid(old, table)


def _rows_by_key(old: sqlite3.Connection, table: str) -> Iterator[dict[str, Any] | None]:
    """From the start up to a bad page, and then from the end back to one."""
    try:
        cursor = old.execute(f"SELECT * FROM {table}")
        names = [column[0] for column in cursor.description]
        yield from (dict(zip(names, row, strict=True)) for row in cursor)
    except _UNREADABLE:
        yield None
        yield from _from_the_end(old, table)


def _rows_by_rowid(old: sqlite3.Connection, table: str) -> Iterator[dict[str, Any] | None]:
    """They are sought one by one, to get past a bad page."""
    try:
        names = [column[0] for column in old.execute(f"SELECT * FROM {table} LIMIT 0").description]
    except _UNREADABLE:
        yield None
        return
    at = misses = 0
    query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    while misses < _MOST_MISSES:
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
