"""Keeps the ledger of all spend, and sums it up."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from math import inf
from typing import Any, NamedTuple

from skillgauge.ledger import SLOT, Grouping, Line, Row, Spend, midnight
from skillgauge.prices import Prices
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.session import Tokens
from store.database import Store

_COLUMNS = ", ".join(Line._fields)
_INSERT = f"INSERT INTO spend ({_COLUMNS}, day, origin) VALUES ({', '.join('?' * (len(Line._fields) + 2))})"
_SUMS = "total(input), total(output), total(cache_read), total(cache_write), total(usd)"


class _Part(NamedTuple):
    tokens: int
    usd: float | None
    waste: str
    basis: str


def put_lines(store: Store, lines: Iterable[Line], family: Collection[str], *, has_lost: bool) -> bool:
    """Stores the bills that are new or have changed, and says whether any was. None is ever taken away.

    `family` are the sessions of their conversation, of which a part is gone if `has_lost`.
    """
    bills = _by_bill(lines)
    query = f"SELECT {_COLUMNS} FROM spend WHERE bill IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    stored = _by_bill(map(Line._make, store.rows(query, json.dumps([*bills]))))
    changed = [
        bill
        for bill, new in bills.items()
        if bill not in stored or _replaces(new, stored[bill], family, has_lost=has_lost)
    ]
    replaced = [stored[bill][0] for bill in changed if bill in stored]
    store.run_many("DELETE FROM spend WHERE bill = ?", [(old.bill,) for old in replaced])
    for old in replaced:
        if old.conversation != bills[old.bill][0].conversation and store.get("team"):
            queue_session(store, old.agent, old.conversation)
    add_lines(store, (line for bill in changed for line in bills[bill]))
    return bool(changed)


def add_lines(store: Store, lines: Iterable[Line], origin: str = "") -> None:
    store.run_many(_INSERT, [(*line, midnight(line.at), origin) for line in lines])


def own_lines(store: Store, agent: str, conversation: str) -> list[Line]:
    query = f"SELECT {_COLUMNS} FROM spend WHERE conversation = ? AND agent = ? AND origin = '' ORDER BY at"
    return [*map(Line._make, store.rows(query, conversation, agent))]


def queue_session(store: Store, agent: str, conversation: str) -> None:
    """In team mode: its spend or its run has changed. What the team had of it gives way to ours."""
    store.run("INSERT INTO unpushed (kind, key) VALUES ('session', ?)", f"{agent}:{conversation}")
    store.run("DELETE FROM spend WHERE conversation = ? AND agent = ? AND origin != ''", conversation, agent)


def _by_bill(lines: Iterable[Line]) -> dict[str, list[Line]]:
    bills: dict[str, list[Line]] = {}
    for line in lines:
        bills.setdefault(line.bill, []).append(line)
    return bills


def _replaces(new: list[Line], old: list[Line], family: Collection[str], *, has_lost: bool) -> bool:
    """A call that a fork copied stays with the conversation in which it was first seen."""
    if new == old or not (old[0].conversation in family or old[0].session_id in family):
        return False
    return _fullness(new) > _fullness(old) if has_lost else _fullness(new) >= _fullness(old)


def _fullness(lines: list[Line]) -> tuple[bool, int]:
    return all(line.basis != "text" for line in lines), sum(line.tokens.total for line in lines)


def spend_by(store: Store, by: Grouping, prices: Prices, within: Selection = EVERYTHING) -> Spend:
    """Days come in their order, and other rows with the dearest first."""
    parts: dict[str | None, list[_Part]] = {}
    for key, model, waste, basis, is_priced, *counts, usd in _sums(store, by, within):
        tokens = Tokens(*map(round, counts))
        if (cost := prices.own(model, tokens)) is None and is_priced:
            cost = usd
        name = date.fromtimestamp(key).isoformat() if by == "day" else key or None
        parts.setdefault(name, []).append(_Part(tokens.total, cost, waste, basis))
    rows = [_row(key, own, is_split=by == "skill") for key, own in parts.items()]
    rows.sort(key=lambda row: row.key or "")
    if by != "day":
        rows.sort(key=lambda row: (row.cost_usd or 0, row.tokens), reverse=True)
    return Spend(by, _row(None, [part for own in parts.values() for part in own], is_split=False), rows)


def _row(key: str | None, parts: Sequence[_Part], *, is_split: bool) -> Row:
    """`is_split` where rows divide a session between them."""
    idle, failed = ([part for part in parts if part.waste == waste] for waste in ("idle", "failed"))
    return Row(
        key,
        *_amount(parts),
        sum(part.tokens for part in parts if part.usd is None),
        any(part.basis == "text" or (is_split and part.basis == "shared") for part in parts),
        sum(part.tokens for part in parts if part.basis == "text"),
        *_amount(idle),
        *_amount(failed),
    )


def _amount(parts: Sequence[_Part]) -> tuple[int, float | None]:
    costs = [part.usd for part in parts if part.usd is not None]
    return sum(part.tokens for part in parts), round(sum(costs), 6) if costs or not parts else None


def _sums(store: Store, by: Grouping, within: Selection) -> list[Any]:
    """Whole days come from their sums, and the rest from the lines."""
    since, until, _ = within
    first = since if since == -inf or midnight(since) == since else midnight(since, 1)
    end = until if until == inf else midnight(until)
    if first >= end or not _days_are_local(store):
        first = end = until
    key = f"CAST(at / {SLOT} AS INTEGER) * {SLOT}" if by == "day" else by
    spans = [
        (f"{by}, model, waste, basis, is_priced, {_SUMS} FROM spend_days", "day", first, end),
        (f"{key}, model, waste, basis, usd IS NOT NULL, {_SUMS} FROM spend", "at", since, first),
        (f"{key}, model, waste, basis, usd IS NOT NULL, {_SUMS} FROM spend", "at", end, until),
    ]
    rows = []
    for selected, time, start, stop in spans:
        if start < stop:
            where, *values = within._replace(since=start, until=stop).condition(time)
            rows += store.rows(f"SELECT {selected} WHERE {where} GROUP BY 1, 2, 3, 4, 5", *values)
    return rows


def _days_are_local(store: Store) -> bool:
    """False where some were summed in another time zone."""
    return all(midnight(day) == day for (day,) in store.rows("SELECT DISTINCT day FROM spend_days"))
