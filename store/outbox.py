"""The uses that wait to be told, and the topics that have been told lately."""

from collections.abc import Iterable

from skillgauge.tallies import Totals, Waiting
from store.database import Store
from store.uses import matching

# Where the evidence is not at hand, a use that has a cause is queued as a problem.
_QUEUE_ALL = "INSERT OR IGNORE INTO outbox (use_id, problem) SELECT id, cause IS NOT NULL FROM uses"


def waiting(store: Store, skill: str | None = None, recent: int | None = None) -> list[Waiting]:
    """Of one skill, and of so many `recent` conversations, where these are given."""
    where, *values = _of_recent(skill, recent) if recent else matching(skill)
    query = f"""SELECT outbox.id, uses.id, {", ".join(Waiting._fields[2:])}
        FROM outbox CROSS JOIN uses ON uses.id = use_id WHERE {where}"""
    return [*map(Waiting._make, store.rows(query, *values))]


def _of_recent(skill: str | None, recent: int) -> tuple[str, *tuple[object, ...]]:
    where, *values = matching(skill)
    latest = f"""SELECT conversation FROM uses WHERE {where} AND skipped IS NULL GROUP BY 1
        ORDER BY max(started_at) DESC LIMIT ?"""
    values = [*values, *values, recent]
    return (f"{where} AND conversation IN ({latest})", *values)


def totals(store: Store) -> Totals:
    query = """SELECT count(*), count(DISTINCT skill), count(*) FILTER (WHERE outcome = 'failed')
        FROM uses WHERE skipped IS NULL"""
    return Totals(*store.rows(query)[0])


def queue(store: Store, use_id: str, *, problem: bool) -> None:
    store.run("INSERT OR REPLACE INTO outbox (use_id, problem) VALUES (?, ?)", use_id, problem)


def queue_recent(store: Store, skill: str | None, recent: int) -> None:
    """The settled, scored uses of so many conversations."""
    where, *values = _of_recent(skill, recent)
    store.run(f"{_QUEUE_ALL} WHERE {where} AND skipped IS NULL AND settled", *values)


def queue_since(store: Store, since: float) -> None:
    """The settled uses that were scored here and have no mark."""
    where = "settled AND coalesce(skipped, origin, marked) IS NULL AND started_at >= ?"
    store.run(f"{_QUEUE_ALL} WHERE {where}", since)


def restate(store: Store, use_id: str, *, problem: bool) -> None:
    """Only where it still waits."""
    store.run("UPDATE outbox SET problem = ? WHERE use_id = ?", problem, use_id)


def withdraw(store: Store, use_id: str) -> None:
    store.run("DELETE FROM outbox WHERE use_id = ?", use_id)


def strike_off(store: Store, rows: Iterable[int]) -> None:
    """By row, so that a use which was queued anew meanwhile stays."""
    store.run_many("DELETE FROM outbox WHERE id = ?", ((row,) for row in rows))


def announced(store: Store) -> dict[str, float]:
    """When each topic was last told."""
    return dict(store.rows("SELECT topic, at FROM announced"))


def put_announced(store: Store, topics: Iterable[str], now: float) -> None:
    store.run_many("INSERT OR REPLACE INTO announced VALUES (?, ?)", ((topic, now) for topic in topics))


def drop_announced(store: Store, topics: Iterable[str]) -> None:
    store.run_many("DELETE FROM announced WHERE topic = ?", ((topic,) for topic in topics))
