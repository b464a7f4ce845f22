"""Means, deviations, and the interval of a paired difference."""

from collections.abc import Iterable, Sequence
from math import ceil, cos, pi, sqrt, tan
from statistics import fmean, stdev

from msgspec import Struct

from skillgauge.wording import Note, note

_TAIL = 0.025
FEWEST_PAIRS = 6  # With fewer, the interval of `paired` includes zero even if they all agree.


class Spread(Struct, frozen=True):
    """`stddev` is the sample's. skill-creator's format has it as 0 for one value, so `n` is given too."""

    mean: float
    stddev: float
    min: float
    max: float
    n: int


class Paired(Struct, frozen=True):
    """A difference in pass rate, with its 95% interval."""

    mean: float
    low: float
    high: float
    cases: int
    pairs: int


def spread(values: Iterable[float | None]) -> Spread | None:
    if not (known := [value for value in values if value is not None]):
        return None
    deviation = stdev(known) if len(known) > 1 else 0.0
    mean, deviation, least, most = (round(x, 4) for x in (fmean(known), deviation, min(known), max(known)))
    return Spread(mean, deviation, least, most, len(known))


def paired(by_case: Iterable[Sequence[float]]) -> Paired | None:
    """Repeats of one case are not independent, so cases are the units, unless there is only one."""
    if not (cases := [differences for differences in by_case if differences]):
        return None
    units = [fmean(case) for case in cases] if len(cases) > 1 else cases[0]
    mean, pairs = round(fmean(units), 4) + 0.0, sum(map(len, cases))
    half = critical_t(len(units) - 1) * stdev(units) / sqrt(len(units)) if len(units) > 1 else 2.0
    # A few pairs that agree have no variance, yet this share of further ones could go the other way.
    unseen = 1 - _TAIL ** (1 / pairs)
    half = max(half, unseen * (2 * abs(mean) or 1))
    return Paired(mean, round(max(mean - half, -1.0), 4), round(min(mean + half, 1.0), 4), len(cases), pairs)


def repeats_needed(cases: int) -> int:
    return ceil(FEWEST_PAIRS / cases)


def too_few(cases: int, repeats: int) -> Note | None:
    """Why so many runs of so many gradable cases can't show a difference, whatever they give."""
    if not cases:
        return note("No case has a check that can be graded, so no difference in pass rate can be shown.")
    if repeats >= repeats_needed(cases):
        return None
    return note(
        "{pairs} pair(s) of runs can't show a difference, even if they all agree. It takes at least "
        "{needed}: give --repeats {repeats}, or more cases.",
        pairs=cases * repeats,
        needed=FEWEST_PAIRS,
        repeats=repeats_needed(cases),
    )


def critical_t(freedom: int, steps: int = 20_000) -> float:
    """Student's 97.5th percentile. With t = √ν·tan θ, the density of θ goes as cos θ to the power ν − 1."""
    width = pi / 2 / steps
    weights = [cos((step + 0.5) * width) ** (freedom - 1) for step in range(steps)]
    left, step = sum(weights) * (1 - 2 * _TAIL), 0
    while left > weights[step]:
        left, step = left - weights[step], step + 1
    return sqrt(freedom) * tan((step + left / weights[step]) * width)
