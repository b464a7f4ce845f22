"""What became of each case, and the rates over many."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from skillgauge.lab.cases import Case
from skillgauge.lab.results import Checked
from skillgauge.wording import Note


class CaseRate(Struct):
    """`triggered` is None where the case was not measured. `runs` counts those that were."""

    case: Case
    triggered: bool | None
    reason: Note
    runs: int = 0
    loads: int = 0
    taken_by: list[str] = []
    checks: list[Checked] = []

    @property
    def conclusion(self) -> str:
        if self.triggered is None:
            return "not_measured"
        if self.triggered:
            return "true_positive" if self.case.wants_load else "false_positive"
        return "false_negative" if self.case.wants_load else "true_negative"

    @property
    def right(self) -> bool:
        return self.triggered == self.case.wants_load


class Rates(Struct):
    """A rate with no denominator is None."""

    recall: float | None
    precision: float | None
    false_trigger_rate: float | None
    protocol_adherence: float | None
    counts: dict[str, int]


def rates(verdicts: Iterable[CaseRate]) -> Rates:
    counted: Counter[str] = Counter()
    checks: Counter[bool | None] = Counter()
    for verdict in verdicts:
        counted[verdict.conclusion] += 1
        checks.update(check.passed for check in verdict.checks)
    kinds = ("true_positive", "false_negative", "false_positive", "true_negative", "not_measured")
    tp, fn, fp, tn, _ = (counted[kind] for kind in kinds)
    counts = {kind: counted[kind] for kind in kinds}
    counts |= {
        "checks_passed": checks[True],
        "checks_failed": checks[False],
        "checks_not_measured": checks[None],
    }
    return Rates(_share(tp, fn), _share(tp, fp), _share(fp, tn), _share(checks[True], checks[False]), counts)


def _share(part: int, rest: int) -> float | None:
    return round(part / (part + rest), 4) if part + rest else None
