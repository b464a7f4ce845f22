"""The table of skills, and one skill with its verdict, trends, steps and versions."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from daemon.health import summaries
from daemon.standing import standing_today
from skillgauge.evaluation.steps import tally_steps
from skillgauge.reports import units
from skillgauge.skills.catalog import SkillFile
from skillgauge.tallies import Point
from skillgauge.trends.figures import Summary
from skillgauge.trends.health import Health
from skillgauge.trends.portfolio import Verdict
from skillgauge_cli.portfolio import portfolio, verdict_of
from skillgauge_cli.version_history import Entry, version_history
from skillgauge_cli.web.dashboard.charts import Axis, Plotter
from skillgauge_cli.web.dashboard.visit import Context, NotFoundError, Order, Visit
from store import dashboard
from store.alerts import muted
from store.dashboard import Narrowing
from store.database import Store
from store.skills import installed_folders
from store.uses import evidence_of

_VERSIONS, _MAPPED, _RECENT = 10, 40, 12
_FEWEST_SPANS, _MOST_SPANS = 10, 30  # In a chart. Between these, a span has about two uses.
_RARELY = 3  # A skill with fewer uses is folded away.
_SHORT_LIST = 12  # Nothing is folded out of a list that has no more rows.
_URGENCY = {"fix": 2, "retire": 1, "keep": 0}
_ORDERS: dict[str, Callable[[tuple[Health, Verdict]], Any]] = {
    "name": lambda row: row[0].key.casefold(),
    "verdict": lambda row: _URGENCY.get(row[1].verdict or ""),
    "uses": lambda row: row[0].uses,
    "failed": lambda row: row[0].failed,
    "score": lambda row: row[0].overall_score,
    "cpsr": lambda row: row[0].cpsr,
    "off": lambda row: row[0].deviation_rate,
}


def skills(visit: Visit) -> Context:
    store, within, sought = visit.store, visit.within, visit.asked.get("q", "").strip()
    rows = portfolio(store, standing_today(store), _installed(store), within)
    is_long = sum(bool(health.uses) for health, _ in rows) > _SHORT_LIST
    groups: dict[str, list[tuple[Health, Verdict]]] = {"main": [], "rare": [], "unused": []}
    for row in rows:
        groups[_group(*row, is_long=is_long)].append(row)
    group = visit.choice("show", groups) or "main"
    listed = [row for row in rows if sought.casefold() in row[0].key.casefold()] if sought else groups[group]
    order = visit.order(_ORDERS, Order("verdict", rising=False))
    shown = visit.paged(order.sort(listed, _ORDERS))
    return shown | {
        "sought": sought,
        "group": group,
        "counts": {name: len(own) for name, own in groups.items()},
        "order": order,
        "muted": muted(store),
        "recent": {
            health.key: dashboard.latest_outcomes(store, health.key, within, _RECENT)
            for health, _ in shown["rows"]
        },
    }


def _installed(store: Store) -> dict[str, SkillFile]:
    """As the last sweep saw them, without their texts: a page reads no agent's home."""
    return {key: SkillFile(name, Path(folder), "") for key, name, folder in installed_folders(store)}


def _group(health: Health, verdict: Verdict, *, is_long: bool) -> str:
    if verdict.verdict == "fix":
        return "main"
    if not health.uses:
        return "unused"
    return "rare" if is_long and health.uses < _RARELY and not verdict.finding else "main"


def skill(visit: Visit) -> Context:
    store, key = visit.store, visit.asked.get("name", "")
    today = standing_today(store, key)
    findings = [finding for finding in today.findings if key in finding.skills]
    if not (findings or dashboard.is_known(store, key)):
        raise NotFoundError("No use of {skill} has been seen.", skill=repr(key))
    entries = list(enumerate(version_history(store, key), start=1))
    mapped = _version_to_map(entries, visit.asked.get("version"))
    return (
        _trends(visit, key, entries)
        | visit.paged(entries[::-1], _VERSIONS)
        | {
            "key": key,
            "verdict": verdict_of(store, today, key),
            "findings": sorted(findings, key=lambda finding: finding.state != "open"),
            "muted": muted(store),
            "alerts": today.alerts,
            "mapped": mapped,
            "steps": _step_map(store, mapped[1].version.points[-_MAPPED:]) if mapped else None,
            "latest": dashboard.page_of_uses(store, Narrowing(key, within=visit.within), 8),
        }
    )


def _version_to_map(entries: list[tuple[int, Entry]], wanted: str | None) -> tuple[int, Entry] | None:
    """The one whose id is `wanted`, or else the last to run, with its number."""
    if wanted is None:
        return max(entries, key=lambda pair: pair[1].version.points[-1].started_at, default=None)
    for number, entry in entries:
        if entry.version.id == wanted:
            return number, entry
    raise NotFoundError("No such version of this skill has run.")


def _trends(visit: Visit, key: str, entries: Sequence[tuple[int, Entry]]) -> Context:
    """Where no use has a price, cost is drawn in tokens."""
    store, within = visit.store, visit.within
    if not (ends := dashboard.extent(store, key, within)):
        return {"total": Summary()}
    if visit.days:
        ends = (within.since, max(time.time(), ends[1]))
    uses = sum(entry.figures.uses for _, entry in entries)
    axis = Axis.over(*ends, most=min(max(uses // 2, _FEWEST_SPANS), _MOST_SPANS))
    spans = [
        within._replace(since=max(start, within.since), until=min(end, within.until))
        for start, end in axis.spans
    ]
    marks = [(entry.version.points[0].started_at, f"#{number}") for number, entry in entries[1:]]
    plotter, sums = Plotter(axis, visit.lang, marks), summaries(store, key, spans)
    total = Summary(group for span in sums for group in span.groups)
    if total.cpsr is None:
        costs = plotter.costs([span.mean_tokens for span in sums], partial(units.tokens, lang=visit.lang))
    else:
        costs = plotter.costs([span.cpsr for span in sums], units.usd)
    return {
        "total": total,
        "scores": plotter.scores(sums),
        "outcomes": plotter.outcomes(sums),
        "costs": costs,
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
