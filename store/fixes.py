"""The uses and runs before and after a change."""

import json
from collections.abc import Iterator, Sequence

from skillgauge.results import Run, Use
from store.database import Store
from store.uses import select_uses


def count_uses_after(store: Store, skill: str, at: float) -> int:
    query = "SELECT count(*) FROM uses WHERE skill = ? AND started_at > ? AND skipped IS NULL"
    return int(store.value(query, skill, at))


def settled_uses(store: Store, skill: str, since: float, limit: int) -> list[Use]:
    """This machine's, oldest first."""
    where = "skill = ? AND started_at >= ? AND skipped IS NULL AND origin IS NULL AND settled"
    return select_uses(store, f"{where} ORDER BY started_at LIMIT ?", skill, since, limit)


def latest_runs(store: Store, job: str) -> list[Run]:
    """Those that got an answer."""
    return _runs(store, "job = ? AND outcome != 'died' ORDER BY started_at DESC LIMIT 20", job)


def runs_with_loads(
    store: Store, job: str, skill: str, since: float, limit: int
) -> Iterator[tuple[Run, bool]]:
    carried = """SELECT 1 FROM uses WHERE conversation = ? AND skill = ?
        AND (loaded_by = 'cron' OR skipped = 'not_found')"""
    for run in _runs(store, "job = ? AND started_at >= ? ORDER BY started_at LIMIT ?", job, since, limit):
        yield run, bool(store.value(carried, run.conversation, skill))


def _runs(store: Store, where: str, *values: object) -> list[Run]:
    query = (
        f"SELECT conversation, agent, started_at, job, outcome, calls, tokens, usd FROM runs WHERE {where}"
    )
    return [Run(*row) for row in store.rows(query, *values)]


def name_of(store: Store, key: str) -> str:
    return store.value("SELECT name FROM skills WHERE key = ?", key) or key


def uses_with_ids(store: Store, ids: Sequence[str]) -> list[Use]:
    return select_uses(store, "id IN (SELECT value FROM json_each(?))", json.dumps(ids))
