"""The recipe for triggers: a smoke test by wording, or the real agent with the skill's rivals installed."""

from pathlib import Path
from typing import Any

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS, Suite, load_cases
from skillgauge.lab.cases.table import take_checks
from skillgauge.lab.checks.base import Unmade
from skillgauge.lab.choosing import find_suite, fitting
from skillgauge.lab.homes import rivals
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.opening import open_lab
from skillgauge.lab.trial import Bundle
from skillgauge.lab.triggers.live import about_loading, try_cases
from skillgauge.lab.triggers.report import trigger_report
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note


def measure_triggers(
    lab: Laboratory,
    key: str,
    skill: SkillFile,
    *,
    cases: Path | None,
    output: Path,
    live: bool,
    repeats: int,
    contract: Path | None,
) -> dict[str, Any]:
    """The report. It is meant for `output`, which is checked here and not written."""
    if not (suite := find_suite(lab, skill, cases, (*TRIGGERS, *CHECKUP, *PLUGIN, *EVALS))):
        raise SkillgaugeError(
            "{path} has no trigger_cases.json; give --cases FILE, or draft some with --harvest",
            path=skill.folder / "evals",
        )
    suite.cases = fitting(lab, suite, about_loading(suite.cases))
    if output.exists() and output.samefile(suite.file):
        raise SkillgaugeError("{output} holds the cases; give another --output", output=output)
    verdicts = None
    if live:
        _take_contract(lab, suite, skill, contract)
        bundle, others = Bundle.of(skill), rivals(lab.settings, skill)
        with open_lab(lab, f"triggers {skill.folder}", len(suite.cases) * repeats, skill=key) as runner:
            verdicts = try_cases(runner, suite.cases, bundle, others, repeats)
    return trigger_report(skill, suite, verdicts, lab.lang)


def _take_contract(lab: Laboratory, suite: Suite, skill: SkillFile, contract: Path | None) -> None:
    """Gives the cases the checks that they name, or says which of those go unmeasured."""
    if contract:
        take_checks(suite, load_cases(contract, skill))
        return
    rows = [case for case in suite.cases if case.line]
    if lacking := {check.id for row in rows for check in row.checks if isinstance(check, Unmade)}:
        ids = ", ".join(sorted(lacking))
        lab.tell(note("Without --contract FILE, these checks are not measured: {ids}", ids=ids))
