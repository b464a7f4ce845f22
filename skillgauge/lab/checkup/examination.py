"""One skill's checkup: the runs that it takes, and the five figures that they give."""

import time
from statistics import fmean

from msgspec import Struct

from skillgauge.lab.checkup.cases import CASES_FILE, Case, Suite, inputs_of
from skillgauge.lab.checkup.results import Attempt, CaseResult, Checkup, Probe, Score, Trace
from skillgauge.lab.checkup.scorers import Grader
from skillgauge.lab.checkup.tracing import Scene, scored_text, trace
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Files, Run, Trial, asking_for
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest, split_name
from skillgauge.wording import Note, note

_UNSEEN = note("this agent leaves no transcript that shows skill loads")


class Examination(Struct):
    key: str
    skill: SkillFile
    bundle: Bundle
    suite: Suite
    grader: Grader
    probes: list[Probe]
    repeats: int = 3

    @property
    def obstacle(self) -> Probe | None:
        return next((probe for probe in self.probes if probe.required and probe.ok is False), None)

    @property
    def size(self) -> int:
        return 0 if self.obstacle else sum(self.repeats + bool(case.wants_load) for case in self.suite.cases)

    @property
    def needs_embedding(self) -> bool:
        return "semantic" in self.grader.weights and any(case.expected for case in self.suite.cases)

    def run(self, runner: Runner, model: str | None = None) -> Checkup:
        lab, embedder, cases = runner.settings.lab, self.grader.embedder, self.suite.cases
        model = model or lab.model
        planned = [[] if self.obstacle else self._trials(case, model) for case in cases]
        runs = runner.run([trial for trials in planned for trial in trials])
        embedding = embedder.name if self.needs_embedding and not embedder.fault else None
        results, remaining = [], iter(runs)
        for case, trials in zip(cases, planned, strict=True):
            mark = digest(case, self._inputs(case), self.grader.weights, case.expected and embedding)
            attempts = self._attempts(case, [next(remaining) for _ in trials])
            results.append(CaseResult(case.id, case.type, mark, case.wants_load, attempts))
        verdicts = {attempt.passed for result in results for attempt in result.attempts}
        costs = [run.cost_usd for run in runs if run.cost_usd is not None]
        return Checkup(
            skill=self.key,
            agent=lab.agent,
            model=model or "",
            ran_on=next((run.model for run in runs if run.model), None),
            at=time.time(),
            skill_digest=digest(self.skill.canonical_text),
            embedding_model=embedding,
            dimensions=_dimensions(results),
            probes=self.probes,
            cases=results,
            passed=False if False in verdicts else None if None in verdicts else True,
            cost_usd=round(sum(costs), 6) if costs else None,
        )

    def _inputs(self, case: Case) -> Files:
        return inputs_of(case, self.skill.folder / CASES_FILE.parent)

    def _trials(self, case: Case, model: str | None) -> list[Trial]:
        """The repeats, then one that asks for the skill by name."""
        prompts = [case.prompt] * self.repeats
        prompts += [asking_for(self.skill.name, case.prompt)] if case.wants_load else []
        inputs = self._inputs(case)
        return [
            Trial(f"{case.id}/{number}", prompt, (self.bundle,), inputs, model)
            for number, prompt in enumerate(prompts)
        ]

    def _loaded(self, run: Run) -> bool | None:
        if run.status != "ok" or run.loaded is None:
            return None
        return split_name(self.skill.name)[1].lower() in (name.lower() for name in run.loaded)

    def _attempts(self, case: Case, runs: list[Run]) -> list[Attempt]:
        if lacking := self.obstacle:
            return [
                Attempt(False, None, trace=Trace("dependency", lacking.evidence), reason=lacking.evidence)
            ]
        graded = {
            number: (run, self.grader.grade(case, scored_text(case, run)))
            for number, run in enumerate(runs)
            if run.status == "ok"
        }
        by_name = self._loaded(runs[-1]) if case.wants_load else None
        attempts = []
        for number, run in enumerate(runs):
            named, loaded = number == self.repeats, self._loaded(run)
            if number not in graded:
                attempts.append(Attempt(named, None, reason=run.reason))
                continue
            quality = graded[number][1]
            rightly = None if loaded is None or case.wants_load is None else loaded == case.wants_load
            checks = [check for check in (rightly, quality.passed) if check is not None]
            answer = excerpt(scored_text(case, run) or run.answer, 300)
            attempt = Attempt(named, all(checks) if checks else None, loaded, quality, answer)
            if attempt.passed is False:
                others = [pair for other, pair in graded.items() if other != number]
                attempt.trace = trace(
                    Scene(self.skill, case, run, loaded, quality, others, by_name, self.probes, self.grader)
                )
            elif attempt.passed is None:
                unscored = (part.evidence for part in quality.parts.values())
                attempt.reason = _UNSEEN if case.wants_load is not None else next(unscored, _UNSEEN)
            attempts.append(attempt)
        return attempts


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
            return unknown(_UNSEEN if chosen else note("no case is of this type"), chosen)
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
