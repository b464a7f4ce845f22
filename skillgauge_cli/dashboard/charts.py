"""The geometry of charts, in percent of the plot, so that they fit any width and text keeps its size."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from math import ceil, floor, log10
from typing import NamedTuple

from msgspec import Struct

from skillgauge.reports import labels
from skillgauge.wording import Lang, tr
from store.dashboard import Sums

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
        if self.width * self.size > 300 * DAY:
            return f"{_local(at):%Y-%m-%d}"
        day = _local(at)
        return f"{day.month}月{day.day}日" if lang == "zh" else f"{day.day} {day:%b}"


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
    marks: list[tuple[float, str, bool]]
    lines: list[Line] = []
    bars: list[Bar] = []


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


def sparkline(sums: Sequence[Sums]) -> Line:
    """Scores in a third as many spans, since one skill has few uses in each."""
    return Line("overall", _points([Sums.of(sums[at : at + 3]).score for at in range(0, len(sums), 3)], 1, 5))


class Plotter:
    """Draws charts that share an axis, with a mark where each later version first ran."""

    def __init__(self, axis: Axis, lang: Lang, versions: Iterable[tuple[float, str]] = ()) -> None:
        self._axis, self._lang = axis, lang
        self._marks: list[tuple[float, str, bool]] = []
        labelled = -100.0
        for at, name in versions:
            if 0 <= (x := axis.x(at)) <= 100:
                roomy = x - labelled >= _LABEL_ROOM
                labelled = x if roomy else labelled
                self._marks.append((x, name, roomy))

    def scores(self, sums: Sequence[Sums], dimensions: Mapping[str, Values]) -> Chart | None:
        series = {**dimensions, "overall": [span.score for span in sums]}
        names = {name: labels.term(name, self._lang) for name in dimensions}
        names = {"overall": tr(self._lang, "Overall"), **names}
        tips = [
            ", ".join(f"{said} {labels.score(series[name][at])}" for name, said in names.items())
            for at in range(len(sums))
        ]
        return self._lines(series, 1, 5, "{:g}".format, tips)

    def costs(self, values: Values, word: Callable[[float | None], str]) -> Chart | None:
        top = ceiling(max((value for value in values if value is not None), default=0))
        tick = "${:.3g}".format if word is labels.usd else word
        return self._lines({"spend": values}, 0, top, tick, map(word, values))

    def outcomes(self, sums: Sequence[Sums]) -> Chart | None:
        if not any(span.uses for span in sums):
            return None
        top, slot = ceiling(max(4, *(span.uses for span in sums))), 100 / len(sums)
        tips = (tr(self._lang, "{uses} use(s), {failed} failed", uses=s.uses, failed=s.failed) for s in sums)
        chart, width = self._frame(0, top, labels.tokens, tips), min(0.7 * slot, 8)
        for at, span in enumerate(sums):
            y, other = 100.0, span.uses - span.failed - span.succeeded
            for kind, count in (("bad", span.failed), ("fine", span.succeeded), ("unseen", other)):
                if count:
                    y -= (height := 100 * count / top)
                    box = ((at + 0.5) * slot - width / 2, y, width, height)
                    chart.bars.append(Bar(kind, *(round(side, 2) for side in box)))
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
        chart.lines = [
            Line(name, found) for name, values in series.items() if (found := _points(values, low, high))
        ]
        return chart if chart.lines else None

    def _frame(self, low: float, high: float, word: Callable[[float], str], tips: Iterable[str]) -> Chart:
        axis = self._axis
        starts = [axis.label(start, self._lang) for start, _ in axis.spans]
        ticked = sorted({int(axis.size * share) for share in (0.12, 0.5, 0.88)})
        return Chart(
            grid=[(100 - 25 * at, word(low + (high - low) * at / 4)) for at in range(5)],
            ticks=[(round(100 * (at + 0.5) / axis.size, 2), starts[at]) for at in ticked],
            tips=[f"{start}: {tip}" for start, tip in zip(starts, tips, strict=True)],
            marks=self._marks,
        )
