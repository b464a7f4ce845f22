"""Finds the changes in one skill's uses that are more than noise.

It goes through the uses in order and decides after each one, as if live. So a backfill finds what watching
would have found, and later uses never take a finding back.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import exp, log
from typing import Literal

from msgspec import Struct, field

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
_PADDING_MS = 2000  # Added to each time, so that a second more in a quick use is no large factor.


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
    bar: float  # The evidence that it needs.
    before: list[int]
    before_sums: Sums
    older: set[str]  # Uses of these versions belong before it, whenever they come.
    after: list[int] = []
    after_sums: Sums = field(default_factory=Sums)


def _failed(point: Point) -> float | None:
    """1 or 0, and None where it is undecided."""
    if point.outcome in SUCCEEDED:
        return 0
    return 1 if point.outcome == "failed" else None


def _failed_by_itself(point: Point) -> float | None:
    """Without the environment's failures, which could drown out what an edit did."""
    if point.outcome == "failed" and point.blame == "environment":
        return None
    return _failed(point)


def _log_tokens(point: Point) -> float | None:
    if point.outcome in SUCCEEDED and point.total_tokens:
        return log(point.total_tokens)
    return None


def _log_time(point: Point) -> float | None:
    if point.outcome in SUCCEEDED and point.duration_ms:
        return log(point.duration_ms + _PADDING_MS)
    return None


# Only a success has tokens and a time here, since a failure may be cheap or dear for reasons of its own.
_VALUE_OF: dict[Measure, Callable[[Point], float | None]] = {
    "failures": _failed,
    "own failures": _failed_by_itself,
    "tokens": _log_tokens,
    "time": _log_time,
}


def find_changes(
    points: Sequence[Point], recent_edits: Callable[[float], int] = lambda at: 1
) -> list[Change]:
    """`recent_edits` counts all skills' edits in the month up to a time. The more, the higher the bar."""
    ids = version_ids(points)
    changes: list[Change] = []
    for measure in _VALUE_OF:
        changes += _Watch(points, ids, measure, recent_edits).run()
    return changes


class _Watch:
    """Follows one measure. `ids` are the versions of the `points`."""

    def __init__(
        self, points: Sequence[Point], ids: list[str], measure: Measure, recent_edits: Callable[[float], int]
    ) -> None:
        self.points, self.ids, self.recent_edits = points, ids, recent_edits
        self.measure: Measure = measure
        self.values = list(map(_VALUE_OF[measure], points))
        self.known: list[int] = []  # The positions with a value since the last change.
        self.splits: list[_Split] = []
        self.elevated = False  # The last change was a rise.

    def run(self) -> Iterator[Change]:
        models: set[str | None] = {None}
        for position, (point, value) in enumerate(zip(self.points, self.values, strict=True)):
            if self._is_edit(position):
                self._open("edit", position)
            elif point.model not in models:
                self._open("model", position)
            models.add(point.model)
            if value is None:
                continue
            self.known.append(position)
            change = self._at_splits(position, value) or self._anywhere(value)
            if change:
                self._restart(change)
                yield change

    def _is_edit(self, position: int) -> bool:
        """Its version is neither that of the use before, nor one that ran lately."""
        version = self.ids[position]
        if position == 0 or version == self.ids[position - 1]:
            return False
        return all(self.ids[at] != version for at in self.known[-_CONCURRENT:])

    def _sums(self, positions: list[int]) -> Sums:
        sums = Sums()
        for position in positions:
            sums.add(self.values[position] or 0)
        return sums

    def _open(self, at: Literal["edit", "model"], position: int) -> None:
        """Begins to test a place, if enough uses came before it. The oldest may make way."""
        before = self.known[-_MOST_BEFORE:]
        older: set[str] = set()
        if at == "edit":
            before = [known for known in before if self.ids[known] != self.ids[position]]
            older = {self.ids[known] for known in before}
        if len(before) < _LEAST_BEFORE:
            return
        bar = max(_EDIT_THRESHOLD, _PER_RECENT_EDIT * self.recent_edits(self.points[position].started_at))
        if at != "edit" or self.measure not in FAILURES:
            bar *= _STRICTER
        self.splits.append(_Split(at, position, log(bar), before, self._sums(before), older))
        del self.splits[:-_MOST_OPEN]

    def _at_splits(self, position: int, value: float) -> Change | None:
        """Counts the use at each open place, and gives the strongest change that this makes plain."""
        passed: list[tuple[float, _Split]] = []
        for split in self.splits:
            if not self._counts_after(split, position):
                continue
            split.after.append(position)
            split.after_sums.add(value)
            strength = _rates_moved(split) if self.measure in FAILURES else _means_moved(split)
            if strength is not None:
                passed.append((strength, split))
        if not passed:
            return None
        _, split = max(passed, key=lambda pair: (pair[0], pair[1].start))
        return self._change_at(split, rose=split.after_sums.mean > split.before_sums.mean)

    def _counts_after(self, split: _Split, position: int) -> bool:
        """Later versions are pooled with the one under test, so quick edits still gather evidence."""
        if split.at == "model" and self.points[position].model != self.points[split.start].model:
            return False
        return self.ids[position] not in split.older and len(split.after) < _MOST_AFTER

    def _change_at(self, split: _Split, *, rose: bool) -> Change:
        return Change(self.measure, split.at, split.before, split.after, rose, split.start)

    def _anywhere(self, value: float) -> Change | None:
        """Shiryaev–Roberts: sum the evidence over every place at which failures may have begun.

        After such a rise it watches for the fall in the same way, so that an outage which has passed is not
        the baseline of the next edit.
        """
        rose = value == 1
        if self.measure != "failures" or not (rose or self.elevated):
            return None
        window = self.known[-_LOOK_BACK - _MOST_BEFORE :]
        cuts = _likely_cuts([self.values[position] or 0 for position in window], rose=rose)
        bar = _UNEXPLAINED_THRESHOLD if rose else _EDIT_THRESHOLD * _STRICTER
        if sum(exp(strength) for strength, _ in cuts) < bar:
            return None
        _, cut = max(cuts)
        # An edit or a new model just before the cut explains it after all.
        first, last = window[max(cut - _CONCURRENT, 0)], window[cut + 1]
        for split in reversed(self.splits):
            if split.after and first <= split.start <= last:
                return self._change_at(split, rose=rose)
        return Change(self.measure, "none", window[:cut], window[cut:], rose, window[cut])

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


