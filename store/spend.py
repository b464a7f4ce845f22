"""The lines of the ledger of all spend, and their sums."""

import json
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from skillgauge.ledger import SLOT, Amount, Grouping, Line, midnight
from skillgauge.selection import Selection
from skillgauge.session import Tokens
from store.database import Store

_COLUMNS = ", ".join(Line._fields)
_INSERT = f"INSERT INTO spend ({_COLUMNS}, day, origin) VALUES ({', '.join('?' * (len(Line._fields) + 2))})"
_SUMS = "total(input), total(output), total(cache_read), total(cache_write), total(usd)"


class _Table(NamedTuple):
    name: str
    time: str
    is_priced: str


_DAYS, _LINES = _Table("spend_days", "day", "is_priced"), _Table("spend", "at", "usd IS NOT NULL")


def lines_of_bills(store: Store, bills: Iterable[str]) -> list[Line]:
    query = f"SELECT {_COLUMNS} FROM spend WHERE bill IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return [*map(Line._make, store.rows(query, json.dumps([*bills])))]


def drop_bills(store: Store, bills: Iterable[str]) -> None:
    store.run_many("DELETE FROM spend WHERE bill = ?", [(bill,) for bill in bills])


def add_lines(store: Store, lines: Iterable[Line], origin: str = "") -> None:
    store.run_many(_INSERT, [(*line, midnight(line.at), origin) for line in lines])


def own_lines(store: Store, agent: str, conversation: str) -> list[Line]:
    query = f"SELECT {_COLUMNS} FROM spend WHERE conversation = ? AND agent = ? AND origin = '' ORDER BY at"
    return [*map(Line._make, store.rows(query, conversation, agent))]


def queue_session(store: Store, agent: str, conversation: str) -> None:
    """In team mode: its spend or its run has changed. What the team had of it gives way to ours."""
    store.run("INSERT INTO unpushed (kind, key) VALUES ('session', ?)", f"{agent}:{conversation}")
    store.run("DELETE FROM spend WHERE conversation = ? AND agent = ? AND origin != ''", conversation, agent)


def amounts(store: Store, by: Grouping, within: Selection) -> list[Amount]:
    """Whole days come from their sums, and the rest from the lines."""
    since, until, _ = within
    first, end = _whole_days(since, until)
    if first >= end or not _days_are_local(store):
        first = end = until
    of_days = "day, ''" if by == "day" else f"0, {by}"
    of_lines = f"CAST(at / {SLOT} AS INTEGER) * {SLOT}, ''" if by == "day" else of_days
    return [
        *_summed(store, of_days, _DAYS, within._replace(since=first, until=end)),
        *_summed(store, of_lines, _LINES, within._replace(until=first)),
        *_summed(store, of_lines, _LINES, within._replace(since=end)),
    ]


def _whole_days(since: float, until: float) -> tuple[float, float]:
    """The first midnight in a period, and the last. An open end stays open."""
    first = since if since == -inf or midnight(since) == since else midnight(since, 1)
    return first, until if until == inf else midnight(until)


def daily_amounts(store: Store, by: Grouping, within: Selection) -> list[Amount]:
    """In order, of the days that begin `within`."""
    return _summed(store, "day, ''" if by == "day" else f"day, {by}", _DAYS, within)


def _summed(store: Store, at_and_key: str, table: _Table, within: Selection) -> list[Amount]:
    if within.since >= within.until:
        return []
    where, *values = within.condition(table.time)
    query = f"""SELECT {at_and_key}, model, waste, basis, {table.is_priced}, {_SUMS} FROM {table.name}
        WHERE {where} GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1"""
    return [
        Amount(at, key, model, waste, basis, Tokens(*map(round, counts)), usd if is_priced else None)
        for at, key, model, waste, basis, is_priced, *counts, usd in store.rows(query, *values)
    ]


def _days_are_local(store: Store) -> bool:
    """False where some were summed in another time zone."""
    return all(midnight(day) == day for (day,) in store.rows("SELECT DISTINCT day FROM spend_days"))
