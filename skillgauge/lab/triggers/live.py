"""Puts cases to the real agent, and sees which skills it loads."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Files, Run, Trial
from skillgauge.lab.triggers.cases import LOAD_CHECKS, Case
from skillgauge.lab.triggers.rates import Checked, Verdict
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note

CheckOutputs = Callable[[Files, Sequence[str]], list[Checked]]
"""Makes the contract's checks of these ids on a run's files."""


def beside(skill: SkillFile, installed: Iterable[SkillFile]) -> tuple[Bundle, ...]:
    """The skills that compete for a request. A namesake would take the place of the one under test."""
    others = {other.name.casefold(): other for other in installed if other.text}
    others.pop(skill.name.casefold(), None)
    return tuple(Bundle.of(others[name], alone=True) for name in sorted(others))


def try_cases(
    runner: Runner,
    cases: Sequence[Case],
    skill: Bundle,
    others: Sequence[Bundle] = (),
    repeats: int = 1,
    check_outputs: CheckOutputs | None = None,
) -> list[Verdict]:
    """A case triggers where at least half of its measured runs load the skill, at any point."""
    skills = (*others, skill)
    runs = runner.run(
        [Trial(f"{case.id}#{n}", case.prompt, skills) for case in cases for n in range(repeats)]
    )
    return [
        _verdict(case, skill.name, runs[at * repeats : (at + 1) * repeats], check_outputs)
        for at, case in enumerate(cases)
    ]


def _verdict(case: Case, name: str, runs: list[Run], check_outputs: CheckOutputs | None) -> Verdict:
    measured = [run for run in runs if run.status == "ok" and run.loaded is not None]
    if not measured:
        reason = runs[0].reason or note("the agent left no transcript that shows which skills it loaded")
        return Verdict(case, None, reason, checks=[Checked(check, None, reason) for check in case.checks])
    loads, checks = 0, list[Checked]()
    taken_by: list[str] = []
    for run in measured:
        loaded = any(other.casefold() == name.casefold() for other in run.loaded or ())
        loads += loaded
        checks += _checks(case, run, loaded, check_outputs)
        if not loaded:
            taken_by += [other for other in run.loaded or () if other not in taken_by]
    reason = note("loaded in {loads} of {runs} run(s)", loads=loads, runs=len(measured))
    return Verdict(case, 2 * loads >= len(measured), reason, len(measured), loads, taken_by, checks)


def _checks(case: Case, run: Run, loaded: bool, check_outputs: CheckOutputs | None) -> Iterator[Checked]:
    seen = note("skills loaded: {skills}", skills=", ".join(run.loaded or ()) or "–")
    yield from (Checked(c, LOAD_CHECKS[c] == loaded, seen) for c in case.checks if c in LOAD_CHECKS)
    rest = [check for check in case.checks if check not in LOAD_CHECKS]
    if rest and check_outputs:
        yield from check_outputs(run.outputs, rest)
    else:
        yield from (Checked(check, None, note("it needs --contract FILE")) for check in rest)
