"""Spend as stacked bars, one for each day or, over a long time, each week."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from math import inf
from typing import NamedTuple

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


def draw_spend(
    days: Sequence[DaySpend], within: Selection, keys: Sequence[str] | None, lang: Lang, *, in_usd: bool
) -> Chart | None:
    """`keys` have a colour each, and their waste is hatched. Without them, waste is the colour."""
    if not any(one.usd if in_usd else one.tokens for one in days):
        return None
    first, last = _ends(days, within)
    length = (last - first).days + 1
    step = 1 if length <= _MOST_DAYS else 7 * -(-length // (7 * _MOST_BARS))
    starts = [first + timedelta(at) for at in range(0, length, step)]
    stacks: list[dict[str, float]] = [defaultdict(float) for _ in starts]
    unpriced = [0] * len(starts)
    for one in days:
        at = max((date.fromtimestamp(one.day) - first).days // step, 0)
        if in_usd and one.usd is None:
            unpriced[at] += one.tokens
        else:
            stacks[at][_kind(one, keys)] += (one.usd or 0) if in_usd else one.tokens

    def word(amount: float) -> str:
        return units.usd(amount) if in_usd else units.tokens(amount, lang)

    def tip(own: dict[str, float], left_out: int) -> str:
        total = word(sum(own.values()))
        waste = word(sum(amount for kind, amount in own.items() if kind.endswith(("warn", "bad", "waste"))))
        said = tr(lang, "{total}, of which {waste} idle or failed", total=total, waste=waste)
        more = tr(lang, "; {count} tokens have no price", count=units.tokens(left_out, lang))
        return said + more if left_out else said

    top = ceiling(max(sum(own.values()) for own in stacks))
    names = [day_label(start, lang, with_year=length > 300) for start in starts]
    chart = frame(names, 0, top, "${:,g}".format if in_usd else word, map(tip, stacks, unpriced))
    chart.bars = stack([sorted(own.items(), key=_layer) for own in stacks], top)
    # A dash under the axis, so that what has no price does not pass for nothing.
    dashes = stack([[("unpriced", count)] for count in unpriced], top)
    chart.bars += [dash._replace(y=102, height=2) for dash in dashes]
    chart.periods = [(start, min(start + timedelta(step - 1), last)) for start in starts]
    chart.days = step
    return chart


def _ends(days: Sequence[DaySpend], within: Selection) -> tuple[date, date]:
    """A period that is open at its end runs to today, and all time to the last day with spend."""
    start = days[0].day if within.since == -inf else max(within.since, days[0].day - 366 * 86_400)
    is_bounded = (within.since, within.until) != (-inf, inf)
    end = max(min(within.until - 1, time.time()) if is_bounded else 0, days[-1].day)
    return date.fromtimestamp(max(start, 86_400)), date.fromtimestamp(end)


def _kind(one: DaySpend, keys: Sequence[str] | None) -> str:
    if keys is None:
        return _BY_WASTE[one.waste]
    colour = "outside" if one.key is None else f"c{keys.index(one.key)}" if one.key in keys else "other"
    return f"{colour} waste" if one.waste else colour


def _layer(part: tuple[str, float]) -> tuple[bool, str]:
    """Useful spend lies at the bottom."""
    return part[0] != "fine", part[0]
