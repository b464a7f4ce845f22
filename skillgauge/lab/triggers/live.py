"""Puts cases to the real agent, and sees which skills it loads."""

from collections.abc import Iterable, Sequence

from skillgauge.lab.cases import Case
from skillgauge.lab.checks.base import Prose
from skillgauge.lab.checks.conduct import Loads
from skillgauge.lab.experiment import Arm, carry_out, of_case, plan
from skillgauge.lab.grading import Grader, Result
from skillgauge.lab.results import Checked
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle
from skillgauge.lab.triggers.rates import CaseRate
from skillgauge.wording import note


def about_loading(cases: Iterable[Case]) -> list[Case]:
    """Those that say whether the skill should load, with the checks that need no judge."""
    chosen = (case for case in cases if case.wants_load is not None)
    return [case.without(Prose).model_copy(update={"rubric": ()}) for case in chosen]


def try_cases(
    runner: Runner, cases: Sequence[Case], skill: Bundle, rivals: Sequence[Bundle] = (), repeats: int = 1
) -> list[CaseRate]:
    """A case triggers where at least half of its measured runs load the skill, at any point."""
    results = carry_out(runner, Grader(), plan(cases, [Arm("", skill, rivals=rivals)], repeats))
    return [_verdict(case, of_case(results, case)) for case in cases]


def _verdict(case: Case, results: list[Result]) -> CaseRate:
    measured = [result for result in results if result.loaded is not None]
    if not measured:
        return _unmeasured(case, results[0])
    loads = sum(bool(result.loaded) for result in measured)
    return CaseRate(
        case,
        triggered=2 * loads >= len(measured),
        reason=note("loaded in {loads} of {runs} run(s)", loads=loads, runs=len(measured)),
        runs=len(measured),
        loads=loads,
        taken_by=_loaded_instead(measured),
        checks=[checked for result in measured for checked in _checks_that_count(case, result)],
    )


def _unmeasured(case: Case, first: Result) -> CaseRate:
    reason = first.run.reason if first.run else None
    reason = reason or note("the agent left no transcript that shows which skills it loaded")
    return CaseRate(case, None, reason, checks=[Checked(check.id, None, reason) for check in case.checks])


def _loaded_instead(measured: list[Result]) -> list[str]:
    names: list[str] = []
    for result in measured:
        if result.run and not result.loaded:
            names += result.run.loaded or []
    return list(dict.fromkeys(names))


def _checks_that_count(case: Case, result: Result) -> list[Checked]:
    """A case that asks only about loading comes with no files, so its job is not expected to succeed."""
    asks_for_work = any(not isinstance(check, Loads) for check in case.checks)
    return result.checks if asks_for_work else result.checks[: len(case.checks)]
