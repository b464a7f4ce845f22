"""What got worse since earlier checkups. One odd run is not news."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from skillgauge.lab.checkup.results import CaseResult, Checkup
from skillgauge.wording import Note, note


def worsened(now: Checkup, earlier: Sequence[Checkup]) -> Iterator[Note]:
    """`earlier` is oldest first. Each case is held against the last time that it was measured unchanged."""
    alike = [one for one in earlier if (one.agent, one.model) == (now.agent, now.model)]
    before = {case.digest: case for one in alike for case in one.cases if case.verdicts()}
    for case in now.cases:
        old = before.get(case.digest)
        if old and case.verdicts() and _is_drop(old, case):
            yield note(
                "case {id} passed {then} of {then_runs} run(s) before, and now {now} of {runs}",
                id=case.id,
                then=sum(old.verdicts()),
                then_runs=len(old.verdicts()),
                now=sum(case.verdicts()),
                runs=len(case.verdicts()),
            )
    worked = {probe.name for one in alike[-1:] for probe in one.probes if probe.ok}
    yield from (
        probe.evidence
        for probe in now.probes
        if probe.ok is False and (probe.required or probe.name in worked)
    )
    if alike and alike[-1].embedding_model and not now.embedding_model:
        yield note("similarity is no longer measured")
    for case in now.cases:  # A fault must not look like a quiet fortnight.
        if all(not one.quality and not one.trace for one in case.attempts) and case.attempts[0].reason:
            yield note("case {id} was not measured", id=case.id)


def _is_drop(old: CaseResult, new: CaseResult) -> bool:
    return fmean(old.verdicts()) - fmean(new.verdicts()) > 0.5
