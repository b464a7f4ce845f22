"""Which cases a recipe runs. Whatever is left out or goes ungraded is said before anything is spent."""

from collections.abc import Sequence
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.cases import Case, Suite, load_cases, usual_cases
from skillgauge.lab.checks.base import Prose
from skillgauge.lab.grading import Grader
from skillgauge.lab.laboratory import Laboratory
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note


def find_suite(lab: Laboratory, skill: SkillFile, given: Path | None, usual: Sequence[str]) -> Suite | None:
    """The cases that were named, or else the first of the `usual` files."""
    suite = load_cases(given, skill) if given else usual_cases(skill, usual)
    return suite and runnable(lab, suite)


def runnable(lab: Laboratory, suite: Suite) -> Suite:
    """Refuses one that is only a draft."""
    for file in suite.drafts:
        advice = note("{path} is a draft: read it, then delete its line `draft: true`.", path=str(file))
        if not suite.cases:
            raise SkillgaugeError(advice)
        lab.tell(advice)
    if count := suite.for_other_skills:
        lab.tell(note("{count} row(s) name another skill, and were left out.", count=count))
    if count := suite.need_setup:
        lab.tell(note("{count} case(s) need a scaffold or other context, and were left out.", count=count))
    return suite


def fitting(lab: Laboratory, suite: Suite, cases: list[Case]) -> list[Case]:
    """`cases` are those of the suite that this recipe can use. Each needs a prompt."""
    if not (cases := [case for case in cases if case.prompt]):
        raise SkillgaugeError("{path} holds no case that this command can run.", path=suite.file)
    if left := len(suite.cases) - len(cases):
        lab.tell(note("{count} case(s) ask nothing that this command tests, and were left out.", count=left))
    return cases


def warn_of_prose(lab: Laboratory, cases: Sequence[Case]) -> None:
    prose = sum(len(case.rubric) + sum(isinstance(c, Prose) for c in case.checks) for case in cases)
    if prose and (why := Grader(judge=lab.judge).why_no_judge):
        lab.tell(
            note(
                "{count} expectation(s) in prose won't be graded: {why}. "
                "contains:, not_contains:, regex: and file: need no judge.",
                count=prose,
                why=why.render(lab.lang),
            )
        )
