"""The alerts and which have been sent, the installed texts, and the skills that wait to be examined."""

import json
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from skillgauge.results import DECIDED, Alert
from store.database import Store

_WEEK = 7 * 86_400


class Unsent(Struct):
    alert: Alert
    sent_to: list[str]  # Digests of the apprise URLs that have it.
    attempts: int
    tried_at: float | None


def unexamined(store: Store) -> list[str]:
    return [skill for (skill,) in store.rows("SELECT skill FROM unexamined")]


def strike_off(store: Store, skill: str) -> None:
    store.run("DELETE FROM unexamined WHERE skill = ?", skill)


def count_scored(store: Store, skill: str) -> int:
    return int(store.value("SELECT count(*) FROM uses WHERE skill = ? AND skipped IS NULL", skill))


def withdraw_alerts(store: Store, skill: str, since: float) -> None:
    """Those found again are current once more. Alerts of a dangerous text stay."""
    store.run("UPDATE alerts SET current = 0 WHERE skill = ? AND kind != 'lint' AND at >= ?", skill, since)


def edit_times(store: Store) -> list[float]:
    """When skills changed, each counted once a week at most."""
    query = f"""SELECT min(first_at) FROM versions v
        WHERE first_at > (SELECT min(first_at) FROM versions WHERE skill = v.skill)
        GROUP BY skill, CAST(first_at / {_WEEK} AS INTEGER) ORDER BY 1"""
    return [at for (at,) in store.rows(query)]


def sent_and_withdrawn(store: Store, skill: str, kind: str) -> list[Alert]:
    query = "SELECT json FROM alerts WHERE skill = ? AND kind = ? AND sent AND NOT current"
    return [msgspec.json.decode(stored, type=Alert) for (stored,) in store.rows(query, skill, kind)]


def put_alert(store: Store, alert: Alert, *, is_sent: bool = False) -> None:
    """One that is there is current once more, and stays as sent or unsent as it was."""
    store.run(
        """INSERT INTO alerts (id, skill, kind, at, use_id, json, sent) VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET current = 1, kind = excluded.kind, use_id = excluded.use_id,
        json = excluded.json WHERE kind != 'lint'""",
        *(alert.id, alert.skill, alert.kind, alert.at, alert.use_id),
        *(msgspec.json.encode(alert).decode(), is_sent),
    )


def drop_earlier(store: Store, alerts: Iterable[Alert]) -> None:
    """Those with the same id that began before these."""
    store.run_many("DELETE FROM alerts WHERE id = ? AND at < ?", [(alert.id, alert.at) for alert in alerts])


def list_alerts(store: Store, skill: str | None = None) -> list[Alert]:
    """Newest first."""
    query = """SELECT json FROM alerts WHERE current AND kind != 'digest' AND skill = coalesce(?, skill)
        ORDER BY at DESC, id"""
    return [msgspec.json.decode(stored, type=Alert) for (stored,) in store.rows(query, skill)]


def failures_after(store: Store, skill: str, at: float, limit: int) -> list[bool]:
    """Whether each of the latest decided uses after a time failed, newest first."""
    query = f"""SELECT outcome = 'failed' FROM uses WHERE skill = ? AND started_at > ? AND skipped IS NULL
        AND outcome IN {DECIDED} ORDER BY started_at DESC LIMIT ?"""
    return [bool(one) for (one,) in store.rows(query, skill, at, limit)]


def unsent(store: Store) -> list[Unsent]:
    """Newest first. An alert waits until the use that set it off has settled."""
    query = """SELECT json, sent_to, attempts, tried_at FROM alerts WHERE current AND NOT sent
        AND coalesce((SELECT settled FROM uses WHERE uses.id = use_id), 1) ORDER BY at DESC, id"""
    return [
        Unsent(msgspec.json.decode(stored, type=Alert), json.loads(sent_to), attempts, tried_at)
        for stored, sent_to, attempts, tried_at in store.rows(query)
    ]


def mark_sent(store: Store, ids: Iterable[str]) -> None:
    store.run_many("UPDATE alerts SET sent = 1 WHERE id = ?", [(one,) for one in ids])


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
    with store.changing("muted") as table:
        table.delete_where("skill = ?", [skill])
        if mute:
            table.insert({"skill": skill})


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
