"""How the stored findings and alerts stand today."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from daemon.aftermath import is_back, last_changes
from skillgauge.findings.ranking import ranked
from skillgauge.fixes.journal import Record
from skillgauge.fixes.watching import is_answered
from skillgauge.reports.findings import Coverage
from skillgauge.results import Alert, Finding
from skillgauge.trends.standing import LATELY, as_it_stands, finding_of
from store.alerts import failures_after, list_alerts
from store.database import Store
from store.findings import (
    count_checked,
    dismissed_ids,
    history_end,
    installed_text,
    last_carried,
    last_run_in,
    latest_starts,
    stored_findings,
)

_MISSED_RUNS = 5  # A job that has missed as many of its usual runs has been stopped or changed.
_RUNS_WITHOUT = 3  # A job whose latest runs, so many of them, lack a skill no longer carries it.
_DAY = 86_400


class Standing(NamedTuple):
    """What `list_findings` and `present_alerts` give, worked out once for a screen that needs both."""

    findings: list[Finding]
    open_findings: list[Finding]
    alerts: list[Alert]
    open_alerts: list[Alert]


def standing_today(store: Store, skill: str | None = None) -> Standing:
    """`skill` narrows the alerts only."""
    findings = list_findings(store)
    alerts = as_they_stand(store, list_alerts(store, skill), findings)
    return Standing(
        findings,
        [finding for finding in findings if finding.state == "open"],
        alerts,
        [alert for alert in alerts if alert.state == "open"],
    )


def list_findings(store: Store) -> list[Finding]:
    """In every state, ranked."""
    dismissed, findings = dismissed_ids(store), stored_findings(store)
    changes = last_changes(store)
    for finding in findings:
        change = changes.get(finding.id)
        if finding.id in dismissed:
            finding.state = "dismissed"
        elif change and is_back(store, finding, change):
            finding.state = "open"
        elif finding.state == "open" and _is_over(store, finding, change):
            finding.state = "fixed"
    return ranked(findings, history_end(store))


def open_findings(store: Store) -> list[Finding]:
    return [finding for finding in list_findings(store) if finding.state == "open"]


def _is_over(store: Store, finding: Finding, change: Record | None) -> bool:
    """A change has answered it, or its job has dropped the skill or stopped."""
    if change and is_answered(finding, change):
        return True
    if not finding.job:
        return False
    runs = latest_starts(store, finding.job)
    starts = [at for at, _ in runs]
    # A use does not start quite when its run does, hence the second's grace.
    runs_since = sum(at > (finding.last_at or 0) + 1 for at in starts)
    if finding.kind in ("missing_skill", "unapplied") and runs_since >= _RUNS_WITHOUT:
        return last_carried(store, finding.skills[0], finding.job) < starts[_RUNS_WITHOUT - 1] - 1
    return _has_stopped(store, runs)


def _has_stopped(store: Store, runs: list[tuple[float, str]]) -> bool:
    """A job no longer runs while its agent goes on. `runs` are its starts and homes, newest first."""
    if len(runs) < 2:
        return False
    usual = median(later - earlier for (later, _), (earlier, _) in pairwise(runs))
    last_start, home = runs[0]
    return last_run_in(store, home) - last_start > max(_MISSED_RUNS * usual, 3 * _DAY)


def present_alerts(store: Store, skill: str | None = None) -> list[Alert]:
    """Newest first, each with how it stands today."""
    alerts = list_alerts(store, skill)
    return as_they_stand(store, alerts, list_findings(store)) if alerts else []


def coverage(store: Store, skill: str | None = None, *, alerts: Sequence[Alert] | None = None) -> Coverage:
    """`alerts` are the present ones, for a caller that has them already."""
    if alerts is None:
        alerts = present_alerts(store, skill)
    apart = sum(alert.state == "open" and not alert.finding for alert in alerts)
    return Coverage(*count_checked(store, skill), apart)


def as_they_stand(store: Store, alerts: Iterable[Alert], findings: Sequence[Finding]) -> list[Alert]:
    present = []
    for alert in alerts:
        failed = failures_after(store, alert.skill, alert.detected_at, LATELY)
        installed = installed_text(store, alert.skill) if alert.kind == "lint" else None
        text = installed[0] if installed else None
        present.append(as_it_stands(alert, finding_of(alert, findings), failed, text))
    return present
