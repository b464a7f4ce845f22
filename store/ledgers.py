"""Two lists of ids beside the database, which outlive it: what was forgotten, and what was told."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from store.database import Store

FORGOTTEN, TOLD = "forgotten.txt", "told.txt"
# A use that turns out later to have failed is news a second time.
TOLD_AS = "uses.id || CASE outcome WHEN 'failed' THEN ' failed' ELSE '' END"


def read_ledger(folder: Path, name: str) -> set[str] | None:
    """None where there is none."""
    try:
        return set(filter(_is_an_id, (folder / name).read_text("utf-8", errors="replace").split("\n")))
    except FileNotFoundError:
        return None


def _is_an_id(line: str) -> bool:
    return bool(line) and line.isprintable()


def add_to_ledger(folder: Path, name: str, ids: Iterable[str]) -> None:
    """It starts on a new line, since a crash may have left half of one."""
    with open(
        folder / name, "a", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)
    ) as file:
        file.writelines(f"\n{one}" for one in ids)


def copy_forgotten(store: Store) -> set[str]:
    """Brings the ledger up to date, and returns the ids that only it has."""
    listed = read_ledger(store.folder, FORGOTTEN)
    stored = {one for (one,) in store.rows("SELECT session_id FROM forgotten") if _is_an_id(one)}
    known = listed or set()
    if listed is None or stored - known:
        with suppress(OSError):  # The database has them, and the next sweep tries again.
            add_to_ledger(store.folder, FORGOTTEN, sorted(stored - known))
    return known - stored


def names_of_news(store: Store, rows: Iterable[int]) -> list[str]:
    """How the ledger names these rows of the outbox."""
    query = f"SELECT {TOLD_AS} FROM outbox JOIN uses ON uses.id = use_id WHERE outbox.id = ?"
    return [name for row in rows for (name,) in store.rows(query, row)]


def note_told(store: Store, names: Iterable[str]) -> None:
    """Call it once they are marked as sent. A new ledger starts with all that is not waiting."""
    if not (store.folder / TOLD).exists():
        query = f"""SELECT {TOLD_AS} FROM uses WHERE settled AND id NOT IN (SELECT use_id FROM outbox)
            UNION ALL SELECT id FROM alerts WHERE sent"""
        names = [name for (name,) in store.rows(query)]
    with suppress(OSError):  # At worst, a `rebuild` tells them again.
        add_to_ledger(store.folder, TOLD, names)
