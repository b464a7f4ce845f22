"""How the stored findings and alerts stand today."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from daemon.aftermath import is_back, last_changes
from skillgauge.findings.ranking import ranked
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
_DAY = 86_400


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
        elif finding.state == "open" and (
            (change and is_answered(finding, change)) or (finding.job and _job_has_moved_on(store, finding))
        ):
            finding.state = "fixed"
    return ranked(findings, history_end(store))


def open_findings(store: Store) -> list[Finding]:
    return [finding for finding in list_findings(store) if finding.state == "open"]


def _job_has_moved_on(store: Store, finding: Finding) -> bool:
    """Its later runs no longer carry the skill, or it has stopped running while its agent went on."""
    rows = latest_starts(store, finding.job)
    times = [at for at, _ in rows]
    if (
        finding.kind in ("missing_skill", "unapplied")
        and sum(at > (finding.last_at or 0) + 1 for at in times) >= 3
    ):
        return last_carried(store, finding.skills[0], finding.job) < times[2] - 1
    if len(times) < 2:
        return False
    usual = median(later - earlier for later, earlier in pairwise(times))
    end = last_run_in(store, rows[0][1])
    return end - times[0] > max(_MISSED_RUNS * usual, 3 * _DAY)


def present_alerts(store: Store, skill: str | None = None) -> list[Alert]:
    """Newest first, each with how it stands today."""
    alerts = list_alerts(store, skill)
    return as_they_stand(store, alerts, list_findings(store)) if alerts else []


def coverage(store: Store, skill: str | None = None) -> Coverage:
    apart = sum(alert.state == "open" and not alert.finding for alert in present_alerts(store, skill))
    return Coverage(*count_checked(store, skill), apart)


def as_they_stand(store: Store, alerts: Iterable[Alert], findings: Sequence[Finding]) -> list[Alert]:
    present = []
    for alert in alerts:
        failed = failures_after(store, alert.skill, alert.detected_at, LATELY)
        installed = installed_text(store, alert.skill) if alert.kind == "lint" else None
        text = installed[0] if installed else None
        present.append(as_it_stands(alert, finding_of(alert, findings), failed, text))
    return present
