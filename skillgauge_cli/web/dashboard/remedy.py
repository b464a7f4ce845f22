"""The change that a finding's page offers to make, or to take back."""

from typing import NamedTuple

from daemon import fixing
from daemon.aftermath import last_changes, verdict_on
from skillgauge.errors import SourceError
from skillgauge.fixes.journal import Record
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.fixes.plan import Plan
from skillgauge.fixes.watching import Aftermath
from skillgauge.results import Finding
from skillgauge_cli.web.dashboard.visit import Visit


class Remedy(NamedTuple):
    """`made` is the change that stands, which `plan` then undoes."""

    plan: Plan | None = None
    made: Record | None = None
    verdict: Aftermath | None = None
    unreadable: str = ""
    on_request: bool = False  # There is a plan, which is worked out only when it is asked for.


def standing_change(visit: Visit, finding: Finding) -> Record | None:
    made = last_changes(visit.store).get(finding.id)
    return made if made and made.state != "undone" else None


def remedy(visit: Visit, finding: Finding) -> Remedy:
    store, made = visit.store, standing_change(visit, finding)
    try:
        if made:
            return Remedy(fixing.plan_undo(store, made.id), made, verdict_on(store, made))
        if finding.state != "open" or not can_be_fixed(finding):
            return Remedy()
        if finding.kind == "dead_weight" and "plan" not in visit.asked:  # Its plan reads every skill.
            return Remedy(on_request=True)
        return Remedy(fixing.plan_fix(store, visit.app.settings, finding))
    except SourceError as error:
        return Remedy(made=made, unreadable=error.render(visit.lang))
