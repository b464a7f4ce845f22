"""The rubric: measurements and a baseline in, scores and their reasons out. docs/scoring.md explains it."""

from collections import deque
from collections.abc import Iterable, Sequence
from math import log2, sqrt
from statistics import median
from typing import NamedTuple

from skillgauge.results import DECIDED, SUCCEEDED, Use
from skillgauge.wording import Note, note

RUBRIC = 2
"""Raise this when measuring or grading changes: stored results are then scored again."""

WEIGHTS = {"effectiveness": 0.45, "efficiency": 0.25, "cost": 0.30}
FAILED_CEILING = 2.5
BASELINE_LONGEST, BASELINE_SHORTEST = 20, 5
# What stands in for a skill's usual figures until it has a baseline.
DEFAULT_MS, DEFAULT_CALLS, DEFAULT_TOKENS, DEFAULT_USD = 90_000, 12, 250_000, 0.25
_HEALTHY, _LEEWAY = 4.0, 1.25
_SLACK_MS, _SLACK_CALLS = 10_000, 3  # Added to both sides, so that a short use isn't judged by jitter.


class Score(NamedTuple):
    value: float | None
    reasons: list[Note]


class Baseline:
    """A skill's latest successful uses on one model."""

    FIGURES = ("duration_ms", "tool_calls", "total_tokens", "cost_usd")

    def __init__(self, earlier: Iterable[Sequence[float | None]] = ()) -> None:
        """`earlier` holds the `FIGURES` of successful uses, oldest first."""
        self._uses = deque(earlier, maxlen=BASELINE_LONGEST)

    def grade(self, use: Use) -> None:
        """Grade a use against what came before it, then count it in. Uses must come oldest first."""
        usual = map(_usual, zip(*self._uses, strict=True)) if self._uses else [None] * 4
        use.usual_ms, use.usual_calls, use.usual_tokens, use.usual_usd = usual
        apply_rubric(use)
        if use.outcome in SUCCEEDED:
            self._uses.append([getattr(use, figure) for figure in self.FIGURES])


def _usual(figures: Sequence[float | None]) -> float | None:
    values = [value for value in figures if value is not None]
    return median(values) if len(values) >= BASELINE_SHORTEST else None


def apply_rubric(use: Use) -> None:
    scores = {name: score.value for name, score in dimensions(use).items()}
    use.effectiveness, use.efficiency, use.cost = scores.values()
    use.rubric = RUBRIC
    use.provisional = use.usual_calls is None or (use.total_tokens is not None and use.usual_tokens is None)
    known = {name: value for name, value in scores.items() if value is not None}
    if use.effectiveness is None:
        use.overall_score = None
        return
    overall = sum(WEIGHTS[name] * value for name, value in known.items()) / sum(
        WEIGHTS[name] for name in known
    )
    use.overall_score = round(min(overall, FAILED_CEILING) if use.outcome == "failed" else overall, 2)


def dimensions(use: Use) -> dict[str, Score]:
    if use.outcome not in DECIDED:
        return dict.fromkeys(
            WEIGHTS, Score(None, [note("an unfinished use can't be compared with finished ones")])
        )
    return {"effectiveness": _effectiveness(use), "efficiency": _efficiency(use), "cost": _cost(use)}


def _effectiveness(use: Use) -> Score:
    if use.outcome == "failed":
        share = use.steps_done / use.steps_required if use.steps_required else 0
        reason = note(
            "failed: 1, plus half the share of steps done ({done} of {all})",
            done=use.steps_done,
            all=use.steps_required,
        )
        return _score(1 + share / 2, [reason if use.steps_required else note("failed: 1")], [])
    start, reason = (5, note("verified: 5")) if use.outcome == "verified" else (4, note("unverified: 4"))
    first = 0.75 if use.departures else 0
    return _score(
        start,
        [reason],
        [
            (
                note("{count} step(s) skipped, out of order or done another way: −{points:g}"),
                use.departures,
                first + 0.5 * use.departures,
            ),
            (note("{count} forbidden action(s): −{points:g}"), use.forbidden, 2),
            (
                note("{count} action(s) that no step asks for: −{points:g}"),
                use.unexpected,
                min(0.25 * use.unexpected, 0.75),
            ),
            (
                note("{count} error(s) never recovered from: −{points:g}"),
                use.unrecovered,
                min(0.25 * use.unrecovered, 0.5),
            ),
        ],
    )


