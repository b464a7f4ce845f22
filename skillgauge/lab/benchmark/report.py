"""A `benchmark.json`, ours or skill-creator's, as a report."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from skillgauge import labels
from skillgauge.lab.benchmark.results import Graded
from skillgauge.lab.statistics import Paired
from skillgauge.reports.blocks import Block, Bullets, Heading, Table, Text
from skillgauge.wording import Lang, tr


class _Figure(Struct):
    mean: float
    stddev: float
    n: int | None = None


class _Row(Struct):
    eval_id: int | str
    configuration: str
    eval_name: str | None = None
    expectations: list[Graded] = []


class _Metadata(Struct):
    skill_name: str = ""


class Saved(Struct):
    """The part of `benchmark.json` that is shown."""

    run_summary: dict[str, dict[str, _Figure | str | None]]
    metadata: _Metadata
    runs: list[_Row] = []
    notes: list[str] = []
    paired: Paired | None = None

    @property
    def configurations(self) -> list[str]:
        return [name for name in self.run_summary if name != "delta"]


def verdict(saved: Saved, lang: Lang) -> str:
    if not (paired := saved.paired):
        return tr(lang, "No paired difference was measured.")
    first, second = saved.configurations[:2]
    if paired.low > 0 or paired.high < 0:
        better, worse = (first, second) if paired.low > 0 else (second, first)
        finding = tr(lang, "{better} is better than {worse}.", better=better, worse=worse)
    else:
        finding = tr(lang, "No difference is shown: the interval includes zero.")
    return tr(
        lang,
        "{finding} Pass rate, {first} minus {second}: {mean:+.0f} points (95% interval {low:+.0f} to "
        "{high:+.0f}; {pairs} pair(s) of runs on {cases} case(s)).",
        finding=finding,
        first=first,
        second=second,
        mean=paired.mean * 100,
        low=paired.low * 100,
        high=paired.high * 100,
        pairs=paired.pairs,
        cases=paired.cases,
    )


def _cells(figures: list[_Figure | str | None], show: Callable[[float], str]) -> list[str]:
    """Each configuration's figure, then the first minus the second."""
    match figures:
        case [_Figure(mean=first), _Figure(mean=second), *_]:
            difference = ("+" if first >= second else "-") + show(abs(first - second))
        case _:
            difference = labels.UNKNOWN
    return [*(_cell(figure, show) for figure in figures), difference]


def _cell(figure: _Figure | str | None, show: Callable[[float], str]) -> str:
    if not isinstance(figure, _Figure):
        return labels.UNKNOWN
    deviation = "" if figure.n == 1 else f" ± {show(figure.stddev)}"
    return show(figure.mean) + deviation + (f" (n={figure.n})" if figure.n else "")


def blocks_of(document: dict[str, Any], lang: Lang) -> list[Block]:
    return list(blocks(msgspec.convert(document, Saved), lang))


def blocks(saved: Saved, lang: Lang) -> Iterator[Block]:
    names = saved.configurations
    yield Heading(tr(lang, "Benchmark of {skill}", skill=saved.metadata.skill_name), 1)
    yield Text(verdict(saved, lang))
    measures: list[tuple[str, str, Callable[[float], str]]] = [
        ("pass_rate", tr(lang, "Pass rate"), labels.percent),
        ("time_seconds", tr(lang, "Time"), lambda seconds: labels.duration(seconds * 1000)),
        ("tokens", tr(lang, "Tokens"), labels.tokens),
    ]
    yield Table(
        [tr(lang, "Mean ± deviation"), *names, tr(lang, "Difference")],
        [
            [title, *_cells([saved.run_summary[name].get(key) for name in names], show)]
            for key, title, show in measures
        ],
        right=range(1, len(names) + 2),
    )
    results: dict[tuple[int | str, str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row in saved.runs:
        for item in row.expectations:
            title = row.eval_name or f"eval-{row.eval_id}"
            results[row.eval_id, title, item.text][row.configuration].append(item.passed)
    if results:
        yield Heading(tr(lang, "Runs that met each expectation"))
        yield Table(
            [tr(lang, "Case"), tr(lang, "Expectation"), *names],
            [
                [title, text, *(f"{sum(by[n])}/{len(by[n])}" if by[n] else labels.UNKNOWN for n in names)]
                for (_, title, text), by in results.items()
            ],
            right=range(2, len(names) + 2),
        )
    if saved.notes:
        yield Heading(tr(lang, "Notes"))
        yield Bullets(saved.notes)
