"""A verdict on a work folder, and the loop that sends an agent back until it passes."""

from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from skillgauge.judge import Answer, Judge
from skillgauge.lab.contract.checks import CheckResult, run_checks
from skillgauge.lab.contract.files import restore
from skillgauge.lab.contract.rubric import Opinion, ask_judge
from skillgauge.lab.contract.terms import Contract
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run, Trial, asking_for
from skillgauge.redact import redact
from skillgauge.wording import Lang, note, tr


class Mark(Struct):
    id: str
    min_score: float
    weight: float
    score: float | None = None
    passed: bool | None = None
    evidence: str | None = None


class Verdict(Struct):
    """`passed` is None where it can't be known. `judged` is None where there is no rubric."""

    passed: bool | None
    checks: list[CheckResult]
    marks: list[Mark]
    judged: Answer[Opinion] | None
    next_action: str | None
    run: Run | None = None
    restored: list[str] = []

    @property
    def opinion(self) -> Opinion | None:
        return self.judged.value if self.judged else None

    @property
    def needs_user(self) -> bool:
        return bool(self.opinion and self.opinion.needs_user)

    @property
    def score(self) -> float | None:
        scored = [(mark.score, mark.weight) for mark in self.marks if mark.score is not None]
        return round(sum(s * w for s, w in scored) / sum(w for _, w in scored), 2) if scored else None


def assess(
    contract: Contract,
    workdir: Path,
    judge: Judge | None,
    lang: Lang,
    made: Collection[str] = (),
    reply: str = "",
) -> Verdict:
    """With no `judge`, the user has left it to the checks."""
    checks = run_checks(contract, workdir)
    judged: Answer[Opinion] | None = None
    if contract.rubric and judge:
        judged = ask_judge(judge, lang, contract, workdir, checks, made, reply)
    elif contract.rubric:
        judged = Answer("not_run", note("the judge was switched off"))
    opinion = judged.value if judged else None
    faults = [f"- {check.id}: {check.evidence.render(lang)}" for check in checks if not check.passed]
    marks = [Mark(item.id, item.min_score, item.weight) for item in contract.rubric]
    for item, mark in zip(contract.rubric, marks, strict=True):
        if opinion:
            given = opinion.rubric[item.id]
            mark.score, mark.evidence, mark.passed = (
                given.score,
                given.evidence,
                given.score >= item.min_score,
            )
            faults += [] if mark.passed else [f"- {item.id} ({item.description}): {given.evidence}"]
    if faults:
        advice = [opinion.next_action] if opinion and opinion.next_action else []
        return Verdict(False, checks, marks, judged, redact("\n".join([*advice, *faults])))
    unknown = judged and not opinion and (judge or not checks)
    return Verdict(None if unknown else True, checks, marks, judged, None)


def pursue(
    contract: Contract, workdir: Path, skill: Bundle | None, runner: Runner, judge: Judge | None
) -> list[Verdict]:
    """Each round is a new conversation in the same folder. The last verdict is the result."""
    task = asking_for(skill.name, contract.objective) if skill else contract.objective
    prompt = task
    rounds: list[Verdict] = []
    made: set[str] = set()
    for number in range(contract.max_iterations):
        trial = Trial(
            f"round {number + 1}", prompt, (skill,) if skill else (), workdir=str(workdir.resolve())
        )
        try:
            (run,) = runner.run([trial])
            made.update(run.outputs)
            verdict = assess(contract, workdir, judge, runner.settings.lang, made, run.answer)
        finally:
            restored = restore(contract)
        verdict.run, verdict.restored = run, restored
        runner.spent += (verdict.judged.cost_usd or 0) if verdict.judged else 0
        rounds.append(verdict)
        if run.status != "ok":
            verdict.passed = None
        if verdict.passed is not False or verdict.needs_user:
            break
        again = tr(runner.settings.lang, "An earlier attempt is in this folder and did not pass. Mend this:")
        prompt = f"{task}\n\n{again}\n{verdict.next_action}"
    return rounds
