"""The first screen, the list of findings, and one with its proof."""

from daemon.occurrences import times_shown
from daemon.standing import coverage, list_findings, present_alerts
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
    store = visit.store
    found = [finding for finding in list_findings(store) if finding.state == "open"]
    return {
        "has_history": bool(found) or dashboard.has_history(store),
        "findings": found[:_FIRST],
        "count": len(found),
        "remark": _remark(visit, is_clear=not found),
        "alerts": [alert for alert in present_alerts(store) if alert.state == "open" and not alert.finding],
        **spent(visit, "skill", is_split=False),
    }


def findings(visit: Visit) -> Context:
    state, found = visit.choice("state", _STATES) or "open", list_findings(visit.store)
    by_state = {name: [finding for finding in found if finding.state == name] for name in _STATES}
    return visit.paged(by_state[state]) | {
        "state": state,
        "counts": {name: len(own) for name, own in by_state.items()},
        "remark": _remark(visit, is_clear=not by_state[state]) if state == "open" else "",
    }


def finding(visit: Visit) -> Context:
    found = find_finding(visit.store, visit.asked["id"])
    times = times_shown(visit.store, found)
    return {
        "finding": found,
        "remedy": remedy(visit, found),
        "chart": Plotter(Axis.over(times[0], times[-1]), visit.lang).counts(times) if times[1:] else None,
        "quoted": dashboard.uses_by_id(visit.store, [quote.use for quote in found.evidence if quote.use]),
    }


def find_finding(store: Store, key: str) -> Finding:
    for found in list_findings(store):
        if found.id == key:
            return found
    raise NotFoundError("There is no such finding.")


def _remark(visit: Visit, *, is_clear: bool) -> str:
    """What may be said of an empty list, or what a list leaves out."""
    return (all_clear if is_clear else caveats)(coverage(visit.store), visit.lang)
