"""What the judge is asked to propose, and what is refused before it is tried."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from skillgauge.judge import Answer, Judge
from skillgauge.lab.runner import Runner
from skillgauge.lint import lint_text
from skillgauge.wording import note

T = TypeVar("T")


def propose(
    runner: Runner, judge: Judge, instructions: str, data: Mapping[str, str], shape: type[T]
) -> Answer[T]:
    """The judge's cost counts towards the budget, and its failure leaves the experiment to be resumed."""
    budget = runner.settings.lab.budget
    answer: Answer[T]
    if runner.spent >= budget:
        answer = judge.not_run(note("the budget of ${usd:.2f} was spent", usd=budget))
    else:
        answer = judge.ask(instructions, data, shape)
    runner.spent += 0 if answer.cached else answer.cost_usd or 0
    runner.unmeasured += answer.value is None
    return answer


def refuse_hazards(old: str, new: str) -> None:
    """A proposal is about to be run, and was written from material that anyone may have had a hand in."""
    before, after = (Counter((f.rule, f.evidence) for f in lint_text(text) if f.fails) for text in (old, new))
    if new.count("skillgauge-disable") > old.count("skillgauge-disable"):
        raise ValueError("it switches lint off")
    for rule, evidence in after - before:
        raise ValueError(f"{rule}: {evidence}")
