"""One skill's checkup: the runs that it takes, and the five figures that they give."""

import time
from statistics import fmean

from msgspec import Struct

from skillgauge.judge import Judge
from skillgauge.lab.cases import Case
from skillgauge.lab.checks.base import UNSEEN, Work
from skillgauge.lab.checks.quality import Scorers, scored_text
from skillgauge.lab.checkup.results import Attempt, CaseResult, Checkup, Probe, Trace
from skillgauge.lab.checkup.tracing import Scene, trace
from skillgauge.lab.experiment import Arm, Slot, carry_out, of_case, plan
from skillgauge.lab.grading import Grader, Result, fail_on_lasting_errors
from skillgauge.lab.results import Quality, Score
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle
from skillgauge.redact import excerpt
from skillgauge.results import Fact
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.wording import Note, note

_NAMED = "named"


class Examination(Struct):
    key: str
    skill: SkillFile
    bundle: Bundle
    cases: list[Case]
    scorers: Scorers
    probes: list[Probe]
    repeats: int = 3

    @property
    def obstacle(self) -> Probe | None:
        return next((probe for probe in self.probes if probe.required and probe.ok is False), None)

    @property
    def needs_embedding(self) -> bool:
        return "semantic" in self.scorers.weights and any(case.expected for case in self.cases)

    def slots(self, model: str | None = None) -> list[Slot]:
        """The repeats, then for a case that must load one run that asks for the skill by name."""
        unasked, named = Arm("unasked", self.bundle, model=model), Arm(_NAMED, self.bundle, True, model=model)
        loading = [case for case in self.cases if case.wants_load]
        return [] if self.obstacle else plan(self.cases, [unasked], self.repeats) + plan(loading, [named], 1)

    def run(self, runner: Runner, model: str | None = None, judge: Judge | None = None) -> Checkup:
        lab, embedder = runner.settings.lab, self.scorers.embedder
        model = model or lab.model
        results = carry_out(runner, Grader(runner.settings.lang, judge, self.scorers), self.slots(model))
        embedding = embedder.name if self.needs_embedding and not embedder.fault else None
        cases = [
            CaseResult(
                case.id,
                case.type or "",
                digest(repr(case), self.scorers.weights, case.expected and embedding),
                case.wants_load,
                self._attempts(of_case(results, case)),
            )
            for case in self.cases
        ]
        verdicts = {attempt.passed for case in cases for attempt in case.attempts}
        runs = [result.run for result in results if result.run]
        costs = [run.cost_usd for run in runs if run.cost_usd is not None]
        return Checkup(
            skill=self.key,
            agent=lab.agent,
            model=model or "",
            ran_on=next((run.model for run in runs if run.model), None),
            at=time.time(),
            skill_digest=digest(self.skill.canonical_text),
            embedding_model=embedding,
            dimensions=_dimensions(cases),
            probes=self.probes,
            cases=cases,
            passed=False if False in verdicts else None if None in verdicts else True,
            cost_usd=round(sum(costs), 6) if costs else None,
        )

    def _attempts(self, results: list[Result]) -> list[Attempt]:
        if lacking := self.obstacle:
            found = Trace("dependency", lacking.evidence)
            return [Attempt(False, None, trace=found, reason=lacking.evidence)]
        lasting = fail_on_lasting_errors(results)
        return [self._attempt(result, results, lasting) for result in results]

    def _attempt(self, result: Result, every: list[Result], lasting: Fact | None) -> Attempt:
        case, run, quality, named = result.case, result.run, result.quality, result.arm == _NAMED
        assert run
        if not quality:
            return Attempt(named, None, reason=run.reason)
        answer = excerpt(scored_text(case, Work(run)) or run.answer, 300)
        attempt = Attempt(named, result.passes(loading=True), result.loaded, quality, answer)
        if result.failure:  # However well it reads, it is not the result of the job.
            attempt.quality = Quality(0, False, quality.parts | {"outcome": Score(0, result.failure)})
        if attempt.passed is False:
            unmet = [c for c in result.every_check if c.passed is False and c.id != "quality"]
            others = [other for other in every if other is not result and other.is_measured]
            by_name = next((other.loaded for other in every if other.arm == _NAMED), None)
            seen = (result.loaded, quality, unmet, lasting, others, by_name)
            attempt.trace = trace(Scene(self.skill, case, run, *seen, self.probes, self.scorers))
        elif attempt.passed is None:
            attempt.reason = _why_ungraded(result, quality)
        return attempt


def _why_ungraded(result: Result, quality: Quality) -> Note:
    unmade = [checked.evidence for checked in result.every_check if checked.passed is None]
    unscored = [] if result.case.wants_load is not None else [p.evidence for p in quality.parts.values()]
    return [*unmade, *unscored, UNSEEN][0]


def _dimensions(results: list[CaseResult]) -> dict[str, Score]:
    def loads(wanted: bool, *, named: bool) -> Score:
        chosen = [
            one
            for case in results
            if case.should_load is wanted
            for one in case.attempts
            if one.named == named
        ]
        if not (seen := [one.loaded for one in chosen if one.loaded is not None]):
            return unknown(UNSEEN if chosen else note("no case is of this type"), chosen)
        said = note("loaded in {count} of {total} run(s)", count=sum(seen), total=len(seen))
        return Score(round(fmean(seen), 3), said)

    def unknown(otherwise: Note, chosen: list[Attempt]) -> Score:
        """Where no run ended well, that is the reason."""
        broken = [one.reason for one in chosen or every if one.reason and not one.quality]
        return Score(None, broken[0] if broken and len(broken) == len(chosen or every) else otherwise)

    every = [one for case in results for one in case.attempts]
    values = [one.quality.value for one in every if one.quality and not one.named]
    scores = [value for value in values if value is not None]
    steady = [len(set(case.verdicts())) == 1 for case in results if len(case.verdicts()) > 1]
    quality = unknown(note("no answer could be scored"), every)
    if scores:
        spread = note(
            "mean of {total} run(s), from {low:.2f} to {high:.2f}",
            total=len(scores),
            low=min(scores),
            high=max(scores),
        )
        quality = Score(round(fmean(scores), 3), spread)
    stability = unknown(note("no case was measured twice"), every)
    if steady:
        said = note("{count} of {total} case(s) end alike in every run", count=sum(steady), total=len(steady))
        stability = Score(round(fmean(steady), 3), said)
    return {
        "discoverability": loads(True, named=False),
        "activation": loads(True, named=True),
        "quality": quality,
        "stability": stability,
        "false_triggers": loads(False, named=False),
    }
