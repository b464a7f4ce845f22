"""Each step over many uses."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from skillgauge.results import Evidence


class StepTally(Struct):
    """`faults` counts the uses in which this step went wrong, the environment's failures left out."""

    procedure: str
    number: int
    step: str
    line: int | None
    marks: Counter[str]
    faults: int = 0
    reached: int = 0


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
