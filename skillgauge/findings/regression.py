"""The skill got worse, costlier or slower after an edit. The test behind that is in `trends`."""

from collections.abc import Iterator
from statistics import fmean

from skillgauge.findings.broken_step import broken_steps
from skillgauge.findings.history import MOST_QUOTES, SkillHistory, finding_id, known_sum
from skillgauge.results import SUCCEEDED, Alert, Cost, Finding, Quote, Use
from skillgauge.trends.alert import alert_detail
from skillgauge.wording import note

_TITLES = {
    "worse": note("it fails more often since an edit"),
    "costlier": note("it costs more since an edit"),
    "slower": note("it is slower since an edit"),
}


def regressions(history: SkillHistory) -> Iterator[Finding]:
    """One whose failures a broken step explains is left to that finding, which can name the cure."""
    explained = {use for finding in broken_steps(history) for use in finding.seen_in}
    for alert in (alert for alert in history.alerts if alert.kind in _TITLES):
        later = [
            (use, evidence)
            for use, evidence in history.loads
            if use.started_at >= alert.at and not use.skipped
        ]
        shown = [pair for pair in later if (pair[0].outcome == "failed") == (alert.kind == "worse")]
        if not shown or (alert.kind == "worse" and alert.use_id in explained):
            continue
        quotes = [
            Quote(use.id, e.outcome.render()) for use, e in shown if e.outcome and alert.kind == "worse"
        ]
        yield Finding(
            id=finding_id("regression", alert.id),
            kind="regression",
            state="fixed" if _is_undone(alert, history) else "open",
            skills=[history.key],
            blame="skill",
            title=_TITLES[alert.kind],
            action=note("Look at the edit with `skillgauge history`, and go back if it was not meant."),
            uses=len(shown),
            of=len(later),
            failed=len(shown) if alert.kind == "worse" else 0,
            first_at=alert.at,
            last_at=shown[-1][0].started_at,
            cost=_cost(alert, [use for use, _ in shown], history),
            evidence=[Quote(alert.use_id, alert_detail(alert, "en")), *reversed(quotes[-MOST_QUOTES:])],
            seen_in=[use.id for use, _ in shown],
        )


def _is_undone(alert: Alert, history: SkillHistory) -> bool:
    """What the edit wrote is gone and what it removed is back, or a later edit made the skill better."""
    if any(other.kind == "better" and other.at > alert.at for other in history.alerts):
        return True
    lines, present = (alert.diff or "").split("\n"), set(history.text.split("\n"))
    added, removed = ([line[1:] for line in lines if line[:1] == sign and line[1:].strip()] for sign in "+-")
    return present.isdisjoint(added) if added else bool(removed) and present.issuperset(removed)


def _cost(alert: Alert, shown: list[Use], history: SkillHistory) -> Cost:
    """All that the failed uses cost, or what the others cost beyond the usual before."""
    share = 1.0
    if alert.kind != "worse":
        before = (use for use, _ in history.loads if use.started_at < alert.at and use.outcome in SUCCEEDED)
        then, now = ([u.total_tokens for u in uses if u.total_tokens] for uses in (before, shown))
        if not (then and now) or (share := 1 - fmean(then) / fmean(now)) <= 0:
            return Cost()
    tokens = known_sum((use.total_tokens, share) for use in shown)
    usd = known_sum((use.cost_usd, share) for use in shown)
    return Cost(None, None if tokens is None else round(tokens), None if usd is None else round(usd, 4))
