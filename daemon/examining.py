"""Keeps alerts and findings in step with the uses and runs that they are made of."""

from bisect import bisect_right

from daemon.alerting import put_alerts
from skillgauge.results import Alert
from store.alerts import count_scored, edit_times, list_alerts, strike_off, unexamined, withdraw_alerts
from store.database import Store
from store.findings import (
    RUNS,
    installed_text,
    latest_loads,
    replace_findings,
    runs_with_skills,
    version_text,
)
from store.uses import evidence_of

_MOST_LOADS = 2000
_MOST_RUNS = 20_000
_WINDOW = 2000
_MONTH = 30 * 86_400


def examine(store: Store, *, narrowed: bool = False) -> None:
    """Find the alerts and findings of each skill whose uses or text changed, and strike it off with them.

    Where a long history has gained only a few uses, its latest are examined and older alerts stand, so
    that a turn costs the same after years. `narrowed` says that the store shows one machine's uses only.
    """
    for skill in unexamined(store):
        with store.lock("worker"):
            if skill == RUNS:
                with store.transaction():
                    _refresh_runs(store)
                    strike_off(store, skill)
            else:
                _examine_skill(store, skill, narrowed=narrowed)


def _examine_skill(store: Store, skill: str, *, narrowed: bool) -> None:
    """Alerts are sought before the transaction, which keeps it short."""
    count = count_scored(store, skill)
    gained = count - (store.get(f"examined:{skill}") or 0)
    latest_only = not narrowed and count > _WINDOW and abs(gained) <= _WINDOW // 4
    since, found = _alerts_of(store, skill, _WINDOW if latest_only else None)
    with store.transaction():
        withdraw_alerts(store, skill, since)
        if not narrowed:
            store.set(f"examined:{skill}", count)
        put_alerts(store, found)
        _refresh_skill(store, skill, list_alerts(store, skill))
        strike_off(store, skill)


def _alerts_of(store: Store, skill: str, last: int | None) -> tuple[float, list[Alert]]:
    """The time from which these are all the alerts. The older half of a window is only their baseline."""
    from daemon.history import points_of
    from skillgauge.trends.changes import find_changes
    from skillgauge.trends.explain import explain
    from skillgauge.trends.hazards import hazards_between_versions
    from store.history import texts_of

    edits, points, texts = edit_times(store), points_of(store, skill, last), texts_of(store, skill)
    found = []
    # Agents differ in cost and in the text that they load, so each has a series of its own.
    for agent in {point.agent for point in points}:
        own = [point for point in points if point.agent == agent and point.outcome]
        changes = find_changes(own, lambda at: bisect_right(edits, at) - bisect_right(edits, at - _MONTH))
        found += explain(skill, own, changes, texts, lambda use_id: evidence_of(store, use_id))
        found += hazards_between_versions(skill, own, texts)
    since = points[len(points) // 2].started_at if last else 0
    return since, [alert for alert in found if alert.at >= since]


def _refresh_skill(store: Store, key: str, alerts: list[Alert]) -> None:
    from skillgauge.findings.history import SkillHistory
    from skillgauge.findings.kinds import of_skill

    uses = latest_loads(store, key, _MOST_LOADS)
    loads = [(use, evidence_of(store, use.id)) for use in reversed(uses)]
    installed = installed_text(store, key)
    digest = next((use.skill_digest for use in uses if use.skill_digest), None)
    last_run = version_text(store, key, digest)
    text, lines = installed or (last_run or "", [])
    replace_findings(store, key, of_skill(SkillHistory(key, loads, text, bool(installed), lines, alerts)))


def _refresh_runs(store: Store) -> None:
    from skillgauge.findings.kinds import of_runs

    replace_findings(store, RUNS, of_runs(runs_with_skills(store, _MOST_RUNS)))
