"""The first screen, the list of findings, and one with its proof."""

from daemon.occurrences import times_shown
from daemon.standing import Standing, coverage, list_findings, standing_today
from skillgauge.reports.findings import all_clear, caveats
from skillgauge.results import Finding
from skillgauge_cli.web.dashboard.charts import Axis, Plotter
from skillgauge_cli.web.dashboard.pages.spend import spent
from skillgauge_cli.web.dashboard.remedy import remedy
from skillgauge_cli.web.dashboard.visit import Context, NotFoundError, Visit
from store import dashboard
from store.database import Store

_STATES = ("open", "fixed", "dismissed")
_FIRST = 8


def overview(visit: Visit) -> Context:
    today = standing_today(visit.store)
    found = today.open_findings
    return {
        "has_history": bool(found) or dashboard.has_history(visit.store),
        "findings": found[:_FIRST],
        "count": len(found),
        "remark": _remark(visit, today),
        "alerts": [alert for alert in today.open_alerts if not alert.finding],
        **spent(visit, "skill", is_split=False),
    }


def findings(visit: Visit) -> Context:
    state, today = visit.choice("state", _STATES) or "open", standing_today(visit.store)
    by_state = {name: [finding for finding in today.findings if finding.state == name] for name in _STATES}
    return visit.paged(by_state[state]) | {
        "state": state,
        "counts": {name: len(own) for name, own in by_state.items()},
        "remark": _remark(visit, today) if state == "open" else "",
    }


def finding(visit: Visit) -> Context:
    found = find_finding(visit.store, visit.asked["id"])
    times = times_shown(visit.store, found)
    chart = None
    if len(times) > 1:
        chart = Plotter(Axis.over(times[0], times[-1]), visit.lang).counts(times)
    return {
        "finding": found,
        "remedy": remedy(visit, found),
        "chart": chart,
        "quoted": dashboard.uses_by_id(visit.store, [quote.use for quote in found.evidence if quote.use]),
    }


def find_finding(store: Store, key: str) -> Finding:
    for found in list_findings(store):
        if found.id == key:
            return found
    raise NotFoundError("There is no such finding.")


def _remark(visit: Visit, today: Standing) -> str:
    """What may be said of an empty list, or what a list leaves out."""
    covered = coverage(visit.store, alerts=today.alerts)
    return caveats(covered, visit.lang) if today.open_findings else all_clear(covered, visit.lang)
