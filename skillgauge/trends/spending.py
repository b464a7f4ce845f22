"""Which reading of a bill stands, and what the ledger adds up to."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import NamedTuple

from skillgauge.ledger import Amount, Grouping, Line, Row, Spend
from skillgauge.prices import Prices


class _Part(NamedTuple):
    tokens: int
    usd: float | None
    waste: str
    basis: str


def by_bill(lines: Iterable[Line]) -> dict[str, list[Line]]:
    bills: dict[str, list[Line]] = {}
    for line in lines:
        bills.setdefault(line.bill, []).append(line)
    return bills


def replaces(new: list[Line], old: list[Line], family: Collection[str], *, has_lost: bool) -> bool:
    """A call that a fork copied stays with the conversation in which it was first seen."""
    is_of_the_family = old[0].conversation in family or old[0].session_id in family
    if new == old or not is_of_the_family:
        return False
    return _fullness(new) > _fullness(old) if has_lost else _fullness(new) >= _fullness(old)


def _fullness(lines: list[Line]) -> tuple[bool, int]:
    """Counted tokens beat those guessed from text, and then more beat fewer."""
    return all(line.basis != "text" for line in lines), sum(line.tokens.total for line in lines)


def cost_of(amount: Amount, prices: Prices) -> float | None:
    """The owner's own price comes before the one that was stored."""
    own = prices.own(amount.model, amount.tokens)
    return amount.usd if own is None else own


def add_up(amounts: Iterable[Amount], by: Grouping, prices: Prices) -> Spend:
    """Days come in their order, and other rows with the dearest first."""
    parts: dict[str | None, list[_Part]] = {}
    for one in amounts:
        name = date.fromtimestamp(one.at).isoformat() if by == "day" else one.key or None
        parts.setdefault(name, []).append(_Part(one.tokens.total, cost_of(one, prices), one.waste, one.basis))
    rows = [_row(key, own, is_split=by == "skill") for key, own in parts.items()]
    rows.sort(key=lambda row: row.key or "")
    if by != "day":
        rows.sort(key=lambda row: (row.cost_usd or 0, row.tokens), reverse=True)
    return Spend(by, _row(None, [part for own in parts.values() for part in own], is_split=False), rows)


def _row(key: str | None, parts: Sequence[_Part], *, is_split: bool) -> Row:
    """`is_split` where rows divide a session between them."""
    estimated = ("text", "shared") if is_split else ("text",)
    return Row(
        key,
        *_total(parts),
        sum(part.tokens for part in parts if part.usd is None),
        any(part.basis in estimated for part in parts),
        sum(part.tokens for part in parts if part.basis == "text"),
        *_total([part for part in parts if part.waste == "idle"]),
        *_total([part for part in parts if part.waste == "failed"]),
    )


def _total(parts: Sequence[_Part]) -> tuple[int, float | None]:
    """Tokens and the known cost. Nothing costs 0, while the cost of parts that all lack a price is None."""
    tokens = sum(part.tokens for part in parts)
    costs = [part.usd for part in parts if part.usd is not None]
    if parts and not costs:
        return tokens, None
    return tokens, round(sum(costs), 6)
