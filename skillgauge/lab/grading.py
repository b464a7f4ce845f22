"""One run's result on one case. What can't be graded is None with its reason, and never counts as failed."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillgauge.judge import Answer, Judge
from skillgauge.lab.cases import Case
from skillgauge.lab.checks.base import Prose, Unmade, Work
from skillgauge.lab.checks.conduct import errors_in, failure
from skillgauge.lab.checks.judged import NO_JUDGE, Opinion, grade_prose, marks_of, score_rubric
from skillgauge.lab.checks.quality import Scorers, scored_text
from skillgauge.lab.results import Checked, Mark, Quality, all_pass
from skillgauge.lab.trial import Run
from skillgauge.results import Fact
from skillgauge.wording import Lang, Note, note

OWN_COMMANDS = "own commands"


class Result(Struct):
    """`run` is None for work that was only checked. `opinion` is the judge's on the rubric."""

    case: Case
    run: Run | None
    arm: str = ""
    number: int = 1
    loaded: bool | None = None
    checks: list[Checked] = []
    quality: Quality | None = None
    marks: list[Mark] = []
    opinion: Answer[Opinion] | None = None
    answers: list[Answer[Any]] = []  # All that the judge was asked for.
    errors: list[Fact] = []
    failure: Note | None = None  # Why the run's outcome is `failed`, which is also among `checks`.

    @property
    def is_measured(self) -> bool:
        return self.run is None or self.run.status == "ok"

    @property
    def by_code(self) -> list[Checked]:
        """The checks, with the answer's quality as one more where it could be scored."""
        if not self.quality or self.quality.value is None:
            return self.checks
        known = [part for part in self.quality.parts.values() if part.value is not None]
        weakest = min(known, key=lambda part: part.value or 0)
        return [*self.checks, Checked("quality", self.quality.passed, weakest.evidence)]

    @property
    def every_check(self) -> list[Checked]:
        """All that the case asks, with each item of the rubric as a check."""
        why = (self.opinion.reason if self.opinion else None) or NO_JUDGE
        marks = (
            Checked(m.id, m.passed, note("{text}", text=m.evidence) if m.evidence else why)
            for m in self.marks
        )
        return [*self.by_code, *marks]

    def passes(self, *, loading: bool = False) -> bool | None:
        """With `loading`, it must also have loaded the skill or not, as the case says."""
        if not self.is_measured:
            return None
        verdicts = [checked.passed for checked in self.every_check]
        if loading and None not in (self.loaded, self.case.wants_load):
            verdicts.append(self.loaded == self.case.wants_load)
        return all_pass(verdicts) if verdicts else None


class Grader(Struct):
    """With no `scorers`, an answer's quality is not scored."""

    lang: Lang = "en"
    judge: Judge | None = None
    scorers: Scorers | None = None

    @property
    def why_no_judge(self) -> Note | None:
        return self.judge.obstacle if self.judge else NO_JUDGE

    def can_grade(self, case: Case) -> bool:
        """Whether a run that ends well would get any grade at all."""
        if any(not isinstance(check, Prose | Unmade) for check in case.checks):
            return True
        if (case.rubric or _prose_of(case)) and not self.why_no_judge:
            return True
        return bool(self.scorers and case.scores_answer)

    def grade(self, case: Case, run: Run | None, skill: str | None, workdir: Path | None = None) -> Result:
        """Of a run that broke, only a `workdir` is looked at."""
        result = Result(case, run)
        if not (result.is_measured or workdir):
            return result
        with Work(run, skill, case.inputs, workdir) as work:
            result.loaded = work.loaded
            result.errors = [fact for one in work.uses for fact in errors_in(one.evidence)]
            result.checks = self._checked(result, work)
            if self.scorers and (run or case.output):
                result.quality = self.scorers.grade(case, scored_text(case, work))
            elif self.scorers and case.scores_answer:
                result.checks.append(
                    Checked("quality", None, note("with no run there is no answer to score"))
                )
            if case.rubric:
                result.opinion = score_rubric(self.judge, self.lang, case, work, result.checks)
                result.answers.append(result.opinion)
            result.marks = marks_of(case, result.opinion.value if result.opinion else None)
        return result

    def _checked(self, result: Result, work: Work) -> list[Checked]:
        checks = {check.id: check.apply(work) for check in result.case.checks}
        prose = _prose_of(result.case)
        if self.judge and prose:
            answer, graded = grade_prose(self.judge, self.lang, result.case, work, prose)
            result.answers.append(answer)
            checks |= {checked.id: checked for checked in graded}
        result.failure = failure(work)
        outcome = [Checked("outcome", False, result.failure)] if result.failure else []
        return [*checks.values(), *outcome]


def _prose_of(case: Case) -> list[str]:
    return [check.id for check in case.checks if isinstance(check, Prose)]


def fail_on_lasting_errors(results: Sequence[Result], besides: Container[str] = ()) -> Fact | None:
    """Of repeated runs: a command of the skill that fails in every one is broken, though worked round."""
    tried = [result for result in results if result.loaded]
    if len(tried) < 2:
        return None
    each = [_own_errors(result, besides) for result in tried]
    lasting = [key for key in each[0] if all(key in errors for errors in each)]
    if not lasting:
        return None
    facts = [errors[lasting[0]] for errors in each]
    for result, fact in zip(tried, facts, strict=True):
        said = note("`{command}` failed in every run: {error}", command=fact.command, error=fact.quote)
        result.checks.append(Checked(OWN_COMMANDS, False, said))
    return facts[0]


def _own_errors(result: Result, besides: Container[str]) -> dict[str, Fact]:
    """By key."""
    return {fact.key: fact for fact in result.errors if _is_the_skills(fact) and fact.key not in besides}


def _is_the_skills(fact: Fact) -> bool:
    """The command is one that the skill gives, and not a form that the model made up."""
    return not fact.is_altered if fact.kind == "broken" else fact.is_own
