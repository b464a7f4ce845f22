"""One skill's checkup: the runs that it takes, and what became of each."""

import time

from msgspec import Struct

from skillgauge.judge import Judge
from skillgauge.lab.cases import Case
from skillgauge.lab.checks.base import UNSEEN, Work
from skillgauge.lab.checks.quality import Scorers, scored_text
from skillgauge.lab.checkup.dimensions import dimensions_of
from skillgauge.lab.checkup.results import Attempt, CaseResult, Checkup, Probe, Trace
from skillgauge.lab.checkup.tracing import Scene, trace
from skillgauge.lab.experiment import Arm, Slot, carry_out, of_case, plan
from skillgauge.lab.grading import Grader, Result, fail_on_lasting_errors
from skillgauge.lab.results import Quality, Score, all_pass
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run
from skillgauge.redact import excerpt
from skillgauge.results import Fact
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.wording import Note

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
        cases = [self._case_result(case, of_case(results, case), embedding) for case in self.cases]
        runs = [result.run for result in results if result.run]
        return Checkup(
            skill=self.key,
            agent=lab.agent,
            model=model or "",
            ran_on=next((run.model for run in runs if run.model), None),
            at=time.time(),
            skill_digest=digest(self.skill.canonical_text),
            embedding_model=embedding,
            dimensions=dimensions_of(cases),
            probes=self.probes,
            cases=cases,
            passed=all_pass([attempt.passed for case in cases for attempt in case.attempts]),
            cost_usd=_known_cost(runs),
        )

    def _case_result(self, case: Case, results: list[Result], embedding: str | None) -> CaseResult:
        as_scored = digest(repr(case), self.scorers.weights, case.expected and embedding)
        return CaseResult(case.id, case.type or "", as_scored, case.wants_load, self._attempts(results))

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
            attempt.trace = trace(self._scene(result, every, lasting))
        elif attempt.passed is None:
            attempt.reason = _why_ungraded(result, quality)
        return attempt

    def _scene(self, result: Result, every: list[Result], lasting: Fact | None) -> Scene:
        assert result.run and result.quality
        return Scene(
            skill=self.skill,
            case=result.case,
            run=result.run,
            loaded=result.loaded,
            quality=result.quality,
            unmet=[check for check in result.every_check if check.passed is False and check.id != "quality"],
            lasting=lasting,
            others=[other for other in every if other is not result and other.is_measured],
            loads_by_name=next((other.loaded for other in every if other.arm == _NAMED), None),
            probes=self.probes,
            scorers=self.scorers,
        )


def _why_ungraded(result: Result, quality: Quality) -> Note:
    unmade = [checked.evidence for checked in result.every_check if checked.passed is None]
    unscored = [] if result.case.wants_load is not None else [p.evidence for p in quality.parts.values()]
    return [*unmade, *unscored, UNSEEN][0]


def _known_cost(runs: list[Run]) -> float | None:
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    return round(sum(costs), 6) if costs else None
