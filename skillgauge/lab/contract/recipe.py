"""The contract's recipe: check a work folder, or first have the agent do the task there."""

from collections.abc import Callable
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.lab.cases import Case, Suite, load_cases
from skillgauge.lab.choosing import runnable
from skillgauge.lab.contract.rounds import Round, assess, pursue
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.opening import open_lab
from skillgauge.lab.scratch import unwinding_on_signals
from skillgauge.lab.trial import Bundle
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note


def check_contract(
    lab: Laboratory,
    file: Path,
    workdir: Path,
    *,
    case_id: str | None,
    run: bool,
    skill: str | None,
    look_up: Callable[[str], tuple[str, SkillFile]],
) -> list[Round]:
    """The last round is the result. `look_up` gives a skill's key and file, from its name or folder."""
    suite = runnable(lab, load_cases(file, workdir=workdir))
    case = _chosen(suite, case_id)
    if not workdir.is_dir() and (workdir.exists() or not run):
        raise SourceError(workdir, "not a folder")
    if run and not case.prompt:
        raise SourceError(file, "--run needs an `objective` to give the agent")
    grader = lab.grader(suite)
    if not run:
        with unwinding_on_signals():
            return [assess(grader.grade(case, None, None, workdir), grader)]
    named = skill or suite.skill
    key, installed = look_up(named) if named else (None, None)
    bundle = Bundle.of(installed) if installed else None
    # The work folder is the state to resume from: a remembered run would not put its files back.
    afresh = lab.with_flags(fresh=True)
    with open_lab(afresh, f"contract {workdir.resolve()}", suite.max_iterations, skill=key) as runner:
        rounds = pursue(runner, grader, suite, case, bundle, workdir)
    for path in dict.fromkeys(path for one in rounds for path in one.restored):
        lab.tell(
            note(
                "{path} changed during the run and was put back. Any other text is in changed-* beside it.",
                path=path,
            )
        )
    return rounds


def _chosen(suite: Suite, wanted: str | None) -> Case:
    found = [case for case in suite.cases if wanted in (None, case.id)]
    if len(found) != 1:
        ids = excerpt(", ".join(case.id for case in suite.cases), 300)
        raise SourceError(suite.file, "choose one of its cases with --case: {ids}", ids=ids)
    return found[0]
