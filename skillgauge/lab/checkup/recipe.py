"""The checkup's recipe: each skill's own cases, on each model."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from skillgauge import labels
from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS, Suite, usual_cases
from skillgauge.lab.checkup.examination import Examination
from skillgauge.lab.checkup.probes import probe
from skillgauge.lab.checkup.results import Checkup
from skillgauge.lab.choosing import find_suite, fitting, runnable, warn_of_prose
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.opening import open_lab
from skillgauge.lab.trial import Bundle
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import note


def check_up(
    lab: Laboratory,
    skills: dict[str, SkillFile],
    *,
    named: str | None,
    cases: Path | None,
    runs: int,
    compare: Sequence[str],
    keep: Callable[[Checkup], None],
) -> list[Checkup]:
    """`skills` are by key, and `named` is what was typed for the only one. `keep` gets each as it ends."""
    suites = _suites(lab, skills, named, cases)
    if lab.flags.queue:
        lab.tell(note("What the skills need is not probed: the runs are made on other machines."))
    exams = [_examination(lab, key, skills[key], suite, runs) for key, suite in suites.items()]
    _warn_of_gaps(lab, exams)
    models, keys = list(dict.fromkeys([lab.settings.lab.model, *compare])), list(suites)
    size = len(models) * sum(len(exam.slots()) for exam in exams)
    reports = []
    with open_lab(lab, f"checkup {keys}", size, skill=keys[0] if len(keys) == 1 else None) as runner:
        for exam, model in product(exams, models):
            reports.append(exam.run(runner, model, lab.judge))
            keep(reports[-1])
    return reports


def _suites(
    lab: Laboratory, skills: dict[str, SkillFile], named: str | None, given: Path | None
) -> dict[str, Suite]:
    """Every file is read before anything is probed or run."""
    usual = (*CHECKUP, *EVALS, *PLUGIN, *TRIGGERS)
    found = {
        key: find_suite(lab, skill, given, usual) if named else _own_suite(lab, skill)
        for key, skill in skills.items()
    }
    if not (suites := {key: suite for key, suite in found.items() if suite}):
        command = f"skillgauge checkup {labels.shell_word(named) if named else 'SKILL'} --init"
        raise SkillgaugeError("There are no cases to run. Draft some with: {command}", command=command)
    if left := len(skills) - len(suites):
        lab.tell(note("{count} skill(s) have no cases to run, and are left out.", count=left))
    return suites


def _own_suite(lab: Laboratory, skill: SkillFile) -> Suite | None:
    """Of a skill that nobody named, only its checkup's own files count, and a draft stops nothing."""
    if not (suite := usual_cases(skill, CHECKUP)):
        return None
    if not skill.text:
        raise SourceError(skill.folder / "SKILL.md", "empty, or can't be read")
    try:
        return runnable(lab, suite)
    except SkillgaugeError as draft:
        lab.tell(draft.note)
        return None


def _examination(lab: Laboratory, key: str, skill: SkillFile, suite: Suite, runs: int) -> Examination:
    bundle, cases, scorers = Bundle.of(skill), fitting(lab, suite, suite.cases), lab.scorers(suite)
    probes = [] if lab.flags.queue else probe(skill, suite.needs, lab.settings.lab)
    return Examination(key, skill, bundle, cases, scorers, probes, runs)


def _warn_of_gaps(lab: Laboratory, exams: Sequence[Examination]) -> None:
    for exam in exams:
        warn_of_prose(lab, exam.cases)
        for found in exam.probes:
            if found.ok is False:
                lab.tell(note("{text}", text=f"{exam.key}: {found.evidence.render(lab.lang)}"))
    if any(exam.needs_embedding for exam in exams) and (fault := lab.embedder.fault):
        lab.tell(note("Quality goes without similarity: {why}", why=fault.render(lab.lang)))
