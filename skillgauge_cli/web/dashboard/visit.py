"""What a visitor asks for in the address: a period, an order, a page of a list."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple, TypeVar

from skillgauge.errors import SkillgaugeError
from skillgauge.labels import AGENTS
from skillgauge.ledger import midnight
from skillgauge.selection import Selection, span_of
from skillgauge.wording import Lang
from skillgauge_cli.context import App
from store.database import Store

T = TypeVar("T")
Context = dict[str, Any]
PERIODS = (7, 30, 90)
PAGE = 50
CARRIED = ("days", "since", "until", "agent", "machine")  # Every link keeps these.


class NotFoundError(SkillgaugeError):
    """The address names a skill, version, finding or use that isn't there."""


class Order(NamedTuple):
    key: str
    rising: bool

    def sort(self, items: Iterable[T], keys: Mapping[str, Callable[[T], Any]]) -> list[T]:
        """What is unknown comes last, either way."""
        keyed = [(keys[self.key](item), item) for item in items]
        known = sorted((p for p in keyed if p[0] is not None), key=lambda p: p[0], reverse=not self.rising)
        return [item for _, item in known] + [item for key, item in keyed if key is None]


class Visit(NamedTuple):
    """`asked` holds no empty value, such as a form sends for a field that was left alone."""

    app: App
    store: Store
    lang: Lang
    asked: Mapping[str, str]

    @property
    def days(self) -> int | None:
        """Dates outrank it."""
        if "since" in self.asked or "until" in self.asked:
            return None
        return next((days for days in PERIODS if str(days) == self.asked.get("days")), None)

    @property
    def within(self) -> Selection:
        """Whole local days, so that a chart by day adds up to the total beside it."""
        now, since, until = time.time(), -inf, inf
        if self.days:
            since = midnight(now, 1 - self.days)
        if "since" in self.asked:
            since = midnight(span_of(self.asked["since"], now)[0])
        if "until" in self.asked:
            until = midnight(span_of(self.asked["until"], now)[1] - 1, 1)
        if since >= until:
            raise SkillgaugeError("The first day is after the last one.")
        return Selection(since, until, self.choice("agent", AGENTS))

    @property
    def number(self) -> int:
        """Of the page, in a list."""
        typed = self.asked.get("page", "1")
        if not re.fullmatch(r"[1-9][0-9]{0,8}", typed):
            raise SkillgaugeError("The page must be a number, from 1.")
        return int(typed)

    def choice(self, name: str, offered: Iterable[T]) -> T | None:
        return next((one for one in offered if one == self.asked.get(name)), None)

    def order(self, keys: Iterable[str], usual: Order) -> Order:
        key = self.choice("sort", keys)
        return Order(key, self.asked.get("dir") == "asc") if key else usual

    def paged(self, items: Sequence[object], size: int = PAGE) -> Context:
        start = (self.number - 1) * size
        return self.page(items[start : start + size], len(items), size)

    def page(self, rows: Sequence[object], count: int, size: int = PAGE) -> Context:
        return {"rows": rows, "count": count, "number": self.number, "size": size}
