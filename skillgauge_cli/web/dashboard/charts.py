"""The geometry of charts, in percent of the plot, so that they fit any width and text keeps its size."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from math import ceil, floor, log10
from typing import NamedTuple

from msgspec import Struct

from skillgauge import labels
from skillgauge.reports import units
from skillgauge.trends.figures import DIMENSIONS, Summary
from skillgauge.wording import Lang, tr

HOUR, DAY = 3600, 86_400
_WIDTHS = (HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 3 * DAY, 7 * DAY)
_LABEL_ROOM = 9  # Percent of the width that a version's label needs.

Values = Sequence[float | None]


class Axis(NamedTuple):
    """Time, cut into equal spans."""

    start: float
    width: float
    size: int

    @classmethod
    def over(cls, first: float, last: float, most: int = 30) -> "Axis":
        """About `most` spans of a round length, starting on a local midnight or hour."""
        needed = (last - first) / most
        width = next((w for w in _WIDTHS if w >= needed), ceil(needed / (7 * DAY)) * 7 * DAY)
        local = _local(first)
        start = floor(first) - (local.hour * HOUR + local.minute * 60 + local.second) % min(width, DAY)
        return cls(start, width, int((last - start) // width) + 1)

    @property
    def spans(self) -> list[tuple[float, float]]:
        return [(self.start + at * self.width, self.start + (at + 1) * self.width) for at in range(self.size)]

    def x(self, at: float) -> float:
        return round(100 * (at - self.start) / (self.width * self.size), 2)

    def label(self, at: float, lang: Lang) -> str:
        if self.width * self.size <= 2 * DAY:
            return f"{_local(at):%m-%d %H:%M}"
        return day_label(_local(at), lang, with_year=self.width * self.size > 300 * DAY)


class Line(NamedTuple):
    name: str
    points: list[tuple[float, float]]

    @property
    def path(self) -> str:
        return "M" + " ".join(f"{x},{y}" for x, y in self.points)


class Bar(NamedTuple):
    kind: str
    x: float
    y: float
    width: float
    height: float


class Chart(Struct):
    """`tips` has the figures of each span in words."""

    grid: list[tuple[float, str]]
    ticks: list[tuple[float, str]]
    tips: list[str]
    marks: list[tuple[float, str, bool]] = []
    lines: list[Line] = []
    bars: list[Bar] = []
    periods: list[tuple[date, date]] = []  # The first and last day of each span, where it can be opened.
    days: int = 1  # In one of those.


def day_label(day: date, lang: Lang, *, with_year: bool) -> str:
    if with_year:
        return f"{day:%Y-%m-%d}"
    return f"{day.month}月{day.day}日" if lang == "zh" else f"{day.day} {day:%b}"


def frame(
    names: Sequence[str], low: float, high: float, word: Callable[[float], str], tips: Iterable[str]
) -> Chart:
    """An empty chart with a span for each of `names`."""
    ticked = sorted({int(len(names) * share) for share in (0.12, 0.5, 0.88)})
    return Chart(
        grid=[(100 - 25 * at, word(low + (high - low) * at / 4)) for at in range(5)],
        ticks=[(round(100 * (at + 0.5) / len(names), 2), names[at]) for at in ticked],
        tips=[f"{name}: {tip}" for name, tip in zip(names, tips, strict=True)],
    )


def stack(spans: Sequence[Iterable[tuple[str, float]]], top: float) -> list[Bar]:
    """For each span, its kinds and amounts from the bottom up."""
    slot, bars = 100 / len(spans), []
    width = min(0.76 * slot, 8)
    for at, parts in enumerate(spans):
        y = 100.0
        for kind, amount in parts:
            if not amount:
                continue
            height = 100 * amount / top
            y -= height
            box = ((at + 0.5) * slot - width / 2, y, width, height)
            bars.append(Bar(kind, *(round(side, 2) for side in box)))
    return bars


def _local(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC).astimezone()


def _y(value: float, low: float, high: float) -> float:
    return round(100 - 100 * (min(max(value, low), high) - low) / (high - low), 2)


def _points(values: Values, low: float, high: float) -> list[tuple[float, float]]:
    """An unknown value has no point: it is never drawn as zero."""
    return [
        (round(100 * (at + 0.5) / len(values), 2), _y(value, low, high))
        for at, value in enumerate(values)
        if value is not None
    ]


def ceiling(largest: float) -> float:
    """The top of a scale whose quarters are round."""
    unit = 10.0 ** floor(log10(largest / 4)) if largest > 0 else 1
    return next(4 * step * unit for step in (1, 2, 3, 5, 10, 20) if 4 * step * unit >= largest)


class Plotter:
    """Draws charts that share an axis, with a mark where each later version first ran."""

    def __init__(self, axis: Axis, lang: Lang, versions: Iterable[tuple[float, str]] = ()) -> None:
        self._axis, self._lang = axis, lang
        self._marks: list[tuple[float, str, bool]] = []
        labelled = -100.0  # Where the last label stands.
        for at, name in versions:
            x = axis.x(at)
            if not 0 <= x <= 100:
                continue
            has_room = x - labelled >= _LABEL_ROOM
            self._marks.append((x, name, has_room))
            if has_room:
                labelled = x

    def scores(self, sums: Sequence[Summary]) -> Chart | None:
        series = {name: [span.score(name) for span in sums] for name in DIMENSIONS}
        series["overall"] = [span.score() for span in sums]
        names = {name: labels.term(name, self._lang) for name in DIMENSIONS}
        names = {"overall": tr(self._lang, "Overall"), **names}
        tips = [
            ", ".join(f"{said} {labels.score(series[name][at])}" for name, said in names.items())
            for at in range(len(sums))
        ]
        return self._lines(series, 1, 5, "{:g}".format, tips)

    def costs(self, values: Values, word: Callable[[float | None], str]) -> Chart | None:
        top = ceiling(max((value for value in values if value is not None), default=0))
        tick = "${:.3g}".format if word is units.usd else word
        return self._lines({"spend": values}, 0, top, tick, map(word, values))

    def outcomes(self, sums: Sequence[Summary]) -> Chart | None:
        if not any(span.uses for span in sums):
            return None
        top = ceiling(max(4, *(span.uses for span in sums)))
        tips = (tr(self._lang, "{uses} use(s), {failed} failed", uses=s.uses, failed=s.failed) for s in sums)
        chart = self._frame(0, top, "{:,g}".format, tips)
        chart.bars = stack(
            [
                (("bad", s.failed), ("fine", s.succeeded), ("unseen", s.uses - s.failed - s.succeeded))
                for s in sums
            ],
            top,
        )
        return chart

    def counts(self, times: Iterable[float]) -> Chart:
        found = Counter(int((at - self._axis.start) // self._axis.width) for at in times)
        counts = [found[at] for at in range(self._axis.size)]
        top = ceiling(max(4, *counts))
        chart = self._frame(0, top, "{:,g}".format, map(str, counts))
        chart.bars = stack([[("bad", count)] for count in counts], top)
        return chart

    def _lines(
        self,
        series: Mapping[str, Values],
        low: float,
        high: float,
        word: Callable[[float], str],
        tips: Iterable[str],
    ) -> Chart | None:
        chart = self._frame(low, high, word, tips)
        lines = [Line(name, _points(values, low, high)) for name, values in series.items()]
        chart.lines = [line for line in lines if line.points]
        return chart if any(len(line.points) > 1 for line in lines) else None  # One point is no trend.

    def _frame(self, low: float, high: float, word: Callable[[float], str], tips: Iterable[str]) -> Chart:
        chart = frame([self._axis.label(at, self._lang) for at, _ in self._axis.spans], low, high, word, tips)
        chart.marks = self._marks
        return chart
