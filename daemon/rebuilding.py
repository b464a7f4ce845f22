"""Which news a rebuilt database still owes."""

from store import alerts, ledgers, outbox
from store.database import Store
from store.salvage import Salvage

_DAY = 86_400


def restore_news(store: Store, salvage: Salvage) -> None:
    """Call it once the history is read again. What may not have been told is told, and the rest is not."""
    told = ledgers.read_ledger(store.folder, ledgers.TOLD)
    with store.transaction():
        if "outbox" in salvage.damaged:
            outbox.queue_since(store, store.get("news_since") or 0)
        outbox.strike_off(store, _told_before(store, salvage, told))
        if told is not None:
            alerts.mark_sent(store, told)
            store.set("summarised", store.get("summarised") or "meta" in salvage.damaged)


def _told_before(store: Store, salvage: Salvage, told: set[str] | None) -> list[int]:
    """The rows of the outbox that only the rebuild has put there."""
    told_until = _surely_told_until(store, salvage) if told is None else 0
    again = [u for u in outbox.waiting(store) if u.row > salvage.last_news and u.id not in salvage.waiting]
    names = ledgers.names_of_news(store, [use.row for use in again])
    return [
        use.row
        for use, name in zip(again, names, strict=True)
        if name in (told or ()) or use.started_at <= told_until
    ]


def _surely_told_until(store: Store, salvage: Salvage) -> float:
    """For want of a ledger, where uses were lost and the outbox is whole. 0 otherwise.

    A use that began a day before the last tick had settled by then.
    """
    if "uses" not in salvage.damaged or "outbox" in salvage.damaged:
        return 0
    return (store.get("last_tick") or 0) - _DAY
