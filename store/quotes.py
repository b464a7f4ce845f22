"""The JSON records that may quote a use. Each is read with its row's id, by which it is rewritten."""

from typing import Literal

import msgspec

from store.database import Store

Table = Literal["alerts", "checkups", "evaluations"]


def evaluations(store: Store) -> list[tuple[int, float, str]]:
    return store.rows("SELECT rowid, at, json FROM evaluations")


def older(store: Store, table: Table, before: float) -> list[tuple[int, str]]:
    return store.rows(f"SELECT rowid, json FROM {table} WHERE at < ?", before)


def rewrite(store: Store, table: Table, row: int, record: object) -> None:
    encoded = msgspec.json.encode(record).decode()
    store.run(f"UPDATE {table} SET json = ?1 WHERE rowid = ?2 AND json != ?1", encoded, row)
