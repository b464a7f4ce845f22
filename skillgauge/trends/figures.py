"""What a set of scored uses adds up to. `Summary` defines each figure, for every surface that shows one."""

from collections.abc import Iterable, Sequence
from math import floor, fsum, sqrt
from operator import attrgetter
from typing import Protocol

from msgspec import Struct

from skillgauge.results import DECIDED, SUCCEEDED
from skillgauge.tallies import Group, Point, Total

DIMENSIONS = ("effectiveness", "efficiency", "cost")
_COLUMNS = (
    *("overall_score", *DIMENSIONS, "cost_usd", "total_tokens", "duration_ms"),
    *("deviated", "steps_required", "steps_done", "forbidden"),
)
_Z95 = 1.96
_NOISE = 1e-6  # Of the last digit kept: what the order of adding may have changed.


class Summary:
    """A figure that no use gives is None. It needs groups that have a total of the column that it reads."""

    def __init__(self, groups: Iterable[Group] = ()) -> None:
        self.groups = list(groups)

    @property
    def uses(self) -> int:
        return sum(group.uses for group in self.groups)

    def count(self, *outcomes: str) -> int:
        return self._among(outcomes).uses

    @property
    def succeeded(self) -> int:
        return self.count(*SUCCEEDED)

    @property
    def failed(self) -> int:
        return self.count("failed")

    @property
    def failed_environment(self) -> int:
        return self.uses - self._own.uses

    @property
    def last_used(self) -> float | None:
        return max((group.last_at for group in self.groups), default=None)

    @property
    def success_rate(self) -> float | None:
        """Of the uses that succeeded or failed."""
        return _ratio(self.succeeded, self.count(*DECIDED), 3)

    @property
    def success_interval(self) -> tuple[float, float] | None:
        return wilson(self.succeeded, self.count(*DECIDED))

    def score(self, name: str = "overall_score") -> float | None:
        """The mean overall score, or that of one of `DIMENSIONS`, without the environment's failures."""
        return _ratio(*self._own._total(name), 2)

    @property
    def priced(self) -> int:
        """The uses whose cost is known."""
        return self._total("cost_usd").known

    @property
    def cost_usd(self) -> float | None:
        return _rounded(self._total("cost_usd").sum, 6) if self.priced else None

    @property
    def cpsr(self) -> float | None:
        """The cost of all uses for each success, over those whose cost is known."""
        return _ratio(self._total("cost_usd").sum, self._among(SUCCEEDED).priced, 6)

    @property
    def mean_tokens(self) -> float | None:
        return _ratio(*self._total("total_tokens"), 0)

    @property
    def mean_duration_ms(self) -> float | None:
        return _ratio(*self._total("duration_ms"), 0)

    @property
    def deviation_rate(self) -> float | None:
        return _ratio(*self._total("deviated"), 3)

    @property
    def protocol_adherence(self) -> float | None:
        """Steps done for each step owed or rule broken, in decided uses that the environment let run."""
        done, required, broken = (
            self._own._among(DECIDED)._total(name).sum
            for name in ("steps_done", "steps_required", "forbidden")
        )
        return _ratio(done, required + broken, 3)

    @property
    def _own(self) -> "Summary":
        """A failure of the environment is counted, but says nothing of the skill."""
        return Summary(g for g in self.groups if (g.outcome, g.blame) != ("failed", "environment"))

    def _among(self, outcomes: Sequence[str]) -> "Summary":
        return Summary(group for group in self.groups if group.outcome in outcomes)

    def _total(self, column: str) -> Total:
        totals = [group.totals[column] for group in self.groups]
        return Total(fsum(total.sum for total in totals), sum(total.known for total in totals))


class Scored(Protocol):
    @property
    def outcome(self) -> str | None: ...

    @property
    def blame(self) -> str | None: ...

    @property
    def started_at(self) -> float: ...


def summarise(uses: Iterable[Scored], columns: Sequence[str] = _COLUMNS) -> Summary:
    """Of uses that are at hand, and have these columns. The store gives the same groups of its own."""
    alike: dict[tuple[str | None, str | None], list[Scored]] = {}
    for use in uses:
        alike.setdefault((use.outcome, use.blame), []).append(use)
    return Summary(
        Group(*key, len(own), max(use.started_at for use in own), {c: _total(own, c) for c in columns})
        for key, own in alike.items()
    )


def _total(uses: Sequence[Scored], column: str) -> Total:
    known = [value for value in map(attrgetter(column), uses) if value is not None]
    return Total(fsum(known), len(known))


class Figures(Struct):
    """A `Summary` as `evaluate` and `history` print it."""

    uses: int
    verified: int
    unverified: int
    failed: int
    success_rate: float | None
    success_interval: tuple[float, float] | None
    overall_score: float | None
    effectiveness: float | None
    efficiency: float | None
    cost: float | None
    cpsr: float | None
    mean_tokens: float | None
    mean_duration_ms: float | None
    deviation_rate: float | None
    protocol_adherence: float | None


def figures(points: Sequence[Point]) -> Figures:
    summary = summarise(points)
    return Figures(
        uses=summary.uses,
        verified=summary.count("verified"),
        unverified=summary.count("unverified"),
        failed=summary.failed,
        success_rate=summary.success_rate,
        success_interval=summary.success_interval,
        overall_score=summary.score(),
        effectiveness=summary.score("effectiveness"),
        efficiency=summary.score("efficiency"),
        cost=summary.score("cost"),
        cpsr=summary.cpsr,
        mean_tokens=summary.mean_tokens,
        mean_duration_ms=summary.mean_duration_ms,
        deviation_rate=summary.deviation_rate,
        protocol_adherence=summary.protocol_adherence,
    )


def by_agent(points: Sequence[Point]) -> dict[tuple[str, str | None], Figures]:
    """For each agent and model, the most used first."""
    groups: dict[tuple[str, str | None], list[Point]] = {}
    for point in points:
        groups.setdefault((point.agent, point.model), []).append(point)
    return {key: figures(own) for key, own in sorted(groups.items(), key=lambda group: -len(group[1]))}


def wilson(hits: int, trials: int) -> tuple[float, float] | None:
    """The 95% interval of a share. Unlike the usual formula, it is honest about 3 of 3."""
    if not trials:
        return None
    centre = hits + _Z95**2 / 2
    spread = _Z95 * sqrt(hits * (trials - hits) / trials + _Z95**2 / 4)
    low, high = ((centre + sign * spread) / (trials + _Z95**2) for sign in (-1, 1))
    return round(max(low, 0), 3), round(min(high, 1), 3)


def _ratio(part: float, whole: float, digits: int) -> float | None:
    return _rounded(part / whole, digits) if whole else None


def _rounded(value: float, digits: int) -> float:
    """A half goes up, however the floats fell. Means of scores often end in one."""
    scale = 10.0**digits
    return floor(value * scale + 0.5 + _NOISE) / scale
