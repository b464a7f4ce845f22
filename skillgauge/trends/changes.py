"""Finds the changes in one skill's uses that are more than noise.

It goes through the uses in order and decides after each one, as if live. So a backfill finds what watching
would have found, and later uses never take a finding back.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import exp, log
from typing import Literal

from msgspec import Struct

from skillgauge.results import SUCCEEDED
from skillgauge.tallies import Point
from skillgauge.trends.evidence import Sums, chance_of_all_failing, means_differ, rates_differ
from skillgauge.trends.versions import version_ids

Measure = Literal["failures", "own failures", "tokens", "time"]
FAILURES = ("failures", "own failures")

_EDIT_THRESHOLD, _PER_RECENT_EDIT = 80, 10
_STRICTER = 5  # For tokens, time and a new model, which matter less than failures after an edit.
_UNEXPLAINED_THRESHOLD = 5000  # Also the least mean number of uses between two false alerts of this kind.
_BROKEN_AFTER, _BROKEN_CHANCE = 3, 0.03
_LEAST_RATE_CHANGE, _LEAST_FACTOR = 0.1, 1.3
_LEAST_BEFORE, _MOST_BEFORE, _MOST_AFTER, _MOST_OPEN = 4, 100, 200, 20
_CONCURRENT = 10  # A version seen within this many uses is still in use somewhere, and is no edit.
_LOOK_BACK = 60


class Change(Struct):
    """`before` and `after` are positions in the points. `at` is "none" where nothing known changed."""

    measure: Measure
    at: Literal["edit", "model", "none"]
    before: list[int]
    after: list[int]
    rose: bool
    start: int


class _Split(Struct):
    """A place where something changed, with the uses on either side so far."""

    at: Literal["edit", "model"]
    start: int
    bar: float
    before: list[int]
    before_sums: Sums
    older: set[str]  # Uses of these versions belong before it, whenever they come.
    after: list[int] = []
    after_sums: Sums | None = None


def find_changes(
    points: Sequence[Point], recent_edits: Callable[[float], int] = lambda at: 1
) -> list[Change]:
    """`recent_edits` counts all skills' edits in the month up to a time. The more, the higher the bar."""
    ids = version_ids(points)
    series: dict[Measure, list[float | None]] = {
        "failures": [0 if p.outcome in SUCCEEDED else 1 if p.outcome == "failed" else None for p in points],
        # Without the environment's, which could drown out what an edit did.
        "own failures": [
            0 if p.outcome in SUCCEEDED else 1 if p.outcome == "failed" and p.blame != "environment" else None
            for p in points
        ],
        # Only successes, since a failure may be cheap or dear for reasons of its own.
        "tokens": [
            log(p.total_tokens) if p.total_tokens and p.outcome in SUCCEEDED else None for p in points
        ],
        "time": [
            log(p.duration_ms + 2000) if p.duration_ms and p.outcome in SUCCEEDED else None for p in points
        ],
    }
    return [
        c
        for measure, values in series.items()
        for c in _Watch(points, ids, measure, values, recent_edits).run()
    ]


