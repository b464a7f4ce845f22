"""Each step over many uses, and what that says about whose fault it is."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, structs

from skillgauge.results import Cause, Evidence
from skillgauge.wording import note

_HABIT = 3  # Fewer uses than this say nothing about a skill.
_SKILLS_TO_MEND = ("skipped", "late", "other_way", "abandoned")


class StepTally(Struct):
    """`faults` counts the uses in which this step went wrong, the environment's failures left out."""

    procedure: str
    number: int
    step: str
    line: int | None
    marks: Counter[str]
    faults: int = 0
    reached: int = 0

    @property
    def is_habit(self) -> bool:
        return self.faults >= _HABIT and 2 * self.faults > self.reached


Tallies = dict[tuple[str, int], StepTally]


def tally_steps(uses: Iterable[Evidence]) -> Tallies:
    """Give it uses of one version: an edit can renumber the steps."""
    tallies: Tallies = {}
    for evidence in uses:
        faulty = {cause.step for cause in evidence.attribution if cause.target != "environment"}
        for row in evidence.alignment:
            if row.number is not None:
                key = (evidence.procedure, row.number)
                tally = tallies.setdefault(key, StepTally(*key, row.step, row.line, Counter()))
                tally.marks[row.status] += 1
                tally.faults += row.number in faulty
                tally.reached += row.number in faulty or row.status in ("✅", "⚠️")
    return dict(sorted(tallies.items()))


def with_history(evidence: Evidence, tallies: Tallies) -> Evidence:
    """One model skipping a step is the model's fault. A step that goes wrong in most uses is the skill's."""
    causes = [
        _reconsidered(cause, tallies.get((evidence.procedure, cause.step or 0)))
        for cause in evidence.attribution
    ]
    return structs.replace(evidence, attribution=causes)


def _reconsidered(cause: Cause, tally: StepTally | None) -> Cause:
    if cause.target != "model" or not tally or not tally.is_habit:
        return cause
    counts = {"step": tally.number, "faults": tally.faults, "uses": tally.reached}
    if cause.kind in _SKILLS_TO_MEND:
        fix = note(
            "Step {step} is not followed in {faults} of {uses} uses: reword it, say when it applies, or "
            "drop it.",
            **counts,
        )
    else:
        fix = note(
            "Step {step} fails in {faults} of {uses} uses: spell out its command and arguments.", **counts
        )
    return structs.replace(
        cause, target="skill", confidence=round(tally.faults / (tally.reached + 1), 2), fix=fix
    )
