"""Pages of uses and the other look-ups of the dashboard."""

import json
from typing import NamedTuple

from skillgauge.results import Use
from skillgauge.selection import EVERYTHING, Selection
from store.database import Store
from store.uses import select_uses

_LISTED = "id IN (SELECT value FROM json_each(?))"
USE_ORDERS = {
    "when": "started_at",
    "name": "skill COLLATE NOCASE",
    "outcome": "iif(skipped IS NULL, outcome, NULL)",
    "fault": "iif(coalesce(marked, judged) IS 'right', NULL, blame)",
    "score": "overall_score",
    "duration": "duration_ms",
    "tokens": "total_tokens",
    "cost": "cost_usd",
}


class Narrowing(NamedTuple):
    """Which uses a list shows. `outcome` is also `skipped`, `corrected`, or `worked` for all but idle."""

    skill: str | None = None
    outcome: str | None = None
    within: Selection = EVERYTHING

    def condition(self) -> tuple[str, *tuple[object, ...]]:
        where, *values = self.within.condition()
        if self.skill:
            where, values = f"{where} AND skill = ?", [*values, self.skill]
        if self.outcome == "skipped":
            where += " AND skipped IS NOT NULL"
        elif self.outcome == "worked":
            where += " AND skipped IS NULL AND outcome IS NOT 'idle'"
        elif self.outcome == "corrected":
            where += " AND corrected"
        elif self.outcome:
            where, values = f"{where} AND skipped IS NULL AND outcome = ?", [*values, self.outcome]
        return (where, *values)


def extent(store: Store, skill: str, within: Selection = EVERYTHING) -> tuple[float, float] | None:
    """When the first and the last scored use began."""
    where, *values = Narrowing(skill, within=within).condition()
    query = f"SELECT started_at FROM uses WHERE skipped IS NULL AND {where} ORDER BY started_at"
    first, last = (store.value(f"{query} {order} LIMIT 1", *values) for order in ("ASC", "DESC"))
    return None if first is None else (first, last)


def count_uses(store: Store, narrowing: Narrowing) -> int:
    where, *values = narrowing.condition()
    return int(store.value(f"SELECT count(*) FROM uses WHERE {where}", *values))


def page_of_uses(
    store: Store,
    narrowing: Narrowing,
    limit: int,
    offset: int = 0,
    order: str = "when",
    *,
    rising: bool = False,
) -> list[Use]:
    """By one of `USE_ORDERS`, with what is unknown last. Only ids are sorted, since whole rows are wide."""
    where, *values = narrowing.condition()
    by = f"{USE_ORDERS[order]} {'ASC' if rising else 'DESC'}"
    by += "" if order == "when" else " NULLS LAST, started_at DESC, id"
    rows = store.rows(
        f"SELECT id FROM uses WHERE {where} ORDER BY {by} LIMIT ? OFFSET ?", *values, limit, offset
    )
    found = uses_by_id(store, [use_id for (use_id,) in rows])
    return [found[use_id] for (use_id,) in rows if use_id in found]


def uses_by_id(store: Store, ids: list[str]) -> dict[str, Use]:
    return {use.id: use for use in select_uses(store, _LISTED, json.dumps(ids))}


def latest_outcomes(store: Store, skill: str, within: Selection, limit: int) -> list[str | None]:
    """Oldest first."""
    where, *values = Narrowing(skill, within=within).condition()
    query = f"SELECT outcome FROM uses WHERE skipped IS NULL AND {where} ORDER BY started_at DESC LIMIT ?"
    return [outcome for (outcome,) in reversed(store.rows(query, *values, limit))]


def is_known(store: Store, skill: str) -> bool:
    query = """SELECT 1 FROM uses WHERE skill = ?1 UNION ALL SELECT 1 FROM installed WHERE name = ?1
        UNION ALL SELECT 1 FROM alerts WHERE skill = ?1 LIMIT 1"""
    return bool(store.value(query, skill))


def has_history(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM uses UNION ALL SELECT 1 FROM spend_days LIMIT 1"))
