"""Runs each case with the skill asked for, under each configuration."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

from skillgauge.judge.prompt import safe
from skillgauge.lab.benchmark.results import Benchmark, Graded, Outcome, Ungraded
from skillgauge.lab.benchmark.workspace import new_round, write_grades, write_run, write_summary
from skillgauge.lab.cases import Case
from skillgauge.lab.checks.conduct import Loads
from skillgauge.lab.experiment import Arm, carry_out, plan
from skillgauge.lab.grading import Grader, Result
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle
from skillgauge.wording import Lang, tr


def comparable(cases: Sequence[Case]) -> list[Case]:
    """The skill is asked for by name here, so whether it loads is no question."""
    return [case.without(Loads) for case in cases if case.wants_load is not False]


def run_benchmark(
    runner: Runner,
    grader: Grader,
    skill_name: str,
    cases: Sequence[Case],
    configurations: dict[str, Bundle | None],
    repeats: int,
    workspace: Path | None,
    *,
    skill_path: Path | None = None,
) -> Benchmark:
    """Writes a new `iteration-N` in `workspace`, if any, and each run there as it ends."""
    lang, folder = grader.lang, new_round(workspace) if workspace else None
    numbers = dict(zip(map(id, cases), _numbers(cases), strict=True))
    titles = {numbers[id(case)]: _title(case) for case in cases}
    benchmark = Benchmark(skill_name, titles, list(configurations), repeats, time.time(), folder=folder)
    benchmark.skill_path = str(skill_path) if skill_path else None

    def outcome_of(result: Result) -> Outcome:
        return _outcome(result, numbers[id(result.case)], bool(configurations[result.arm]), lang)

    def write(result: Result) -> None:
        if folder:
            write_run(folder, result.case, _title(result.case), outcome := outcome_of(result))
            write_grades(folder, outcome, lang)

    arms = [Arm(name, skill, asks=True) for name, skill in configurations.items()]
    results = carry_out(runner, grader, plan(cases, arms, repeats), write)
    benchmark.outcomes = list(map(outcome_of, results))
    benchmark.judge_model = next((a.model for result in results for a in result.answers if a.value), None)
    if folder:
        write_summary(folder, benchmark, lang)
    return benchmark


def _is_number(name: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,18}", name))


def _numbers(cases: Sequence[Case]) -> list[int]:
    """skill-creator's files know a case by a number, which is its id where all ids are numbers."""
    own = [int(case.id) for case in cases if _is_number(case.id)]
    return own if len(set(own)) == len(cases) else list(range(1, len(cases) + 1))


def _title(case: Case) -> str:
    return case.name or (f"eval-{case.id}" if _is_number(case.id) else case.id)


def _outcome(result: Result, eval_id: int, has_skill: bool, lang: Lang) -> Outcome:
    """A run that failed meets no expectation, whatever its answer says."""
    assert result.run
    outcome = Outcome(eval_id, result.arm, result.number, result.run)
    if has_skill and result.loaded is False:
        outcome.notes.append(tr(lang, "the agent did not load the skill"))
    asked = [
        checked for checked in result.every_check if checked.evidence is not result.failure
    ] or result.every_check
    for checked in asked:
        text, evidence = safe(checked.id), checked.evidence.render(lang)
        if result.failure:
            why = tr(lang, "the run failed: {why}", why=result.failure.render(lang))
            outcome.graded.append(Graded(text, False, why))
        elif checked.passed is None:
            outcome.ungraded.append(Ungraded(text, evidence))
        else:
            outcome.graded.append(Graded(text, checked.passed, evidence))
    return outcome