class _Watch:
    def __init__(
        self,
        points: Sequence[Point],
        ids: list[str],
        measure: Measure,
        values: list[float | None],
        recent_edits: Callable[[float], int],
    ) -> None:
        self.points, self.ids, self.values, self.recent_edits = points, ids, values, recent_edits
        self.measure: Measure = measure
        self.known: list[int] = []  # The positions with a value since the last change.
        self.splits: list[_Split] = []
        self.elevated = False

    def run(self) -> Iterator[Change]:
        models: set[str | None] = {None}
        for position, (point, value) in enumerate(zip(self.points, self.values, strict=True)):
            name = self.ids[position]
            if (
                position
                and name != self.ids[position - 1]
                and all(self.ids[at] != name for at in self.known[-_CONCURRENT:])
            ):
                self._open("edit", position)
            elif point.model not in models:
                self._open("model", position)
            models.add(point.model)
            if value is not None:
                self.known.append(position)
                if change := self._at_splits(position, value) or self._anywhere(value):
                    self._restart(change)
                    yield change

    def _sums(self, positions: list[int]) -> Sums:
        sums = Sums()
        for position in positions:
            sums.add(self.values[position] or 0)
        return sums

    def _open(self, at: Literal["edit", "model"], position: int) -> None:
        name = self.ids[position]
        before = [known for known in self.known[-_MOST_BEFORE:] if at == "model" or self.ids[known] != name]
        if len(before) >= _LEAST_BEFORE:
            bar = max(_EDIT_THRESHOLD, _PER_RECENT_EDIT * self.recent_edits(self.points[position].started_at))
            bar *= 1 if at == "edit" and self.measure in FAILURES else _STRICTER
            older = {self.ids[known] for known in before} if at == "edit" else set()
            self.splits = [
                *self.splits[1 - _MOST_OPEN :],
                _Split(at, position, log(bar), before, self._sums(before), older),
            ]

    def _at_splits(self, position: int, value: float) -> Change | None:
        """Later versions are pooled with the one under test, so quick edits still gather evidence."""
        passed: list[tuple[float, _Split]] = []
        for split in self.splits:
            other_model = (
                split.at == "model" and self.points[position].model != self.points[split.start].model
            )
            if not other_model and self.ids[position] not in split.older and len(split.after) < _MOST_AFTER:
                split.after.append(position)
                split.after_sums = after = split.after_sums or Sums()
                after.add(value)
                if (strength := self._strength(split, after)) is not None:
                    passed.append((strength, split))
        if not passed:
            return None
        _, split = max(passed, key=lambda pair: (pair[0], pair[1].start))
        return Change(
            self.measure,
            split.at,
            split.before,
            split.after,
            self._sums(split.after).mean > split.before_sums.mean,
            split.start,
        )

    def _strength(self, split: _Split, after: Sums) -> float | None:
        """The evidence, where it is enough and the change is large enough to matter."""
        before = split.before_sums
        gap = abs(after.mean - before.mean)
        if self.measure not in FAILURES:
            strength = means_differ(before, after) if after.count >= _BROKEN_AFTER else 0
            return strength if strength >= split.bar and gap >= log(_LEAST_FACTOR) else None
        strength = rates_differ(before, after)
        # Asked once for each edit, so it needs no allowance for being asked again.
        all_failed = split.at == "edit" and after.count == after.total == _BROKEN_AFTER
        broken = all_failed and chance_of_all_failing(before, _BROKEN_AFTER) <= _BROKEN_CHANCE
        telling = after.total if after.mean > before.mean else before.total  # Two bad uses may be bad luck.
        plain = strength >= split.bar and gap >= _LEAST_RATE_CHANGE and telling >= _BROKEN_AFTER
        return strength if broken or plain else None

    def _anywhere(self, value: float) -> Change | None:
        """Shiryaev–Roberts: sum the evidence over every place at which failures may have begun.

        After such a rise it watches for the fall in the same way, so that an outage which has passed is not
        the baseline of the next edit.
        """
        sought = 0 if self.elevated and value == 0 else 1
        if self.measure != "failures" or value != sought:
            return None
        window = self.known[-_LOOK_BACK - _MOST_BEFORE :]
        values = [self.values[position] or 0 for position in window]
        failed, count = [0, *accumulate(values)], len(window)
        variance = failed[-1] / count * (1 - failed[-1] / count)
        found: list[tuple[float, int]] = []
        for cut in range(max(count - _LOOK_BACK, 2 * _LEAST_BEFORE * sought, 2), count - 2):
            if values[cut] == sought:
                gap = ((failed[-1] - failed[cut]) / (count - cut) - failed[cut] / cut) * (2 * sought - 1)
                # A place under three standard errors adds next to nothing, and leaving it out is safe.
                if gap >= _LEAST_RATE_CHANGE and gap * gap * cut * (count - cut) >= 9 * variance * count:
                    after = Sums(count - cut, failed[-1] - failed[cut])
                    found.append((rates_differ(Sums(cut, failed[cut]), after), cut))
        if sum(exp(strength) for strength, _ in found) < (
            _UNEXPLAINED_THRESHOLD if sought else _EDIT_THRESHOLD * _STRICTER
        ):
            return None
        cut = max(found)[1]
        near = [
            s
            for s in self.splits
            if s.after and window[max(cut - _CONCURRENT, 0)] <= s.start <= window[cut + 1]
        ]
        if near:
            return Change(
                self.measure, near[-1].at, near[-1].before, near[-1].after, bool(sought), near[-1].start
            )
        return Change(self.measure, "none", window[:cut], window[cut:], bool(sought), window[cut])

    def _restart(self, change: Change) -> None:
        """What came after the change is the baseline of the next."""
        self.known, self.elevated = list(change.after), change.rose
        later = [split for split in self.splits if split.start > change.after[0]]
        self.splits = []
        for split in later:
            split.before = [position for position in split.before if position >= change.after[0]]
            if len(split.before) >= _LEAST_BEFORE:
                split.before_sums = self._sums(split.before)
                self.splits.append(split)
