"""What the buttons do. Each returns the path of the page that shows the result."""

from typing import Literal

from daemon import fixing
from daemon.marks import mark_use
from daemon.standing import list_findings
from skillgauge.fixes.plan import Plan, RefusedError
from skillgauge.results import Finding
from skillgauge.wording import note
from skillgauge_cli.web.dashboard.pages.findings import find_finding
from skillgauge_cli.web.dashboard.pages.uses import find_use
from skillgauge_cli.web.dashboard.remedy import standing_change
from skillgauge_cli.web.dashboard.visit import NotFoundError, Visit
from store.findings import set_dismissed

_MARKS: dict[str, Literal["right", "wrong"] | None] = {"right": "right", "wrong": "wrong", "clear": None}


def mark(visit: Visit) -> str:
    if visit.asked["mark"] not in _MARKS:
        raise NotFoundError("There is no such page.")
    use = find_use(visit.store, visit.asked["id"])
    mark_use(visit.store, use.id, _MARKS[visit.asked["mark"]])
    return f"/uses/{use.id}"


def dismiss(visit: Visit) -> str:
    return _set_dismissed(visit, is_dismissed=True)


def restore(visit: Visit) -> str:
    return _set_dismissed(visit, is_dismissed=False)


def fix(visit: Visit) -> str:
    finding = find_finding(visit.store, visit.asked["id"])
    return _apply(visit, finding, fixing.plan_fix(visit.store, visit.app.settings, finding))


def undo(visit: Visit) -> str:
    finding = find_finding(visit.store, visit.asked["id"])
    if not (made := standing_change(visit, finding)):
        raise RefusedError(note("There is no such change to undo."))
    return _apply(visit, finding, fixing.plan_undo(visit.store, made.id))


def _apply(visit: Visit, finding: Finding, plan: Plan) -> str:
    """Only if it is, to the byte, the change that the page showed."""
    fixing.apply_plan(visit.store, visit.app.settings, plan, shown=visit.asked["shown"])
    is_listed = any(one.id == finding.id for one in list_findings(visit.store))
    return f"/findings/{finding.id}" if is_listed else "/findings"


def _set_dismissed(visit: Visit, *, is_dismissed: bool) -> str:
    finding = find_finding(visit.store, visit.asked["id"])
    set_dismissed(visit.store, finding, is_dismissed)
    return f"/findings/{finding.id}"
