"""The five figures of a checkup, from its cases' attempts."""

from statistics import fmean

from skillgauge.lab.checks.base import UNSEEN
from skillgauge.lab.checkup.results import Attempt, CaseResult
from skillgauge.lab.results import Score
from skillgauge.wording import Note, note


def dimensions_of(cases: list[CaseResult]) -> dict[str, Score]:
    return {
        "discoverability": _share_loaded(cases, should_load=True, named=False),
        "activation": _share_loaded(cases, should_load=True, named=True),
        "quality": _quality(_attempts_of(cases)),
        "stability": _stability(cases),
        "false_triggers": _share_loaded(cases, should_load=False, named=False),
    }


def _share_loaded(cases: list[CaseResult], *, should_load: bool, named: bool) -> Score:
    of_the_type = [case for case in cases if case.should_load is should_load]
    chosen = [one for one in _attempts_of(of_the_type) if one.named == named]
    if not chosen:
        return _unknown(_attempts_of(cases), note("no case is of this type"))
    seen = [one.loaded for one in chosen if one.loaded is not None]
    if not seen:
        return _unknown(chosen, UNSEEN)
    said = note("loaded in {count} of {total} run(s)", count=sum(seen), total=len(seen))
    return Score(round(fmean(seen), 3), said)


def _quality(attempts: list[Attempt]) -> Score:
    values = [one.quality.value for one in attempts if one.quality and not one.named]
    scores = [value for value in values if value is not None]
    if not scores:
        return _unknown(attempts, note("no answer could be scored"))
    spread = note(
        "mean of {total} run(s), from {low:.2f} to {high:.2f}",
        total=len(scores),
        low=min(scores),
        high=max(scores),
    )
    return Score(round(fmean(scores), 3), spread)


def _stability(cases: list[CaseResult]) -> Score:
    steady = [len(set(case.verdicts())) == 1 for case in cases if len(case.verdicts()) > 1]
    if not steady:
        return _unknown(_attempts_of(cases), note("no case was measured twice"))
    said = note("{count} of {total} case(s) end alike in every run", count=sum(steady), total=len(steady))
    return Score(round(fmean(steady), 3), said)


def _unknown(attempts: list[Attempt], otherwise: Note) -> Score:
    """Where no run ended well, that is the reason."""
    broken = [one.reason for one in attempts if one.reason and not one.quality]
    all_broke = broken and len(broken) == len(attempts)
    return Score(None, broken[0] if all_broke else otherwise)


def _attempts_of(cases: list[CaseResult]) -> list[Attempt]:
    return [one for case in cases for one in case.attempts]