def _means_moved(split: _Split) -> float | None:
    """The evidence, where it is enough and the factor is large enough to matter."""
    before, after = split.before_sums, split.after_sums
    if after.count < _BROKEN_AFTER or abs(after.mean - before.mean) < log(_LEAST_FACTOR):
        return None
    strength = means_differ(before, after)
    return strength if strength >= split.bar else None


def _rates_moved(split: _Split) -> float | None:
    """The evidence, where it is enough and the gap is large enough to matter, or the edit broke the skill."""
    before, after = split.before_sums, split.after_sums
    strength = rates_differ(before, after)
    if _is_broken_at_once(split):
        return strength
    failures = after.total if after.mean > before.mean else before.total  # Two bad uses may be bad luck.
    matters = abs(after.mean - before.mean) >= _LEAST_RATE_CHANGE and failures >= _BROKEN_AFTER
    return strength if matters and strength >= split.bar else None


def _is_broken_at_once(split: _Split) -> bool:
    """The first few uses after an edit all failed, which chance would seldom do.

    It is asked once for each edit, so it needs no allowance for being asked again.
    """
    all_failed = split.at == "edit" and split.after_sums.count == split.after_sums.total == _BROKEN_AFTER
    return all_failed and chance_of_all_failing(split.before_sums, _BROKEN_AFTER) <= _BROKEN_CHANCE


def _likely_cuts(values: list[float], *, rose: bool) -> list[tuple[float, int]]:
    """The evidence and the index of each place from which the failure rate may have risen, or else fallen."""
    failed_before = [0, *accumulate(values)]
    failed, count = failed_before[-1], len(values)
    variance = failed / count * (1 - failed / count)
    least_before = 2 * _LEAST_BEFORE if rose else 2
    cuts = []
    for cut in range(max(count - _LOOK_BACK, least_before), count - 2):
        if bool(values[cut]) != rose:  # A rise begins with a failure, and a fall with a success.
            continue
        earlier, later = failed_before[cut], failed - failed_before[cut]
        rise = later / (count - cut) - earlier / cut
        gap = rise if rose else -rise
        # A place under three standard errors adds next to nothing, and leaving it out is safe.
        if gap >= _LEAST_RATE_CHANGE and gap * gap * cut * (count - cut) >= 9 * variance * count:
            cuts.append((rates_differ(Sums(cut, earlier), Sums(count - cut, later)), cut))
    return cuts
