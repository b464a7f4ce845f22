"""The news of single uses: what is due now, and what is to be told again."""

from collections.abc import Iterable

from msgspec import Struct

from skillgauge.tallies import Tally, Trouble
from skillgauge.trends import troubles
from store import outbox
from store.database import Store
from store.uses import evidence_of, get_use


class Pending(Struct):
    troubles: list[Trouble]
    tallies: list[Tally]
    rows: list[int]


def pending(store: Store, now: float, *, skill: str | None, recent: int | None) -> Pending:
    """Of one skill, and of so many `recent` conversations, where these are given."""
    due = troubles.sendable(outbox.waiting(store, skill, recent), outbox.announced(store), now)
    found = [
        Trouble(troubles.topic_of(use), count, get_use(store, use.id), evidence_of(store, use.id))
        for use, count in troubles.problems(due, now)
    ]
    return Pending(found, troubles.tallies(due), [use.row for use in due])


def queue_again(store: Store, *, skill: str | None, recent: int) -> None:
    """Make news of the latest sessions' uses, whether or not they were announced before."""
    with store.transaction():
        outbox.queue_recent(store, skill, recent)
        outbox.drop_announced(store, set(map(troubles.topic_of, outbox.waiting(store, skill, recent))))


def mark_sent(store: Store, rows: Iterable[int], topics: Iterable[str], now: float) -> None:
    with store.transaction():
        outbox.strike_off(store, rows)
        outbox.put_announced(store, topics, now)
        old = [topic for topic, at in outbox.announced(store).items() if abs(at - now) > 2 * troubles.QUIET]
        outbox.drop_announced(store, old)
