"""Sums over scored uses, from which `skillgauge.trends.figures` works out what they mean."""

from collections.abc import Sequence

from skillgauge.selection import EVERYTHING, Selection
from skillgauge.tallies import Group, Total
from store.database import Store

# An index covers these, so that summing them reads no row of the table.
INDEXED = ("overall_score", "cost_usd", "total_tokens", "deviated")


def groups_by_skill(
    store: Store, within: Selection = EVERYTHING, only: str | None = None, columns: Sequence[str] = INDEXED
) -> dict[str, list[Group]]:
    """In the order of their keys."""
    where, *values = within.condition()
    if only:
        where, values = f"{where} AND skill = ?", [*values, only]
    sums = ", ".join(f"total({name}), count({name})" for name in columns)
    query = f"""SELECT skill, outcome, blame, count(*), max(started_at), {sums} FROM uses
        WHERE skipped IS NULL AND {where} GROUP BY skill, outcome, blame ORDER BY skill"""
    found: dict[str, list[Group]] = {}
    for key, outcome, blame, uses, last_at, *figures in store.rows(query, *values):
        totals = dict(zip(columns, map(Total, figures[::2], figures[1::2]), strict=True))
        found.setdefault(key, []).append(Group(outcome, blame, uses, last_at, totals))
    return found


def unscored_loads(store: Store, within: Selection) -> list[tuple[str, int, bool]]:
    """Each skill, its loads that were not scored, and whether all were taken back. Misses are no loads."""
    where, *values = within.condition()
    query = f"""SELECT skill, count(*), min(skipped = 'superseded') FROM uses
        WHERE skipped != 'not_found' AND {where} GROUP BY skill"""
    return store.rows(query, *values)
