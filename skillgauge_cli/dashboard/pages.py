"""What each page shows. A function fills the template of its name."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from daemon import control
from skillgauge.errors import SkillgaugeError
from skillgauge.evaluation.steps import tally_steps
from skillgauge.reports import labels
from skillgauge.reports.record import record
from skillgauge.results import Use
from skillgauge.scoring.grading import WEIGHTS
from skillgauge.trends.alert import Alert
from skillgauge.trends.figures import Point
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App
from skillgauge_cli.dashboard.charts import DAY, Axis, Plotter
from skillgauge_cli.lookup import installed
from store import dashboard, registry
from store.alerts import muted, present_alerts
from store.dashboard import Sums
from store.database import Store
from store.history import version_history
from store.portfolio import portfolio
from store.uses import evidence_of, get_use

Context = dict[str, Any]
PERIODS = (7, 30, 90)
OUTCOMES = ("failed", "verified", "unverified", "interrupted", "idle", "unknown", "skipped")
_PAGE, _VERSIONS, _MAPPED = 50, 10, 40


class NotFoundError(SkillgaugeError):
    """The address names a skill, version or use that isn't there."""


class Visit(NamedTuple):
    app: App
    store: Store
    lang: Lang
    asked: Mapping[str, str]

    @property
    def days(self) -> int | None:
        return next((days for days in PERIODS if str(days) == self.asked.get("days")), None)

    @property
    def number(self) -> int:
        """Of the page, in a list."""
        typed = self.asked.get("page", "1")
        if not re.fullmatch(r"[1-9][0-9]{0,8}", typed):
            raise SkillgaugeError(tr(self.lang, "The page must be a number, from 1."))
        return int(typed)

    def axis(self, skill: str | None = None, most: int = 30) -> Axis:
        now = time.time()
        known = None if self.days else dashboard.extent(self.store, skill)
        return Axis.over(*known or (now - (self.days or 1) * DAY, now), most)


def overview(visit: Visit) -> Context:
    store, axis = visit.store, visit.axis()
    skills = portfolio(store, installed(visit.app, store))
    used = [(health, verdict) for health, verdict in skills if health.uses]
    trends = {health.key: dashboard.sums(store, health.key, axis.spans) for health, _ in used}
    sums = [Sums.of(trend[at] for trend in trends.values()) for at in range(axis.size)]
    orders = {
        "name": lambda row: row[0].key.lower(),
        "uses": lambda row: -row[0].uses,
        "failed": lambda row: -row[0].failed / row[0].uses,
        "score": lambda row: (row[0].overall_score is None, row[0].overall_score),
        "cpsr": lambda row: -(row[0].cpsr or 0),
        "verdict": lambda row: ("fix", "retire", "keep", None).index(row[1].verdict),
    }
    order = asked if (asked := visit.asked.get("sort", "")) in orders else "verdict"
    return _trends(visit, axis, sums, {}) | {
        "used": sorted(used, key=orders[order]),
        "unused": [(health, verdict) for health, verdict in skills if not health.uses],
        "order": order,
        "trends": trends,
        "alerts": _changes(store),
        "muted": muted(store),
    }


