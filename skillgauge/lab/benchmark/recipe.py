"""The benchmark's recipe: the skill against no skill, or against an older version."""

from collections.abc import Callable
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.lab.benchmark.results import Benchmark
from skillgauge.lab.benchmark.running import comparable, run_benchmark
from skillgauge.lab.benchmark.workspace import choose_workspace
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS
from skillgauge.lab.cases.formats import EXAMPLE
from skillgauge.lab.choosing import find_suite, fitting, warn_of_prose
from skillgauge.lab.laboratory import Laboratory
from skillgauge.lab.opening import open_lab
from skillgauge.lab.statistics import too_few
from skillgauge.lab.trial import Bundle
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources import find_homes


def benchmark_skill(
    lab: Laboratory,
    key: str,
    skill: SkillFile,
    *,
    cases: Path | None,
    against: str | None,
    older: Callable[[str], Bundle],
    repeats: int,
    workspace: Path | None,
) -> Benchmark:
    """`older` gives the version that `against` names."""
    if not (suite := find_suite(lab, skill, cases, (*EVALS, *CHECKUP, *PLUGIN, *TRIGGERS))):
        usual = skill.folder / "evals" / "evals.json"
        raise SourceError(usual, "no such file; write the cases as {example}", example=EXAMPLE)
    evals, workspace = fitting(lab, suite, comparable(suite.cases)), workspace_of(lab, skill, workspace)
    configurations: dict[str, Bundle | None] = {"with_skill": Bundle.of(skill)}
    configurations |= {"old_skill": older(against)} if against else {"without_skill": None}
    grader = lab.grader(suite)
    warn_of_prose(lab, evals)
    if why := too_few(sum(map(grader.can_grade, evals)), repeats):
        lab.tell(why)
    with open_lab(lab, f"benchmark {key} {against}", len(evals) * repeats * 2, skill=key) as runner:
        return run_benchmark(
            runner, grader, skill.name, evals, configurations, repeats, workspace, skill_path=skill.folder
        )


def workspace_of(lab: Laboratory, skill: SkillFile, given: Path | None) -> Path:
    roots = [root for home in find_homes(lab.settings) for root in home.skill_roots()]
    return choose_workspace(skill, given, roots, lab.folder / "benchmarks")
