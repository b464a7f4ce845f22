"""The rubric: measurements and a baseline in, scores and their reasons out. docs/scoring.md explains it."""

from collections import deque
from collections.abc import Iterable, Sequence
from math import log2, sqrt
from statistics import median
from typing import NamedTuple

from skillgauge.results import DECIDED, SUCCEEDED, Use
from skillgauge.wording import Note, note

RUBRIC = 3
"""Raise this when measuring or grading changes: stored results are then scored again."""

WEIGHTS = {"effectiveness": 0.45, "efficiency": 0.25, "cost": 0.30}
FAILED_CEILING = 2.5
BASELINE_LONGEST, BASELINE_SHORTEST = 20, 5
_HEALTHY, _LEEWAY = 4.0, 1.25
_SLACK_MS, _SLACK_CALLS = 10_000, 3  # Added to both sides, so that a short use isn't judged by jitter.


class Score(NamedTuple):
    value: float | None
    reasons: list[Note]


class _Deduction(NamedTuple):
    """`points` come off if the thing happened at all. The `reason` is given both figures."""

    reason: Note
    times: int
    points: float


class Baseline:
    """A skill's latest successful uses on one model."""

    FIGURES = ("duration_ms", "tool_calls", "total_tokens", "cost_usd")

    def __init__(self, earlier: Iterable[Sequence[float | None]] = ()) -> None:
        """`earlier` holds the `FIGURES` of successful uses, oldest first."""
        self._uses = deque(earlier, maxlen=BASELINE_LONGEST)

    def grade(self, use: Use) -> None:
        """Grade a use against what came before it, then count it in. Uses must come oldest first."""
        if not is_kept_as_it_was(use):
            usual = map(_usual, zip(*self._uses, strict=True)) if self._uses else [None] * 4
            use.usual_ms, use.usual_calls, use.usual_tokens, use.usual_usd = usual
            apply_rubric(use)
        if use.outcome in SUCCEEDED:
            self._uses.append([getattr(use, figure) for figure in self.FIGURES])


def is_kept_as_it_was(use: Use) -> bool:
    """An older rubric measured it, and its transcript has not been read again."""
    return 0 < use.rubric < RUBRIC and use.lost_calls is None


def why_unscored(use: Use) -> Note:
    if use.outcome == "idle":
        return note("a run with nothing to do is neither a success nor a failure")
    return note("an unfinished use can't be compared with finished ones")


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
    weight = sum(WEIGHTS[name] for name in known)
    overall = sum(WEIGHTS[name] * value for name, value in known.items()) / weight
    use.overall_score = round(min(overall, FAILED_CEILING) if use.outcome == "failed" else overall, 2)


def dimensions(use: Use) -> dict[str, Score]:
    if use.outcome not in DECIDED:
        return dict.fromkeys(WEIGHTS, Score(None, [why_unscored(use)]))
    return {"effectiveness": _effectiveness(use), "efficiency": _efficiency(use), "cost": _cost(use)}


def _effectiveness(use: Use) -> Score:
    if use.outcome == "failed":
        return _of_failure(use)
    start, reason = (5, note("verified: 5")) if use.outcome == "verified" else (4, note("unverified: 4"))
    return _score(
        start,
        [reason],
        _Deduction(
            note("{count} step(s) skipped, out of order or done another way: −{points:g}"),
            use.departures,
            0.75 + 0.5 * use.departures,
        ),
        _Deduction(note("{count} forbidden action(s): −{points:g}"), use.forbidden, 2),
        _Deduction(note("the user had to correct it: −{points:g}"), 1 if use.corrected else 0, 1.5),
        _Deduction(
            note("{count} action(s) that no step asks for: −{points:g}"),
            use.unexpected,
            min(0.25 * use.unexpected, 0.75),
        ),
        _Deduction(
            note("{count} error(s) never recovered from: −{points:g}"),
            use.unrecovered,
            min(0.25 * use.unrecovered, 0.5),
        ),
    )


def _of_failure(use: Use) -> Score:
    done, required = use.steps_done, use.steps_required
    if not required:
        return _score(1.0, [note("failed: 1")])
    reason = note("failed: 1, plus half the share of steps done ({done} of {all})", done=done, all=required)
    return _score(1 + done / required / 2, [reason])


def _efficiency(use: Use) -> Score:
    if use.tool_calls is None:
        return Score(None, [note("the transcript has neither times nor calls")])
    points, reason = _pace(use, use.tool_calls)
    lost = (use.tool_errors or 0) if use.lost_calls is None else use.lost_calls
    share = max(lost - 1, 0) / max(use.tool_calls, _SLACK_CALLS)  # One error is fair.
    return _score(
        points,
        [reason],
        _Deduction(
            note("{count} call(s) repeated with nothing changed: −{points:g}"),
            use.repeats,
            min(0.5 * use.repeats, 2),
        ),
        _Deduction(
            note("{count} call(s) lost to errors: −{points:g}"),
            lost if share else 0,
            round(min(4 * share, 2), 2),
        ),
    )


def _pace(use: Use, calls: int) -> tuple[float, Note]:
    if use.duration_ms is not None and use.usual_ms is not None:
        points = _points((use.duration_ms + _SLACK_MS) / (use.usual_ms + _SLACK_MS), use)
        return points, note(
            "{seconds:.1f} s of active time against {usual:.1f} s: {points:g}",
            seconds=use.duration_ms / 1000,
            usual=use.usual_ms / 1000,
            points=points,
        )
    if use.usual_calls is not None:
        points = _points((calls + _SLACK_CALLS) / (use.usual_calls + _SLACK_CALLS), use)
        return points, note(
            "{calls} call(s) against {usual:g}: {points:g}", calls=calls, usual=use.usual_calls, points=points
        )
    return _HEALTHY, note("too few earlier uses to compare its pace with: 4")


def _cost(use: Use) -> Score:
    if use.total_tokens is None:
        return Score(None, [note("the transcript has no token counts")])
    if not (usual := use.usual_tokens):
        return Score(None, [note("too few earlier uses to compare its cost with")])
    ratio, usual_usd = use.total_tokens / usual, use.usual_usd
    reasons = [note("{tokens:,} tokens against {usual:,.0f}", tokens=use.total_tokens, usual=usual)]
    if use.cost_usd is None:
        reasons.append(note("USD unknown: no price for this model; add one under [prices] in the settings"))
    elif usual_usd and use.cost_usd:
        ratio = sqrt(ratio * use.cost_usd / usual_usd)
        reasons.append(note("${usd:.4f} against ${usual:.4f}", usd=use.cost_usd, usual=usual_usd))
    if use.tokens_estimated:
        reasons.append(note("partly estimated"))
    points = _points(ratio, use)
    reasons.append(note("{ratio:.2f} times the reference: {points:g}", ratio=ratio, points=points))
    return _score(points, reasons)


def _points(ratio: float, use: Use) -> float:
    """Within a quarter of the usual is healthy; beyond that, a point for each doubling or halving."""
    if ratio > _LEEWAY:
        return round(max(_HEALTHY - log2(ratio / _LEEWAY), 1), 2)
    if use.outcome == "failed" or use.departures or ratio >= 1 / _LEEWAY:
        return _HEALTHY  # No credit for being cheap by leaving work out.
    return round(min(_HEALTHY - log2(max(ratio, 0.01) * _LEEWAY), 5), 2)


def _score(start: float, reasons: list[Note], *deductions: _Deduction) -> Score:
    for reason, count, points in deductions:
        if count:
            start -= points
            reasons.append(Note(reason.template, {"count": count, "points": points}))
    return Score(round(max(start, 1), 2), reasons)