def _efficiency(use: Use) -> Score:
    if use.duration_ms is not None:
        usual = DEFAULT_MS if use.usual_ms is None else use.usual_ms
        points = _points((use.duration_ms + _SLACK_MS) / (usual + _SLACK_MS), use, use.usual_ms)
        reason = note(
            "{seconds:.1f} s of active time against {usual:.1f} s: {points:g}",
            seconds=use.duration_ms / 1000,
            usual=usual / 1000,
            points=points,
        )
    elif use.tool_calls is not None:
        usual = DEFAULT_CALLS if use.usual_calls is None else use.usual_calls
        points = _points((use.tool_calls + _SLACK_CALLS) / (usual + _SLACK_CALLS), use, use.usual_calls)
        reason = note(
            "the transcript has no times; {calls} call(s) against {usual:g}: {points:g}",
            calls=use.tool_calls,
            usual=usual,
            points=points,
        )
    else:
        return Score(None, [note("the transcript has neither times nor calls")])
    wasted = max((use.tool_errors or 0) - 1, 0)
    return _score(
        points,
        [reason],
        [
            (
                note("{count} call(s) repeated with nothing changed: −{points:g}"),
                use.repeats,
                min(0.5 * use.repeats, 2),
            ),
            (note("{count} failed call(s) after the first: −{points:g}"), wasted, min(0.25 * wasted, 1)),
        ],
    )


def _cost(use: Use) -> Score:
    if use.total_tokens is None:
        return Score(None, [note("the transcript has no token counts")])
    usual = use.usual_tokens or DEFAULT_TOKENS
    ratio = use.total_tokens / usual
    reasons = [note("{tokens:,} tokens against {usual:,.0f}", tokens=use.total_tokens, usual=usual)]
    usual_usd = use.usual_usd if use.usual_tokens else DEFAULT_USD
    if use.cost_usd is None:
        reasons.append(note("USD unknown: no price for this model; add one under [prices] in the settings"))
    elif usual_usd and use.cost_usd:
        ratio = sqrt(ratio * use.cost_usd / usual_usd)
        reasons.append(note("${usd:.4f} against ${usual:.4f}", usd=use.cost_usd, usual=usual_usd))
    if use.tokens_estimated:
        reasons.append(note("partly estimated"))
    points = _points(ratio, use, use.usual_tokens)
    return _score(
        points,
        [*reasons, note("{ratio:.2f} times the reference: {points:g}", ratio=ratio, points=points)],
        [],
    )


def _points(ratio: float, use: Use, usual: float | None) -> float:
    """Within a quarter of the usual is healthy; beyond that, a point for each doubling or halving."""
    if ratio > _LEEWAY:
        return round(max(_HEALTHY - log2(ratio / _LEEWAY), 1), 2)
    if usual is None or use.outcome == "failed" or use.departures or ratio >= 1 / _LEEWAY:
        return _HEALTHY  # No credit for being cheap by leaving work out.
    return round(min(_HEALTHY - log2(max(ratio, 0.01) * _LEEWAY), 5), 2)


def _score(start: float, reasons: list[Note], deductions: list[tuple[Note, int, float]]) -> Score:
    for reason, count, points in deductions:
        if count:
            start -= points
            reasons.append(Note(reason.template, {"count": count, "points": points}))
    return Score(round(max(start, 1), 2), reasons)