def skill(visit: Visit) -> Context:
    store, key = visit.store, visit.asked.get("name", "")
    if not dashboard.is_known(store, key):
        raise NotFoundError(tr(visit.lang, "No use of {skill} has been seen.", skill=repr(key)))
    entries = list(enumerate(version_history(store, key), start=1))
    wanted = visit.asked.get("version")
    fits = [pair for pair in entries if wanted in (None, pair[1].version.id)]
    if wanted and not fits:
        raise NotFoundError(tr(visit.lang, "No such version of this skill has run."))
    mapped = max(fits, key=lambda pair: pair[1].version.points[-1].started_at, default=None)
    axis = visit.axis(key, most=min(max(sum(entry.figures.uses for _, entry in entries) // 4, 10), 30))
    marks = [(entry.version.points[0].started_at, f"#{number}") for number, entry in entries[1:]]
    sums, dimensions = (
        dashboard.sums(store, key, axis.spans),
        dashboard.dimension_means(store, key, axis.spans),
    )
    return (
        _trends(visit, axis, sums, dimensions, marks)
        | _paged(visit, entries[::-1][(visit.number - 1) * _VERSIONS :], _VERSIONS)
        | {
            "key": key,
            "muted": muted(store),
            "alerts": _changes(store, key),
            "versions": len(entries),
            "mapped": mapped,
            "steps": _step_map(store, mapped[1].version.points[-_MAPPED:]) if mapped else None,
            "latest": dashboard.page_of_uses(store, key, None, 8),
        }
    )


def uses(visit: Visit) -> Context:
    key = visit.asked.get("skill") or None
    outcome = asked if (asked := visit.asked.get("outcome")) in OUTCOMES else None
    found = dashboard.page_of_uses(visit.store, key, outcome, _PAGE + 1, (visit.number - 1) * _PAGE)
    return _paged(visit, found, _PAGE) | {"key": key, "outcome": outcome, "outcomes": OUTCOMES}


def use(visit: Visit) -> Context:
    found = find_use(visit.store, visit.asked["id"])
    evidence = evidence_of(visit.store, found.id)
    total, elapsed, timeline = sum(moment.seconds or 0 for moment in evidence.timeline), 0.0, []
    for moment in evidence.timeline:
        share = 100 * moment.seconds / total if total and moment.seconds is not None else None
        timeline.append((moment, elapsed, share))
        elapsed += share or 0
    said = record(found, evidence, None, visit.lang)
    return {"use": found, "evidence": evidence, "record": said, "timeline": timeline, "weights": WEIGHTS}


def alerts(visit: Visit) -> Context:
    found = _changes(visit.store, visit.asked.get("skill") or None)
    return _paged(visit, found[(visit.number - 1) * _PAGE :], _PAGE) | {"muted": muted(visit.store)}


def queue(visit: Visit) -> Context:
    store = visit.store
    return {
        "queue": registry.queue_health(store, time.time()),
        "running": control.is_running(visit.app.folder),
        "homes": {home: registry.source_problems(store, home) for home in registry.known_sources(store)},
    }


def find_use(store: Store, typed: str) -> Use:
    try:
        return get_use(store, typed)
    except SkillgaugeError as error:
        raise NotFoundError(str(error)) from None


def _changes(store: Store, key: str | None = None) -> list[Alert]:
    return present_alerts(store, key)


def _paged(visit: Visit, onwards: Sequence[object], size: int) -> Context:
    return {"rows": onwards[:size], "number": visit.number, "more": len(onwards) > size}


def _trends(
    visit: Visit,
    axis: Axis,
    sums: Sequence[Sums],
    dimensions: Mapping[str, Sequence[float | None]],
    marks: Iterable[tuple[float, str]] = (),
) -> Context:
    """Where no use has a price, cost is drawn in tokens."""
    plotter, total = Plotter(axis, visit.lang, marks), Sums.of(sums)
    priced = total.cpsr is not None
    costs = [span.cpsr if priced else span.mean_tokens for span in sums]
    return {
        "days": visit.days,
        "periods": PERIODS,
        "total": total,
        "scores": plotter.scores(sums, dimensions),
        "outcomes": plotter.outcomes(sums),
        "costs": plotter.costs(costs, labels.usd if priced else labels.tokens),
    }


def _step_map(store: Store, points: Sequence[Point]) -> Context:
    """For each step, its tally and how it went in each use, oldest first."""
    found = {point: evidence_of(store, point.id) for point in points}
    marks = [
        (point, {(evidence.procedure, row.number): row for row in evidence.alignment})
        for point, evidence in found.items()
        if evidence.alignment
    ]
    rows = [
        (tally, [(point, steps.get(key)) for point, steps in marks])
        for key, tally in tally_steps(found.values()).items()
    ]
    return {"rows": rows, "uses": len(marks), "several": len({tally.procedure for tally, _ in rows}) > 1}
