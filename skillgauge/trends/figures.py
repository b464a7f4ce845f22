"""What a set of uses adds up to."""

from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import fmean

from msgspec import Struct

from skillgauge.results import DECIDED, SUCCEEDED
from skillgauge.tallies import Point

_Z95 = 1.96


class Figures(Struct):
    """Scores leave out failures of the environment. The success rate counts decided uses only."""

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
    verified, unverified, failed = (sum(p.outcome == o for p in points) for o in (*SUCCEEDED, "failed"))
    succeeded = verified + unverified
    own = [p for p in points if p.outcome != "failed" or p.blame != "environment"]
    priced = [p for p in points if p.cost_usd is not None]
    priced_successes = sum(p.outcome in SUCCEEDED for p in priced)
    checked = [p for p in own if p.outcome in DECIDED]
    checks = sum(p.steps_required + p.forbidden for p in checked)
    return Figures(
        uses=len(points),
        verified=verified,
        unverified=unverified,
        failed=failed,
        success_rate=round(succeeded / (succeeded + failed), 3) if succeeded + failed else None,
        success_interval=wilson(succeeded, succeeded + failed),
        overall_score=mean(p.overall_score for p in own),
        effectiveness=mean(p.effectiveness for p in own),
        efficiency=mean(p.efficiency for p in own),
        cost=mean(p.cost for p in own),
        cpsr=round(sum(p.cost_usd or 0 for p in priced) / priced_successes, 6) if priced_successes else None,
        mean_tokens=mean((p.total_tokens for p in points), 0),
        mean_duration_ms=mean((p.duration_ms for p in points), 0),
        deviation_rate=mean((p.deviated for p in points), 3),
        protocol_adherence=round(sum(p.steps_done for p in checked) / checks, 3) if checks else None,
    )


def by_agent(points: Sequence[Point]) -> dict[tuple[str, str | None], Figures]:
    """For each agent and model, the most used first."""
    groups: dict[tuple[str, str | None], list[Point]] = {}
    for point in points:
        groups.setdefault((point.agent, point.model), []).append(point)
    return {key: figures(own) for key, own in sorted(groups.items(), key=lambda group: -len(group[1]))}


def mean(values: Iterable[float | None], digits: int = 2) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), digits) if known else None


def wilson(hits: int, trials: int) -> tuple[float, float] | None:
    """The 95% interval of a share. Unlike the usual formula, it is honest about 3 of 3."""
    if not trials:
        return None
    centre = hits + _Z95**2 / 2
    spread = _Z95 * sqrt(hits * (trials - hits) / trials + _Z95**2 / 4)
    low, high = ((centre + sign * spread) / (trials + _Z95**2) for sign in (-1, 1))
    return round(max(low, 0), 3), round(min(high, 1), 3)
