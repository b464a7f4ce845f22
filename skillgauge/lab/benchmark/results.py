"""What a benchmark found, and what follows from it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from msgspec import Struct

from skillgauge.lab.statistics import Paired, Spread, paired, spread
from skillgauge.lab.trial import Run
from skillgauge.redact import excerpt
from skillgauge.wording import Lang, Note, note, tr

HIGH_DEVIATION = 0.3


class Graded(Struct, frozen=True):
    text: str
    passed: bool
    evidence: str


class Ungraded(Struct, frozen=True):
    text: str
    reason: str


class Outcome(Struct):
    eval_id: int
    configuration: str
    number: int
    run: Run
    graded: list[Graded] = []
    ungraded: list[Ungraded] = []
    notes: list[str] = []

    @property
    def pass_rate(self) -> float | None:
        return round(fmean(item.passed for item in self.graded), 4) if self.graded else None

    def why_unmeasured(self, lang: Lang) -> str | None:
        if self.graded:
            return None
        if self.run.status != "ok":
            return self.run.reason.render(lang) if self.run.reason else self.run.status
        return self.ungraded[0].reason if self.ungraded else tr(lang, "the case has no expectations")


class Flag(Struct, frozen=True):
    kind: str
    eval_id: int
    detail: Note


class Benchmark(Struct):
    """`folder` is the round's, where it was written."""

    skill_name: str
    titles: dict[int, str]  # By the number of each case.
    configurations: list[str]
    repeats: int
    at: float
    skill_path: str | None = None
    outcomes: list[Outcome] = []
    judge_model: str | None = None
    folder: Path | None = None

    def of(self, configuration: str, eval_id: int | None = None) -> list[Outcome]:
        return [o for o in self.outcomes if o.configuration == configuration and eval_id in (None, o.eval_id)]

    def summary(self, configuration: str) -> dict[str, Spread | None]:
        ended = [outcome for outcome in self.of(configuration) if outcome.run.status == "ok"]
        return {
            "pass_rate": spread(outcome.pass_rate for outcome in ended),
            "time_seconds": spread(outcome.run.seconds for outcome in ended),
            "tokens": spread(outcome.run.total_tokens for outcome in ended),
        }

    @property
    def paired(self) -> Paired | None:
        """The first configuration minus the second, on the expectations graded in both runs of a pair."""
        if len(self.configurations) < 2:
            return None
        others = {(o.eval_id, o.number): o for o in self.of(self.configurations[1])}
        by_case: dict[int, list[float]] = defaultdict(list)
        for first in self.of(self.configurations[0]):
            theirs = {item.text: item.passed for item in others[first.eval_id, first.number].graded}
            if both := [item.passed - theirs[item.text] for item in first.graded if item.text in theirs]:
                by_case[first.eval_id].append(fmean(both))
        return paired(by_case.values())

    def flags(self) -> Iterator[Flag]:
        for number in self.titles:
            yield from self._varying(number)
            yield from self._not_discriminating(number)

    def _varying(self, number: int) -> Iterator[Flag]:
        for name in self.configurations:
            rates = spread(outcome.pass_rate for outcome in self.of(name, number))
            if rates and rates.stddev >= HIGH_DEVIATION:
                detail = note(
                    "{case} varies widely in {configuration}: from {low:.0%} to {high:.0%} in {runs} runs.",
                    case=excerpt(self.titles[number]),
                    configuration=name,
                    low=rates.min,
                    high=rates.max,
                    runs=rates.n,
                )
                yield Flag("high_variance", number, detail)

    def _not_discriminating(self, number: int) -> Iterator[Flag]:
        """The expectations that were graded in several configurations, and always alike."""
        graded_in: dict[str, set[str]] = defaultdict(set)
        verdicts: dict[str, set[bool]] = defaultdict(set)
        for name in self.configurations:
            for outcome in self.of(name, number):
                for item in outcome.graded:
                    graded_in[item.text].add(name)
                    verdicts[item.text].add(item.passed)
        for text, seen in verdicts.items():
            if len(graded_in[text]) < 2 or len(seen) > 1:
                continue
            values = {"case": excerpt(self.titles[number]), "text": excerpt(text)}
            if True in seen:
                detail = note("{case}: “{text}” passes in every run, so it does not discriminate.", **values)
                yield Flag("always_passes", number, detail)
            else:
                detail = note("{case}: “{text}” fails in every run, so it does not discriminate.", **values)
                yield Flag("always_fails", number, detail)
