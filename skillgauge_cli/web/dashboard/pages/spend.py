"""Where tokens and money went, day by day."""

from collections.abc import Callable
from typing import Any

from daemon.spend import spend_by
from skillgauge.labels import AGENTS
from skillgauge.ledger import GROUPINGS, Grouping, Row
from skillgauge.prices import Prices
from skillgauge.reports.spend import remarks, row_name
from skillgauge.selection import Selection
from skillgauge.trends.spending import cost_of
from skillgauge_cli.web.dashboard.spend_chart import COLOURS, DaySpend, draw_spend
from skillgauge_cli.web.dashboard.visit import Context, Order, Visit
from store.database import Store
from store.spend import daily_amounts

_FEW_UNPRICED = 0.1  # Beyond this share of the tokens, a chart in USD would mislead.
_ORDERS: dict[str, Callable[[Row], Any]] = {
    "name": lambda row: row.key and row.key.casefold(),
    "cost": lambda row: row.cost_usd,
    "tokens": lambda row: row.tokens,
    "idle": lambda row: row.idle_tokens / (row.tokens or 1),
    "failed": lambda row: row.failed_tokens / (row.tokens or 1),
    "unpriced": lambda row: row.unpriced_tokens / (row.tokens or 1),
}


def spend(visit: Visit) -> Context:
    by = visit.choice("by", GROUPINGS) or "skill"
    shown = spent(visit, by, is_split=by != "day")
    usual = Order("name", rising=False) if by == "day" else _largest_first(in_usd=shown["in_usd"])
    order = visit.order(_ORDERS, usual)
    return shown | visit.paged(order.sort(shown["ranked"], _ORDERS), 25) | {"by": by, "order": order}


def spent(visit: Visit, by: Grouping, *, is_split: bool) -> Context:
    """The totals and the chart. `is_split` colours it by the largest rows, and not by waste."""
    prices, within = Prices(visit.app.settings.prices), visit.within
    found = spend_by(visit.store, by, prices, within)
    in_usd = _is_in_usd(visit, found.total)
    ranked = _largest_first(in_usd=in_usd).sort(found.rows, _ORDERS)
    keys = [row.key for row in ranked if row.key][:COLOURS] if is_split else None
    days = spend_by_day(visit.store, by if is_split else "day", prices, within)

    def name_of(row: Row) -> str:
        if by == "agent" and row.key in AGENTS:
            return AGENTS[row.key]
        return row_name(row, by, visit.lang)

    return {
        "total": found.total,
        "partly_priced": {one.waste for one in days if one.usd is None},
        "ranked": ranked,
        "in_usd": in_usd,
        "keys": keys,
        "name_of": name_of,
        "remarks": remarks(found),
        "daily": draw_spend(days, within, keys, visit.lang, in_usd=in_usd),
    }


def _is_in_usd(visit: Visit, total: Row) -> bool:
    """As the visitor chose, or else where nearly all tokens have a price."""
    if unit := visit.choice("unit", ("usd", "tokens")):
        return unit == "usd"
    return total.unpriced_tokens <= _FEW_UNPRICED * total.tokens


def _largest_first(*, in_usd: bool) -> Order:
    return Order("cost" if in_usd else "tokens", rising=False)


def spend_by_day(store: Store, by: Grouping, prices: Prices, within: Selection) -> list[DaySpend]:
    return [
        DaySpend(one.at, one.key or None, one.waste, one.tokens.total, cost_of(one, prices))
        for one in daily_amounts(store, by, within)
    ]
