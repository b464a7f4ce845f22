"""Runs cases under one or more arms, and grades each run as it ends. Every recipe is a plan for this."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from skillgauge.lab.cases import Case
from skillgauge.lab.grading import Grader, Result
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run, Trial, asking_for


class Arm(NamedTuple):
    """One way to run a case. `asks` names the skill in the prompt, and `rivals` are installed beside it."""

    name: str
    skill: Bundle | None
    asks: bool = False
    rivals: Sequence[Bundle] = ()
    model: str | None = None


class Slot(NamedTuple):
    case: Case
    arm: Arm
    number: int

    def trial(self, workdir: Path | None = None) -> Trial:
        case, arm, prompt = self.case, self.arm, self.case.prompt
        if any(name not in prompt for name in case.inputs):
            prompt += "\n\nInput files, in the working folder: " + ", ".join(case.inputs)
        if arm.skill and arm.asks:
            prompt = asking_for(arm.skill.name, prompt)
        skills = (*arm.rivals, arm.skill) if arm.skill else ()
        name = f"{case.id}:{case.line or ''}/{arm.name}/{self.number}"
        return Trial(name, prompt, skills, case.inputs, arm.model, str(workdir) if workdir else None)


def plan(cases: Sequence[Case], arms: Sequence[Arm], repeats: int) -> list[Slot]:
    """The arms of a case start together, and every case is tried once before any is repeated."""
    return [Slot(case, arm, number) for number, case, arm in product(range(1, repeats + 1), cases, arms)]


def carry_out(
    runner: Runner, grader: Grader, slots: Sequence[Slot], on_result: Callable[[Result], None] | None = None
) -> list[Result]:
    """In the order of `slots`."""
    trials = [slot.trial() for slot in slots]
    positions = {id(trial): position for position, trial in enumerate(trials)}
    results: dict[int, Result] = {}

    def on_run(trial: Trial, run: Run) -> None:
        case, arm, number = slots[position := positions[id(trial)]]
        result = results[position] = grader.grade(case, run, arm.skill.name if arm.skill else None)
        result.arm, result.number = arm.name, number
        charge(runner, result)
        if on_result:
            on_result(result)

    runner.run(trials, on_run)
    return [results[position] for position in range(len(slots))]


def charge(runner: Runner, result: Result) -> None:
    for answer in result.answers:
        runner.pay(answer)
        runner.unmeasured += answer.status == "failed"  # So the run is kept, to be graded again.


def of_case(results: Sequence[Result], case: Case, arm: str | None = None) -> list[Result]:
    return [result for result in results if result.case is case and arm in (None, result.arm)]
