"""News that waits to be sent, and what has been sent lately."""

from collections.abc import Iterable

from msgspec import Struct

from skillgauge.tallies import Tally, Totals, Trouble
from store.database import Store
from store.uses import evidence_of, get_use, matching

_DAY = 86_400
_POOR = 3  # An overall score below this is a problem even where nothing failed.
_PROBLEM = f"(problem OR coalesce(overall_score < {_POOR} AND NOT provisional, 0))"
_TOPIC = "skill || ' ' || coalesce(cause, 'poor')"


class Pending(Struct):
    troubles: list[Trouble]
    tallies: list[Tally]
    rows: list[int]


def pending(store: Store, now: float, *, skill: str | None = None, recent: int | None = None) -> Pending:
    """A problem whose skill and cause were announced within a day waits, and goes out later with a count."""
    where, *values = matching(skill)
    if recent:
        where += f" AND conversation IN ({_recent_conversations(where)})"
        values += [*values, recent]
    sendable = f"""FROM outbox CROSS JOIN uses ON uses.id = use_id WHERE {where} AND outbox.id <= ?
        AND NOT ({_PROBLEM} AND {_TOPIC} IN (SELECT topic FROM announced WHERE abs(at - ?) < {_DAY}))"""
    values += [store.value("SELECT max(id) FROM outbox"), now]
    rows = [row for (row,) in store.rows(f"SELECT outbox.id {sendable}", *values)]
    if not rows:
        return Pending([], [], [])
    grouped = f"""SELECT {_TOPIC}, count(*), uses.id, max(started_at) {sendable} AND {_PROBLEM} GROUP BY 1
        ORDER BY max(started_at) > ? - 7 * {_DAY} DESC, outcome = 'failed' DESC, count(*) DESC,
        max(started_at) DESC"""
    troubles = [
        Trouble(topic, count, get_use(store, use_id), evidence_of(store, use_id))
        for topic, count, use_id, _ in store.rows(grouped, *values, now)
    ]
    tallied = f"""SELECT skill, count(*), sum(outcome IS 'failed'), avg(overall_score) {sendable}
        GROUP BY skill ORDER BY 2 DESC, 1"""
    return Pending(troubles, [Tally(*row) for row in store.rows(tallied, *values)], rows)


def totals(store: Store) -> Totals:
    query = """SELECT count(*), count(DISTINCT skill), count(*) FILTER (WHERE outcome = 'failed')
        FROM uses WHERE skipped IS NULL"""
    return Totals(*store.rows(query)[0])


def queue_again(store: Store, *, skill: str | None, recent: int) -> None:
    """Make news of the latest sessions' uses, whether or not they were announced before."""
    where, *values = matching(skill)
    latest = f"""FROM uses WHERE {where} AND skipped IS NULL AND settled
        AND conversation IN ({_recent_conversations(where)})"""
    with store.transaction():
        store.run(
            f"INSERT OR IGNORE INTO outbox (use_id, problem) SELECT id, cause IS NOT NULL {latest}",
            *values,
            *values,
            recent,
        )
        store.run(
            f"DELETE FROM announced WHERE topic IN (SELECT {_TOPIC} {latest})", *values, *values, recent
        )


def _recent_conversations(where: str) -> str:
    return f"""SELECT conversation FROM uses WHERE {where} AND skipped IS NULL GROUP BY 1
        ORDER BY max(started_at) DESC LIMIT ?"""


def queue(store: Store, use_id: str, *, problem: bool) -> None:
    store.run("INSERT OR REPLACE INTO outbox (use_id, problem) VALUES (?, ?)", use_id, problem)


def restate(store: Store, use_id: str, *, problem: bool) -> None:
    """Only where it still waits."""
    store.run("UPDATE outbox SET problem = ? WHERE use_id = ?", problem, use_id)


def withdraw(store: Store, use_id: str) -> None:
    store.run("DELETE FROM outbox WHERE use_id = ?", use_id)


def is_fresh(store: Store, topic: str, now: float) -> bool:
    return not store.value(f"SELECT 1 FROM announced WHERE topic = ? AND abs(at - ?) < {_DAY}", topic, now)


def mark_sent(store: Store, rows: Iterable[int], topics: Iterable[str], now: float) -> None:
    with store.transaction():
        store.run_many("DELETE FROM outbox WHERE id = ?", ((row,) for row in rows))
        store.run_many("INSERT OR REPLACE INTO announced VALUES (?, ?)", ((topic, now) for topic in topics))
        store.run(f"DELETE FROM announced WHERE abs(at - ?) > 2 * {_DAY}", now)
