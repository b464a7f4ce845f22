"""The skill got worse, costlier or slower after an edit. The test behind that is in `trends`."""

from collections.abc import Iterator
from statistics import fmean

from skillgauge.findings.broken_step import recurring_breaks
from skillgauge.findings.history import SkillHistory, finding_id, known_sum, latest, rounded_cost
from skillgauge.results import SUCCEEDED, Alert, Cost, Evidence, Finding, Quote, Use
from skillgauge.trends.alert import alert_detail
from skillgauge.wording import note

_TITLES = {
    "worse": note("it fails more often since an edit"),
    "costlier": note("it costs more since an edit"),
    "slower": note("it is slower since an edit"),
}


def regressions(history: SkillHistory) -> Iterator[Finding]:
    for alert in history.alerts:
        if alert.kind not in _TITLES or _is_a_broken_step(alert, history):
            continue
        later = [(use, evidence) for use, evidence in history.loads if _is_scored_since(use, alert)]
        if shown := [(use, evidence) for use, evidence in later if _shows(use, alert)]:
            yield _finding(history, alert, shown, of=len(later))


def _is_a_broken_step(alert: Alert, history: SkillHistory) -> bool:
    """Failures that a broken step explains are left to that finding, which can name the cure."""
    if alert.kind != "worse":
        return False
    return any(use.id == alert.use_id for seen in recurring_breaks(history) for use, _ in seen)


def _is_scored_since(use: Use, alert: Alert) -> bool:
    return use.started_at >= alert.at and not use.skipped


def _shows(use: Use, alert: Alert) -> bool:
    """Failed uses show that a skill is worse, and the others what it costs and how long it takes."""
    return use.outcome == "failed" if alert.kind == "worse" else use.outcome != "failed"


def _finding(history: SkillHistory, alert: Alert, shown: list[tuple[Use, Evidence]], *, of: int) -> Finding:
    uses = [use for use, _ in shown]
    failures = shown if alert.kind == "worse" else []
    quotes = [Quote(use.id, evidence.outcome.render()) for use, evidence in failures if evidence.outcome]
    return Finding(
        id=finding_id("regression", alert.id),
        kind="regression",
        state="fixed" if _is_undone(alert, history) else "open",
        skills=[history.key],
        blame="skill",
        title=_TITLES[alert.kind],
        action=note("Look at the edit with `skillgauge history`, and go back if it was not meant."),
        uses=len(uses),
        of=of,
        failed=len(failures),
        first_at=alert.at,
        last_at=uses[-1].started_at,
        cost=_cost(alert, uses, history),
        evidence=[Quote(alert.use_id, alert_detail(alert, "en")), *latest(quotes)],
        seen_in=[use.id for use in uses],
    )


def _is_undone(alert: Alert, history: SkillHistory) -> bool:
    """What the edit wrote is gone and what it removed is back, or a later edit made the skill better."""
    if any(other.kind == "better" and other.at > alert.at for other in history.alerts):
        return True
    present = set(history.text.split("\n"))
    if added := _lines_marked("+", alert):
        return present.isdisjoint(added)
    removed = _lines_marked("-", alert)
    return bool(removed) and present.issuperset(removed)


def _lines_marked(sign: str, alert: Alert) -> list[str]:
    """Of the edit's diff, blank ones left out."""
    lines = (line[1:] for line in (alert.diff or "").split("\n") if line.startswith(sign))
    return [line for line in lines if line.strip()]


def _cost(alert: Alert, shown: list[Use], history: SkillHistory) -> Cost:
    """All that the failed uses cost, or what the others cost beyond the usual before."""
    share = 1.0 if alert.kind == "worse" else _share_beyond_usual(alert, shown, history)
    if share <= 0:
        return Cost()
    tokens = known_sum((use.total_tokens, share) for use in shown)
    usd = known_sum((use.cost_usd, share) for use in shown)
    return rounded_cost(None, tokens, usd)


def _share_beyond_usual(alert: Alert, shown: list[Use], history: SkillHistory) -> float:
    """Of these uses' tokens. 0 where either side has no counts."""
    before = [use for use, _ in history.loads if use.started_at < alert.at and use.outcome in SUCCEEDED]
    then, now = _mean_tokens(before), _mean_tokens(shown)
    return 1 - then / now if then and now else 0


def _mean_tokens(uses: list[Use]) -> float | None:
    counts = [use.total_tokens for use in uses if use.total_tokens]
    return fmean(counts) if counts else None
