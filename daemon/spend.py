"""Keeps the ledger of all spend, and sums it up at the owner's prices."""

from collections.abc import Collection, Iterable

from skillgauge.ledger import Grouping, Line, Spend
from skillgauge.prices import Prices
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.trends.spending import add_up, by_bill, replaces
from store import spend
from store.database import Store


def put_lines(store: Store, lines: Iterable[Line], family: Collection[str], *, has_lost: bool) -> bool:
    """Stores the bills that are new or have changed, and says whether any was. None is ever taken away.

    `family` are the sessions of their conversation, of which a part is gone if `has_lost`.
    """
    bills = by_bill(lines)
    stored = by_bill(spend.lines_of_bills(store, bills))
    changed = [
        bill
        for bill, new in bills.items()
        if bill not in stored or replaces(new, stored[bill], family, has_lost=has_lost)
    ]
    replaced = [stored[bill][0] for bill in changed if bill in stored]  # A line of each.
    spend.drop_bills(store, [old.bill for old in replaced])
    for old in replaced:
        has_moved = old.conversation != bills[old.bill][0].conversation
        if has_moved and store.get("team"):  # The team must hear that its old conversation has less.
            spend.queue_session(store, old.agent, old.conversation)
    spend.add_lines(store, (line for bill in changed for line in bills[bill]))
    return bool(changed)


def spend_by(store: Store, by: Grouping, prices: Prices, within: Selection = EVERYTHING) -> Spend:
    return add_up(spend.amounts(store, by, within), by, prices)
