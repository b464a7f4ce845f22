"""Sums over time and pages of uses, for the dashboard."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillgauge.results import Finding, Use
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.skills.catalog import SkillFile
from store.database import Store
from store.uses import select_uses

_OWN = "FILTER (WHERE outcome IS NOT 'failed' OR blame IS NOT 'environment')"
_SUCCEEDED = "FILTER (WHERE outcome IN ('verified', 'unverified'))"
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


class Sums(NamedTuple):
    """Scored uses, kept as sums so that they add up. The rates are those of `store.health`."""

    uses: int = 0
    succeeded: int = 0
    failed: int = 0
    points: float = 0
    graded: int = 0
    usd: float | None = None
    priced: int = 0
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


def sums(store: Store, skill: str, spans: Iterable[Selection]) -> list[Sums]:
    """A range of the covering index for each span, which spares the sort that a GROUP BY would need."""
    figures = f"""count(*), count(*) {_SUCCEEDED}, count(*) FILTER (WHERE outcome = 'failed'),
        total(overall_score) {_OWN}, count(overall_score) {_OWN}, sum(cost_usd), count(cost_usd),
        count(cost_usd) {_SUCCEEDED}, total(total_tokens), count(total_tokens)"""
    return [Sums._make(_over(store, figures, skill, span)) for span in spans]


def dimension_means(store: Store, skill: str, spans: Iterable[Selection]) -> dict[str, list[float | None]]:
    names = ("effectiveness", "efficiency", "cost")
    rows = [_over(store, ", ".join(f"avg({name}) {_OWN}" for name in names), skill, span) for span in spans]
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def _over(store: Store, figures: str, skill: str, span: Selection) -> list[float | None]:
    where, *values = Narrowing(skill, within=span).condition()
    return list(store.rows(f"SELECT {figures} FROM uses WHERE skipped IS NULL AND {where}", *values)[0])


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


def occurrences(store: Store, finding: Finding) -> list[float]:
    """When it showed, in order. Empty where the stored rows are not exactly those that it counts."""
    if finding.kind in ("idle_job", "outage"):
        rows = store.rows(
            """SELECT started_at FROM runs WHERE started_at BETWEEN ? AND ? AND outcome = ?
            AND (?4 IS NULL OR job = ?4) ORDER BY 1""",
            *(
                finding.first_at,
                finding.last_at,
                "idle" if finding.kind == "idle_job" else "died",
                finding.job,
            ),
        )
    else:
        rows = store.rows(
            f"SELECT started_at FROM uses WHERE {_LISTED} ORDER BY 1", json.dumps(finding.seen_in)
        )
    return [at for (at,) in rows] if len(rows) == finding.uses else []


def installed_skills(store: Store) -> dict[str, SkillFile]:
    """By key, as the last scan saw them on disk, without their texts."""
    query = """SELECT coalesce(skill, name), name, folder
        FROM installed LEFT JOIN skill_folders USING (name, folder) WHERE name IS NOT NULL"""
    return {key: SkillFile(name, Path(folder), "") for key, name, folder in store.rows(query)}


def is_known(store: Store, skill: str) -> bool:
    query = """SELECT 1 FROM uses WHERE skill = ?1 UNION ALL SELECT 1 FROM installed WHERE name = ?1
        UNION ALL SELECT 1 FROM alerts WHERE skill = ?1 LIMIT 1"""
    return bool(store.value(query, skill))


def has_history(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM uses UNION ALL SELECT 1 FROM spend_days LIMIT 1"))
