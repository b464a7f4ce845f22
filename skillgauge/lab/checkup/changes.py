"""What got worse since earlier checkups. One odd run is not news."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from skillgauge.lab.checkup.results import CaseResult, Checkup
from skillgauge.wording import Note, note


def worsened(now: Checkup, earlier: Sequence[Checkup]) -> Iterator[Note]:
    """`earlier` is oldest first. Only those with the same agent and model count."""
    alike = [one for one in earlier if (one.agent, one.model) == (now.agent, now.model)]
    last = alike[-1] if alike else None
    yield from _drops(now, alike)
    yield from _lost_needs(now, last)
    if last and last.embedding_model and not now.embedding_model:
        yield note("similarity is no longer measured")
    for case in filter(_is_unmeasured, now.cases):  # A fault must not look like a quiet fortnight.
        yield note("case {id} was not measured", id=case.id)


def _drops(now: Checkup, alike: list[Checkup]) -> Iterator[Note]:
    """Each case is held against the last time that it was measured unchanged."""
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


def _is_drop(old: CaseResult, new: CaseResult) -> bool:
    return fmean(old.verdicts()) - fmean(new.verdicts()) > 0.5


def _lost_needs(now: Checkup, last: Checkup | None) -> Iterator[Note]:
    """The probes that fail, if they are required or passed last time."""
    worked = {probe.name for probe in last.probes if probe.ok} if last else set()
    for probe in now.probes:
        if probe.ok is False and (probe.required or probe.name in worked):
            yield probe.evidence


def _is_unmeasured(case: CaseResult) -> bool:
    has_result = any(one.quality or one.trace for one in case.attempts)
    return not has_result and bool(case.attempts[0].reason)
