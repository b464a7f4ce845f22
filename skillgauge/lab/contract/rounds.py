"""A verdict on a work folder, and the loop that sends an agent back until it passes."""

import os
from pathlib import Path

from msgspec import Struct, structs

from skillgauge.lab.cases import Case, Suite
from skillgauge.lab.checks.base import Prose
from skillgauge.lab.checks.folder import HarnessPasses
from skillgauge.lab.checks.guarding import restore
from skillgauge.lab.checks.judged import Opinion
from skillgauge.lab.experiment import Arm, Slot, charge
from skillgauge.lab.grading import Grader, Result
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Files
from skillgauge.redact import redact
from skillgauge.wording import Lang, tr


class Round(Struct):
    """`passed` is None where it can't be known."""

    result: Result
    passed: bool | None
    next_action: str | None
    restored: list[str] = []

    @property
    def opinion(self) -> Opinion | None:
        return self.result.opinion.value if self.result.opinion else None

    @property
    def needs_user(self) -> bool:
        return bool(self.opinion and self.opinion.needs_user)

    @property
    def score(self) -> float | None:
        scored = [(mark.score, mark.weight) for mark in self.result.marks if mark.score is not None]
        return round(sum(s * w for s, w in scored) / sum(w for _, w in scored), 2) if scored else None


def assess(result: Result, grader: Grader) -> Round:
    """With no judge, the user has left it to the checks that code can make."""
    passed = result.passes()
    if passed is None and result.is_measured and not grader.judge:
        prose = {check.id for check in result.case.checks if isinstance(check, Prose)}
        made = [checked.passed for checked in result.by_code if checked.id not in prose]
        passed = (bool(made) and all(made)) or None
    return Round(result, passed, _next_action(result, grader.lang))


def _next_action(result: Result, lang: Lang) -> str | None:
    faults = [f"- {c.id}: {c.evidence.render(lang)}" for c in result.by_code if c.passed is False]
    faults += [
        f"- {item.id} ({item.description}): {mark.evidence}"
        for item, mark in zip(result.case.rubric, result.marks, strict=True)
        if mark.passed is False
    ]
    advice = result.opinion.value.next_action if result.opinion and result.opinion.value else None
    return redact("\n".join(filter(None, [advice, *faults]))) if faults else None


def pursue(
    runner: Runner, grader: Grader, suite: Suite, case: Case, skill: Bundle | None, workdir: Path
) -> list[Round]:
    """Each round is a new conversation in the same folder. The last one is the result."""
    guarded = [suite.source, *(check.script for check in case.checks if isinstance(check, HarnessPasses))]
    again = tr(grader.lang, "An earlier attempt is in this folder and did not pass. Mend this:")
    prompt, rounds = case.prompt, list[Round]()
    made: Files = {}
    for number in range(1, suite.max_iterations + 1):
        absent = {name: data for name, data in case.inputs.items() if not os.path.lexists(workdir / name)}
        asked = case.model_copy(update={"prompt": prompt, "inputs": absent})
        try:
            (run,) = runner.run([Slot(asked, Arm("", skill, asks=True), number).trial(workdir.resolve())])
            made |= run.outputs
            result = grader.grade(
                case, structs.replace(run, outputs=made), skill.name if skill else None, workdir
            )
        finally:
            restored = restore(filter(None, guarded))
        charge(runner, result)
        rounds.append(last := structs.replace(assess(result, grader), restored=restored))
        if last.passed is not False or last.needs_user:
            break
        prompt = f"{case.prompt}\n\n{again}\n{last.next_action}"
    return rounds
