"""How an alert stands today, and which finding tells the same story."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import structs

from skillgauge.results import Alert, Finding
from skillgauge.skills.document import digest
from skillgauge.wording import note

LATELY = 10  # Uses.
_CLEAN = 5
_HOUR, _MONTH = 3600, 30 * 86_400
_ENDINGS = {"fixed": note("; that is over"), "dismissed": note("; you dismissed it")}


def regression_id(alert: Alert) -> str:
    return digest("regression", alert.id, size=6)


def finding_of(alert: Alert, findings: Iterable[Finding]) -> Finding | None:
    """A broken step comes before the regression that it explains, since it can name the cure."""
    own = [one for one in findings if alert.skill in one.skills and _tells_of(one, alert)]
    return min(own, key=lambda one: one.kind == "regression", default=None)


def is_during(outage: Finding, at: float) -> bool:
    """A use does not start quite when its run does."""
    return (outage.first_at or 0) - _HOUR <= at <= (outage.last_at or 0) + _HOUR


def _tells_of(finding: Finding, alert: Alert) -> bool:
    if alert.kind == "better":
        is_mended = finding.kind in ("broken_step", "regression") and finding.state != "open"
        return is_mended and 0 <= alert.detected_at - (finding.last_at or 0) < _MONTH
    if finding.kind == "regression":
        return finding.id == regression_id(alert)
    if finding.kind == "outage":
        return alert.kind in ("environment", "model") and is_during(finding, alert.detected_at)
    if finding.kind == "prerequisite":
        return alert.kind == "environment" and alert.use_id in finding.seen_in
    return finding.kind == "broken_step" and alert.use_id in finding.seen_in


def as_it_stands(alert: Alert, finding: Finding | None, failed: Sequence[bool], text: str | None) -> Alert:
    """`failed` is of the latest uses after the alert, newest first; `text` is the skill as installed."""
    now = structs.replace(alert, finding=finding.id if finding else None, parts=[*alert.parts])
    if alert.kind in ("better", "digest"):
        return now
    now.state = finding.state if finding else _own_state(alert, failed, text)
    if now.state in _ENDINGS:
        now.parts.append(_ENDINGS[now.state])
    elif failed and _is_of_failures(alert):
        now.parts.append(
            note("; since then {count} of the last {uses} failed", count=sum(failed), uses=len(failed))
        )
    return now


def _own_state(alert: Alert, failed: Sequence[bool], text: str | None) -> Literal["open", "fixed"]:
    """With no finding to follow, it is over once the dangerous line is gone, or the failures have ceased."""
    if alert.kind == "lint":
        is_over = text is not None and _is_taken_out(alert, text)
    else:
        is_over = _is_of_failures(alert) and len(failed) >= _CLEAN and not any(failed)
    return "fixed" if is_over else "open"


def _is_of_failures(alert: Alert) -> bool:
    """Its words count failures, and not tokens or time."""
    return any("failed" in part.values for part in alert.parts)


def _is_taken_out(alert: Alert, text: str) -> bool:
    from skillgauge.lint import lint_text

    quoted = [part.values.get("evidence") for part in alert.parts]
    return not any(found.severity == "critical" and found.evidence in quoted for found in lint_text(text))
