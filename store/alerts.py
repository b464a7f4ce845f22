"""Keeps the alerts in step with the uses, and tracks which have been sent."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from skillgauge.reports.findings import Coverage
from skillgauge.results import DECIDED, Finding
from skillgauge.trends.alert import Alert
from skillgauge.trends.standing import LATELY, as_it_stands, finding_of
from store.database import Store
from store.findings import RUNS, count_checked, installed_text, list_findings, refresh_runs, refresh_skill

_WINDOW = 2000
_MONTH, _WEEK = 30 * 86_400, 7 * 86_400


class Unsent(Struct):
    alert: Alert
    sent_to: list[str]  # Digests of the apprise URLs that have it.
    attempts: int
    tried_at: float | None


def examine(store: Store, *, narrowed: bool = False) -> None:
    """Find the alerts and findings of each skill whose uses or text changed, and strike it off with them.

    Where a long history has gained only a few uses, its latest are examined and older alerts stand, so
    that a turn costs the same after years. `narrowed` says that the store shows one machine's uses only.
    """
    for (skill,) in store.rows("SELECT skill FROM unexamined"):
        with store.lock("worker"):
            if skill == RUNS:
                with store.transaction():
                    refresh_runs(store)
                    store.run("DELETE FROM unexamined WHERE skill = ?", skill)
                continue
            count = store.value("SELECT count(*) FROM uses WHERE skill = ? AND skipped IS NULL", skill)
            gained = count - (store.get(f"examined:{skill}") or 0)
            latest_only = not narrowed and count > _WINDOW and abs(gained) <= _WINDOW // 4
            since, found = _alerts_of(store, skill, _WINDOW if latest_only else None)
            with store.transaction():
                store.run(
                    "UPDATE alerts SET current = 0 WHERE skill = ? AND kind != 'lint' AND at >= ?",
                    skill,
                    since,
                )
                if not narrowed:
                    store.set(f"examined:{skill}", count)
                put_alerts(store, found)
                refresh_skill(store, skill, list_alerts(store, skill))
                store.run("DELETE FROM unexamined WHERE skill = ?", skill)


def _alerts_of(store: Store, skill: str, last: int | None) -> tuple[float, list[Alert]]:
    """The time from which these are all the alerts. The older half of a window is only their baseline."""
    from skillgauge.trends.changes import find_changes
    from skillgauge.trends.explain import explain
    from skillgauge.trends.hazards import hazards_between_versions
    from store.history import points_of, texts_of
    from store.uses import evidence_of

    edits, points, texts = _edit_times(store), points_of(store, skill, last), texts_of(store, skill)
    found = []
    # Agents differ in cost and in the text that they load, so each has a series of its own.
    for agent in {point.agent for point in points}:
        own = [point for point in points if point.agent == agent and point.outcome]
        changes = find_changes(own, lambda at: bisect_right(edits, at) - bisect_right(edits, at - _MONTH))
        found += explain(skill, own, changes, texts, lambda use_id: evidence_of(store, use_id))
        found += hazards_between_versions(skill, own, texts)
    since = points[len(points) // 2].started_at if last else 0
    return since, [alert for alert in found if alert.at >= since]


def _edit_times(store: Store) -> list[float]:
    """When skills changed, each counted once a week at most."""
    query = f"""SELECT min(first_at) FROM versions v
        WHERE first_at > (SELECT min(first_at) FROM versions WHERE skill = v.skill)
        GROUP BY skill, CAST(first_at / {_WEEK} AS INTEGER) ORDER BY 1"""
    return [at for (at,) in store.rows(query)]


def put_alerts(store: Store, alerts: Iterable[Alert]) -> None:
    """One that only restates a sent alert, as after a late arrival moved its first use, counts as sent."""
    for alert in alerts:
        restated = store.value(
            """SELECT 1 FROM alerts WHERE skill = ? AND kind = ? AND sent AND NOT current
            AND json_extract(json, '$.version') = ? AND abs(at - ?) < 86400""",
            *(alert.skill, alert.kind, alert.version, alert.at),
        )
        store.run(
            """INSERT INTO alerts (id, skill, kind, at, use_id, json, sent) VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET current = 1, kind = excluded.kind, use_id = excluded.use_id,
            json = excluded.json WHERE kind != 'lint'""",
            *(
                alert.id,
                alert.skill,
                alert.kind,
                alert.at,
                alert.use_id,
                msgspec.json.encode(alert).decode(),
                bool(restated),
            ),
        )


def put_hazards(store: Store, alerts: Sequence[Alert]) -> None:
    """Of an edit on disk. A dangerous line that was taken out, and is put back, is news again."""
    store.run_many("DELETE FROM alerts WHERE id = ? AND at < ?", [(alert.id, alert.at) for alert in alerts])
    put_alerts(store, alerts)


def list_alerts(store: Store, skill: str | None = None) -> list[Alert]:
    """Newest first."""
    query = """SELECT json FROM alerts WHERE current AND kind != 'digest' AND skill = coalesce(?, skill)
        ORDER BY at DESC, id"""
    return [msgspec.json.decode(stored, type=Alert) for (stored,) in store.rows(query, skill)]


def present_alerts(store: Store, skill: str | None = None) -> list[Alert]:
    """Newest first, each with how it stands today."""
    alerts = list_alerts(store, skill)
    return as_they_stand(store, alerts, list_findings(store)) if alerts else []


def coverage(store: Store, skill: str | None = None) -> Coverage:
    apart = sum(alert.state == "open" and not alert.finding for alert in present_alerts(store, skill))
    return Coverage(*count_checked(store, skill), apart)


def as_they_stand(store: Store, alerts: Iterable[Alert], findings: Sequence[Finding]) -> list[Alert]:
    query = f"""SELECT outcome = 'failed' FROM uses WHERE skill = ? AND started_at > ? AND skipped IS NULL
        AND outcome IN {DECIDED} ORDER BY started_at DESC LIMIT {LATELY}"""
    present = []
    for alert in alerts:
        failed = [bool(one) for (one,) in store.rows(query, alert.skill, alert.detected_at)]
        installed = installed_text(store, alert.skill) if alert.kind == "lint" else None
        text = installed[0] if installed else None
        present.append(as_it_stands(alert, finding_of(alert, findings), failed, text))
    return present


def unsent(store: Store) -> list[Unsent]:
    """Newest first. An alert waits until the use that set it off has settled."""
    query = """SELECT json, sent_to, attempts, tried_at FROM alerts WHERE current AND NOT sent
        AND coalesce((SELECT settled FROM uses WHERE uses.id = use_id), 1) ORDER BY at DESC, id"""
    return [
        Unsent(msgspec.json.decode(stored, type=Alert), json.loads(sent_to), attempts, tried_at)
        for stored, sent_to, attempts, tried_at in store.rows(query)
    ]


def mark_sent(store: Store, alerts: Iterable[Alert]) -> None:
    store.run_many("UPDATE alerts SET sent = 1 WHERE id = ?", [(alert.id,) for alert in alerts])


def note_attempt(store: Store, alert: Alert, sent_to: list[str], now: float) -> None:
    store.run(
        "UPDATE alerts SET sent_to = ?, attempts = attempts + 1, tried_at = ? WHERE id = ?",
        json.dumps(sent_to),
        now,
        alert.id,
    )


def muted(store: Store) -> set[str]:
    return {skill for (skill,) in store.rows("SELECT skill FROM muted")}


def set_muted(store: Store, skill: str, mute: bool) -> None:
    store.run(
        "INSERT OR IGNORE INTO muted VALUES (?)" if mute else "DELETE FROM muted WHERE skill = ?", skill
    )


def last_seen_on_disk(store: Store) -> dict[str, str]:
    """The stamp of each installed SKILL.md when it was last looked at, by folder."""
    return dict(store.rows("SELECT folder, iif(name IS NULL, '', stamp) FROM installed"))


def swap_text_on_disk(
    store: Store, folder: str, stamp: str, text: str, name: str, credential_lines: Sequence[int]
) -> str | None:
    """Remember a skill's installed text, and return the one before."""
    old: str | None = store.value("SELECT text FROM installed WHERE folder = ?", folder)
    store.run(
        "INSERT OR REPLACE INTO installed VALUES (?, ?, ?, ?, ?)",
        folder,
        stamp,
        text,
        name,
        json.dumps(credential_lines),
    )
    _examine_later(store, name, even_if_unused=bool(credential_lines))
    return old


def drop_text_on_disk(store: Store, folder: str) -> None:
    name = store.value("SELECT name FROM installed WHERE folder = ?", folder)
    store.run("DELETE FROM installed WHERE folder = ?", folder)
    _examine_later(store, name, even_if_unused=False)


def _examine_later(store: Store, name: str, *, even_if_unused: bool) -> None:
    query = """INSERT OR IGNORE INTO unexamined SELECT key FROM skills WHERE name = ?1
        UNION SELECT scope FROM findings WHERE scope = ?1 UNION SELECT ?1 WHERE ?2"""
    store.run(query, name, even_if_unused)


def period_totals(store: Store, since: float) -> list[tuple[str, int, int, float | None]]:
    """Each skill's uses, failures and USD since a time, the most failures first."""
    query = """SELECT skill, count(*), sum(outcome IS 'failed'), sum(cost_usd) FROM uses
        WHERE started_at >= ? AND skipped IS NULL AND skill NOT IN muted
        GROUP BY skill ORDER BY 3 DESC, 2 DESC"""
    return store.rows(query, since)
