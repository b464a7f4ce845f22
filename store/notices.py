"""How often each finding and verdict has been told, and how its delivery has gone."""

import json
from collections.abc import Sequence

from store.database import Store


def all_told(store: Store) -> dict[str, int]:
    return dict(store.rows("SELECT id, told FROM notices"))


def times_told(store: Store, key: str) -> int:
    return store.value("SELECT told FROM notices WHERE id = ?", key) or 0


def put_told(store: Store, told: dict[str, int]) -> None:
    store.run_many("INSERT OR REPLACE INTO notices (id, told) VALUES (?, ?)", told.items())


def delivery(store: Store, key: str) -> tuple[list[str], int, float | None]:
    """Digests of the URLs that have it, the attempts so far, and the time of the last."""
    rows = store.rows("SELECT sent_to, attempts, tried_at FROM notices WHERE id = ?", key)
    if not rows:
        return [], 0, None
    [(sent_to, attempts, tried_at)] = rows
    return json.loads(sent_to), attempts, tried_at


def put_attempt(store: Store, key: str, told: int, sent_to: list[str], attempts: int, now: float) -> None:
    values = (key, told, json.dumps(sent_to), attempts, now)
    store.run("INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?, ?)", *values)


def count_unsettled(store: Store, use_ids: Sequence[str]) -> int:
    query = "SELECT count(*) FROM uses WHERE NOT settled AND id IN (SELECT value FROM json_each(?))"
    return int(store.value(query, json.dumps(use_ids)))
