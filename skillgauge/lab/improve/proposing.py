"""What the judge is asked to propose, and what is refused before it is tried."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from skillgauge.judge import Answer, Judge
from skillgauge.lab.runner import Runner
from skillgauge.lint import lint_text

T = TypeVar("T")


def propose(
    runner: Runner, judge: Judge, instructions: str, data: Mapping[str, str], shape: type[T]
) -> Answer[T]:
    """The judge's cost counts towards the budget, and its failure leaves the experiment to be resumed."""
    refused = runner.refusal()
    answer = (
        judge.not_run(refused.reason) if refused and refused.reason else judge.ask(instructions, data, shape)
    )
    runner.pay(answer)
    runner.unmeasured += answer.value is None
    return answer


def refuse_hazards(old: str, new: str) -> None:
    """A proposal is about to be run, and was written from material that anyone may have had a hand in."""
    before, after = (Counter((f.rule, f.evidence) for f in lint_text(text) if f.fails) for text in (old, new))
    if new.count("skillgauge-disable") > old.count("skillgauge-disable"):
        raise ValueError("it switches lint off")
    for rule, evidence in after - before:
        raise ValueError(f"{rule}: {evidence}")
