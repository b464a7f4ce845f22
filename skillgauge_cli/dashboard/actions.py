"""What the buttons do. Each returns the path of the page that shows the result."""

from typing import Literal

from skillgauge_cli.dashboard.pages.findings import find_finding
from skillgauge_cli.dashboard.pages.uses import find_use
from skillgauge_cli.dashboard.visit import NotFoundError, Visit
from store.findings import set_dismissed
from store.marks import mark_use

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


def _set_dismissed(visit: Visit, *, is_dismissed: bool) -> str:
    finding = find_finding(visit.store, visit.asked["id"])
    set_dismissed(visit.store, finding, is_dismissed)
    return f"/findings/{finding.id}"
