"""Where tokens and money went: the lines that are stored, and the sums that are shown."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from skillgauge.session import Tokens, add_tokens

Grouping = Literal["agent", "day", "model", "project", "job", "skill"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
SLOT = 900  # Seconds. Every time zone's days begin on a quarter of an hour.
_EARLIEST = 3 * 86_400  # Windows has no local time near or before the epoch.
Waste = Literal["", "idle", "failed"]
# `shared`: a part, by estimate, of a total that was recorded. `text`: nothing was recorded.
Basis = Literal["recorded", "shared", "text"]


class Line(NamedTuple):
    """A part of a bill, which is one model call or, where the agent records no more, one session.

    A name that is empty is unknown, or there is none. `usd` leaves out the user's own prices.
    """

    bill: str
    conversation: str
    session_id: str
    at: float
    agent: str
    model: str
    project: str
    job: str
    skill: str
    waste: Waste
    basis: Basis
    input: int
    output: int
    cache_read: int
    cache_write: int
    usd: float | None

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input, self.output, self.cache_read, self.cache_write)

    def holding(self, tokens: Tokens, usd: float | None) -> "Line":
        """The same line with other amounts."""
        return Line._make((*self[:_AMOUNTS], *tokens, usd))


_AT, _AMOUNTS = Line._fields.index("at"), Line._fields.index("input")


class Amount(NamedTuple):
    """The sum of like lines. `at` is a time in their day, where they were summed by day, and else 0."""

    at: float
    key: str
    model: str
    waste: Waste
    basis: Basis
    tokens: Tokens
    usd: float | None


class Row(Struct):
    """`key` is None for what has none, such as the part outside any skill.

    A cost is that of the tokens that have a price, and None where there are tokens and none has.
    """

    key: str | None = None
    tokens: int = 0
    cost_usd: float | None = 0
    unpriced_tokens: int = 0
    estimated: bool = False
    estimated_tokens: int = 0
    idle_tokens: int = 0
    idle_usd: float | None = 0
    failed_tokens: int = 0
    failed_usd: float | None = 0


class Spend(Struct):
    by: Grouping
    total: Row
    rows: list[Row]


def midnight(at: float, days_later: int = 0) -> float:
    """The start of the local day."""
    day = date.fromtimestamp(max(at, _EARLIEST)) + timedelta(days_later)
    return datetime.combine(day, time()).timestamp()


def merged(lines: Iterable[Line]) -> list[Line]:
    """Joins those that no report tells apart."""
    alike: dict[object, list[Line]] = {}
    for line in lines:
        names = line[:_AT] + line[_AT + 1 : _AMOUNTS]
        alike.setdefault((names, line.at // SLOT, line.usd is None), []).append(line)
    return [_joined(group) if len(group) > 1 else group[0] for group in alike.values()]


def _joined(lines: list[Line]) -> Line:
    usd = None if lines[0].usd is None else sum(line.usd or 0 for line in lines)
    return lines[0].holding(add_tokens(line.tokens for line in lines), usd)
