"""One loader for every format of cases, so that each fault shows before anything runs."""

import re
from collections.abc import Sequence
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.lab.cases.formats import suite_of
from skillgauge.lab.cases.model import Case, Needs, Rules, Structure, Suite, trigger_case
from skillgauge.lab.cases.plugin_evals import case_folders, from_folder
from skillgauge.lab.cases.table import from_table
from skillgauge.lab.checks.guarding import pin
from skillgauge.skills.catalog import SkillFile, read_text
from skillgauge.wording import note
from skillgauge.written import Document

__all__ = ["Case", "Needs", "Rules", "Structure", "Suite", "load_cases", "trigger_case", "usual_cases"]

MAX_FILE_BYTES = 2 * 2**20
# What a skill's `evals/` may hold. `checkup.yaml` brings the cases drafted from uses with it.
CHECKUP, EVALS, PLUGIN = ("checkup.yaml",), ("evals.json",), (".",)
TRIGGERS = ("trigger_cases.json", "trigger_cases.csv", "eval_set.json")
FROM_USES = "checkup-from-{}.yaml"
_FORMS = {".json": "json", ".csv": "table", ".tsv": "table", ".yaml": "yaml", ".yml": "yaml"}
_YAML_KEY = re.compile(r"(?im)^(?:cases|checks|rubric|objective)\s*:")


def load_cases(
    file: Path, skill: SkillFile | None = None, *, workdir: Path | None = None, named: bool = True
) -> Suite:
    """Call it before the agent runs: it pins each harness, from beside the file or else from `workdir`.

    A harness runs outside any sandbox, so a file may have one only if the user `named` that file.
    """
    name = skill.name if skill else None
    harness_folders = [folder for folder in (file.parent, workdir) if folder] if named else []
    suite = from_folder(file, name) if file.is_dir() else _from_file(file, skill, harness_folders)
    if not (suite.cases or suite.drafts):
        raise _no_case(file, suite, name)
    _refuse_contradictions(suite)
    return suite


def _from_file(file: Path, skill: SkillFile | None, harness_folders: list[Path]) -> Suite:
    text = read_text(file, MAX_FILE_BYTES)
    if "\0" in text:
        raise SourceError(file, "not UTF-8 text (UTF-16?); save it again as UTF-8")
    form = _FORMS.get(file.suffix.lower()) or _form_of(text)
    if form == "table":
        suite = from_table(file, text, skill.name if skill else None)
    else:
        root = skill.folder if skill else _skill_folder_of(file)
        suite = suite_of(Document(file, text, is_json=form == "json"), root, harness_folders)
    suite.source = pin(file)
    return suite


def _no_case(file: Path, suite: Suite, name: str | None) -> SourceError:
    others = note("; {count} row(s) name another skill", count=suite.for_other_skills)
    setup = note("; {count} need a scaffold or other context", count=suite.need_setup)
    return SourceError(
        file,
        "holds no case for {name}{others}{setup}",
        name=name or note("this command"),
        others=others if suite.for_other_skills else "",
        setup=setup if suite.need_setup else "",
    )


def usual_cases(skill: SkillFile, names: Sequence[str]) -> Suite | None:
    """The first of these in the skill's `evals/` that has cases to run, or else the first draft."""
    draft = None
    for name in names:
        if suites := [load_cases(file, skill, named=False) for file in _files(skill.folder / "evals", name)]:
            first, *rest = suites
            for other in rest:
                known = {case.id for case in first.cases}
                first.cases += [case for case in other.cases if case.id not in known]
                first.drafts += other.drafts
            if first.cases:
                return first
            draft = draft or first
    return draft


def _files(folder: Path, name: str) -> list[Path]:
    if name in PLUGIN:
        return [folder] if case_folders(folder) else []
    drafted = sorted(folder.glob(FROM_USES.format("*"))) if name in CHECKUP else []
    return [file for file in (folder / name, *drafted) if file.exists()]


def _form_of(text: str) -> str:
    if text.lstrip()[:1] in "[{":
        return "json"
    return "yaml" if _YAML_KEY.search(text) else "table"


def _skill_folder_of(file: Path) -> Path:
    folder = file.absolute().parent
    return folder.parent if folder.name == "evals" else folder


def _refuse_contradictions(suite: Suite) -> None:
    first: dict[str, Case] = {}
    for case in (case for case in suite.cases if case.wants_load is not None and not case.inputs):
        if (other := first.setdefault(case.wording, case)).wants_load != case.wants_load:
            where = note("line {number}: ", number=case.line) if case.line else ""
            raise SourceError(
                suite.file,
                "{where}{id} and {other_id} give one request opposite answers",
                where=where,
                id=case.id,
                other_id=other.id,
            )
