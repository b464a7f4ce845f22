"""Does a change to a skill mend a finding? Its requests are run again on the old text and on the new."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from skillgauge.lab.cases import Case
from skillgauge.lab.checks.conduct import NoError
from skillgauge.lab.experiment import Arm, carry_out, plan
from skillgauge.lab.grading import Grader, Result, fail_on_lasting_errors
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.opening import open_lab
from skillgauge.lab.statistics import repeats_needed
from skillgauge.lab.trial import Bundle
from skillgauge.redact import excerpt
from skillgauge.results import Finding
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang, Note, note, tr

Ruling = Literal["proven", "refuted", "unproven"]
_OLD, _NEW = "old", "new"


class Tally(Struct):
    """Of one text's runs. `faults` are the different things that went wrong."""

    runs: int
    passed: int
    failed: int
    faults: list[Note]

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Tally":
        verdicts = [_passes(result) for result in results]
        said = [c.evidence for result in results for c in result.checks if c.passed is not True]
        said += [result.run.reason for result in results if result.run and result.run.reason]
        faults = list({fault.render(): fault for fault in said}.values())
        return cls(len(results), verdicts.count(True), verdicts.count(False), faults)


class Proof(Struct):
    verdict: Ruling
    reason: Note
    old: Tally
    new: Tally

    def lines(self, lang: Lang) -> list[str]:
        lines = []
        for title, tally in ((tr(lang, "Old text"), self.old), (tr(lang, "New text"), self.new)):
            counts = {"passed": tally.passed, "runs": tally.runs}
            lines.append(tr(lang, "{title}: {passed} of {runs} run(s) passed", title=title, **counts))
            lines += [f"  {fault.render(lang)}" for fault in tally.faults[:3]]
        return [*lines, self.reason.render(lang)]

    def record(self, lang: Lang) -> dict[str, Any]:
        tallies = {
            name: {"runs": t.runs, "passed": t.passed, "faults": [fault.render(lang) for fault in t.faults]}
            for name, t in ((_OLD, self.old), (_NEW, self.new))
        }
        return {"verdict": self.verdict, "reason": self.reason.render(lang), **tallies}


def prove(lab: Laboratory, finding: Finding, cases: Sequence[Case], skill: SkillFile, new_text: str) -> Proof:
    """Makes as few runs as can reach a conclusion, once they are agreed to. Writes nothing."""
    for case in cases:
        lab.tell(
            note("The agent will carry out this request again: {prompt}", prompt=excerpt(case.prompt, 300))
        )
    arms = [Arm(_OLD, Bundle.of(skill), asks=True), Arm(_NEW, Bundle.of(skill, new_text), asks=True)]
    slots = plan(cases, arms, repeats_needed(len(cases)))
    with open_lab(lab, f"prove {finding.id}", len(slots), skill=finding.skills[0]) as runner:
        results = carry_out(runner, Grader(), slots)
    before, after = ([result for result in results if result.arm == arm] for arm in (_OLD, _NEW))
    # A change answers for an error that it brings, but not for another that was there already.
    fail_on_lasting_errors(after, besides={fact.key for result in before for fact in result.errors})
    old, new = Tally.of(before), Tally.of(after)
    return Proof(*_ruling(old, new, came_back=any(map(_has_the_error, after))), old, new)


def _passes(result: Result) -> bool | None:
    """A case with no checks asks only that the job does not fail. A run without the skill shows nothing."""
    if not result.loaded:
        return None
    return result.passes() if result.checks else True


def _has_the_error(result: Result) -> bool:
    watched = {check.id for check in result.case.checks if isinstance(check, NoError)}
    return any(checked.id in watched and checked.passed is False for checked in result.checks)


def _ruling(old: Tally, new: Tally, *, came_back: bool) -> tuple[Ruling, Note]:
    if came_back:
        return "refuted", note("Not mended: the same error comes back with the new text.")
    if unmeasured := sum(tally.runs - tally.passed - tally.failed for tally in (old, new)):
        return "unproven", note("Not proven: {count} run(s) showed nothing either way.", count=unmeasured)
    if new.passed < old.passed:
        return "refuted", note("Not mended: the new text does worse than the old.")
    if new.failed:
        return "unproven", note("Not proven: runs fail with the new text too, though not by the same error.")
    if 2 * old.failed <= old.runs:
        return "unproven", note(
            "Not proven: the old text mostly works in the lab, so the fault did not show."
        )
    return "proven", note("Proven: the old text fails, and the new one passes every run.")
