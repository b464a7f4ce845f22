"""Sums over time and pages of uses, for the dashboard."""

from collections.abc import Iterable
from typing import NamedTuple

from skillgauge.results import Use
from store.database import Store
from store.uses import select_uses

_OWN = "FILTER (WHERE outcome IS NOT 'failed' OR blame IS NOT 'environment')"
_SUCCEEDED = "FILTER (WHERE outcome IN ('verified', 'unverified'))"


class Sums(NamedTuple):
    """Scored uses, kept as sums so that they add up. The rates are those of `store.health`."""

    uses: int = 0
    succeeded: int = 0
    failed: int = 0
    points: float = 0
    graded: int = 0
    usd: float | None = None
    priced_successes: int = 0
    tokens: float = 0
    counted: int = 0

    @classmethod
    def of(cls, parts: Iterable["Sums"]) -> "Sums":
        columns = ([value for value in column if value is not None] for column in zip(*parts, strict=True))
        return cls._make([sum(known) if known else None for known in columns] or cls())

    @property
    def score(self) -> float | None:
        return self.points / self.graded if self.graded else None

    @property
    def success_rate(self) -> float | None:
        return self.succeeded / (self.succeeded + self.failed) if self.succeeded + self.failed else None

    @property
    def cpsr(self) -> float | None:
        return self.usd / self.priced_successes if self.usd is not None and self.priced_successes else None

    @property
    def mean_tokens(self) -> float | None:
        return self.tokens / self.counted if self.counted else None


def extent(store: Store, skill: str | None = None) -> tuple[float, float] | None:
    """When the first and the last scored use began."""
    where, values = ("AND skill = ?", [skill]) if skill else ("", [])
    query = f"SELECT started_at FROM uses WHERE skipped IS NULL {where} ORDER BY started_at"
    first, last = (store.value(f"{query} {order} LIMIT 1", *values) for order in ("ASC", "DESC"))
    return None if first is None else (first, last)


def sums(store: Store, skill: str, spans: Iterable[tuple[float, float]]) -> list[Sums]:
    """A range of the covering index for each span, which spares the sort that a GROUP BY would need."""
    query = f"""SELECT count(*), count(*) {_SUCCEEDED}, count(*) FILTER (WHERE outcome = 'failed'),
        total(overall_score) {_OWN}, count(overall_score) {_OWN}, sum(cost_usd), count(cost_usd) {_SUCCEEDED},
        total(total_tokens), count(total_tokens)
        FROM uses WHERE skill = ? AND started_at >= ? AND started_at < ? AND skipped IS NULL"""
    return [Sums._make(store.rows(query, skill, *span)[0]) for span in spans]


def dimension_means(
    store: Store, skill: str, spans: Iterable[tuple[float, float]]
) -> dict[str, list[float | None]]:
    names = ("effectiveness", "efficiency", "cost")
    query = f"""SELECT {", ".join(f"avg({name}) {_OWN}" for name in names)}
        FROM uses WHERE skill = ? AND started_at >= ? AND started_at < ? AND skipped IS NULL"""
    rows = [store.rows(query, skill, *span)[0] for span in spans]
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def page_of_uses(
    store: Store, skill: str | None, outcome: str | None, limit: int, offset: int = 0
) -> list[Use]:
    """Newest first. The outcome `skipped` stands for the uses that were not scored."""
    where, values = ("skill = ?", [skill]) if skill else ("1", [])
    if outcome == "skipped":
        where += " AND skipped IS NOT NULL"
    elif outcome:
        where, values = f"{where} AND skipped IS NULL AND outcome = ?", [*values, outcome]
    return select_uses(store, f"{where} ORDER BY started_at DESC LIMIT ? OFFSET ?", *values, limit, offset)


def is_known(store: Store, skill: str) -> bool:
    return bool(store.value("SELECT 1 FROM uses WHERE skill = ? LIMIT 1", skill))
