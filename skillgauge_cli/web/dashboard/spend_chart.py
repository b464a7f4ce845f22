"""Spend as stacked bars, one for each day or, over a long time, each week."""

import time
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from math import ceil, inf
from typing import NamedTuple

from msgspec import Struct

from skillgauge.reports import units
from skillgauge.selection import Selection
from skillgauge.wording import Lang, tr
from skillgauge_cli.web.dashboard.charts import Chart, ceiling, day_label, frame, stack

COLOURS = 5
_MOST_DAYS = 125
_MOST_BARS = 160
_BY_WASTE = {"": "fine", "idle": "warn", "failed": "bad"}


class DaySpend(NamedTuple):
    day: float
    key: str | None
    waste: str
    tokens: int
    usd: float | None

    def amount(self, *, in_usd: bool) -> float | None:
        return self.usd if in_usd else self.tokens


class _Period(Struct):
    """One bar. `amounts` are by CSS class, and `unpriced` counts the tokens that they leave out."""

    first: date
    last: date
    amounts: dict[str, float] = {}
    unpriced: int = 0

    @property
    def total(self) -> float:
        return sum(self.amounts.values())

    @property
    def waste(self) -> float:
        return sum(amount for kind, amount in self.amounts.items() if kind.endswith(("warn", "bad", "waste")))


def draw_spend(
    days: Sequence[DaySpend], within: Selection, keys: Sequence[str] | None, lang: Lang, *, in_usd: bool
) -> Chart | None:
    """`keys` have a colour each, and their waste is hatched. Without them, waste is the colour."""
    if not any(one.amount(in_usd=in_usd) for one in days):
        return None
    first, last = _ends(days, within)
    length = (last - first).days + 1
    step = 1 if length <= _MOST_DAYS else 7 * ceil(length / (7 * _MOST_BARS))
    periods = _periods(first, last, step)
    for one in days:
        period = periods[max((date.fromtimestamp(one.day) - first).days // step, 0)]
        amount, kind = one.amount(in_usd=in_usd), _kind(one, keys)
        if amount is None:
            period.unpriced += one.tokens
        else:
            period.amounts[kind] = period.amounts.get(kind, 0.0) + amount
    chart = _draw(periods, lang, in_usd=in_usd, with_year=length > 300)
    chart.days = step
    return chart


def _periods(first: date, last: date, step: int) -> list[_Period]:
    """Empty ones of `step` days each. The last may be shorter."""
    starts = [first + timedelta(at) for at in range(0, (last - first).days + 1, step)]
    return [_Period(start, min(start + timedelta(step - 1), last)) for start in starts]


def _draw(periods: list[_Period], lang: Lang, *, in_usd: bool, with_year: bool) -> Chart:
    word: Callable[[float], str] = units.usd if in_usd else partial(units.tokens, lang=lang)
    top = ceiling(max(period.total for period in periods))
    names = [day_label(period.first, lang, with_year=with_year) for period in periods]
    tips = [_tip(period, word, lang) for period in periods]
    chart = frame(names, 0, top, "${:,g}".format if in_usd else word, tips)
    chart.bars = stack([sorted(period.amounts.items(), key=_layer) for period in periods], top)
    # A dash under the axis, so that what has no price does not pass for nothing.
    dashes = stack([[("unpriced", period.unpriced)] for period in periods], top)
    chart.bars += [dash._replace(y=102, height=2) for dash in dashes]
    chart.periods = [(period.first, period.last) for period in periods]
    return chart


def _tip(period: _Period, word: Callable[[float], str], lang: Lang) -> str:
    total, waste = word(period.total), word(period.waste)
    said = tr(lang, "{total}, of which {waste} idle or failed", total=total, waste=waste)
    if period.unpriced:
        said += tr(lang, "; {count} tokens have no price", count=units.tokens(period.unpriced, lang))
    return said


def _ends(days: Sequence[DaySpend], within: Selection) -> tuple[date, date]:
    """A period that is open at its end runs to today, and all time to the last day with spend."""
    start = days[0].day if within.since == -inf else max(within.since, days[0].day - 366 * 86_400)
    end = days[-1].day
    if (within.since, within.until) != (-inf, inf):
        end = max(end, min(within.until - 1, time.time()))
    return date.fromtimestamp(max(start, 86_400)), date.fromtimestamp(end)


def _kind(one: DaySpend, keys: Sequence[str] | None) -> str:
    """The CSS classes of its part of a bar."""
    if keys is None:
        return _BY_WASTE[one.waste]
    if one.key is None:
        colour = "outside"
    elif one.key in keys:
        colour = f"c{keys.index(one.key)}"
    else:
        colour = "other"
    return f"{colour} waste" if one.waste else colour


def _layer(part: tuple[str, float]) -> tuple[bool, str]:
    """Useful spend lies at the bottom."""
    return part[0] != "fine", part[0]
