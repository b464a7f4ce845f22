"""The folders of a benchmark: `iteration-N/eval-ID/CONFIGURATION/run-K/`."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from skillgauge import files
from skillgauge.errors import SkillgaugeError
from skillgauge.lab.benchmark import formats, report
from skillgauge.lab.benchmark.results import Benchmark, Outcome
from skillgauge.lab.cases import Case
from skillgauge.lab.trial import write_files
from skillgauge.redact import redact
from skillgauge.reports.markdown import to_markdown
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.wording import Lang


def choose_workspace(skill: SkillFile, given: Path | None, roots: Iterable[Path], spare: Path) -> Path:
    """Never where agents look for skills (`roots`), since a run may write a SKILL.md of its own."""
    folder = skill.folder.resolve()
    searched = [folder, *(root.resolve() for root in roots)]
    chosen = (given.expanduser() if given else folder.with_name(f"{folder.name}-workspace")).resolve()
    loadable = any(map(chosen.is_relative_to, searched)) or any(
        _may_hold_skills(above, is_given=bool(given)) for above in (chosen, *chosen.parents)
    )
    if loadable and given:
        raise SkillgaugeError(
            "{given}: an agent would load what is there as a skill; choose another --workspace", given=given
        )
    return spare / f"{folder.name}-{digest(folder, size=6)}-workspace" if loadable else chosen


def _may_hold_skills(folder: Path, *, is_given: bool) -> bool:
    """A project's own skills, such as .claude/skills, are in no home. A user may choose a plain `skills`."""
    if folder.name == "skills" and (not is_given or folder.parent.name.startswith(".")):
        return True
    return (folder / "SKILL.md").is_file()


def rounds(workspace: Path) -> dict[int, Path]:
    """By number, oldest first."""
    found = (re.fullmatch(r"iteration-([0-9]+)", folder.name) for folder in workspace.glob("iteration-*"))
    return dict(sorted((int(match[1]), workspace / match[0]) for match in found if match))


def new_round(workspace: Path) -> Path:
    workspace.mkdir(parents=True, exist_ok=True)
    folder = workspace / f"iteration-{max(rounds(workspace), default=0) + 1}"
    folder.mkdir(mode=0o700)
    return folder


def write_json(file: Path, value: object) -> None:
    """Whole or not at all, since a viewer may be reading."""
    files.write(file, msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


def _run_folder(folder: Path, outcome: Outcome) -> Path:
    return folder / f"eval-{outcome.eval_id}" / outcome.configuration / f"run-{outcome.number}"


def write_run(folder: Path, case: Case, title: str, outcome: Outcome) -> None:
    run, place = outcome.run, _run_folder(folder, outcome)
    write_json(place / "timing.json", formats.timing(run))
    metadata = {
        "eval_id": outcome.eval_id,
        "eval_name": redact(title),
        "prompt": redact(case.prompt),
        "assertions": [redact(check.id) for check in case.checks],
    }
    # skill-creator's aggregator looks in the case's folder, and its viewer just above the run's.
    for above in place.parents[:2]:
        write_json(above / "eval_metadata.json", metadata)
    taken, answer = {name.partition("/")[0].lower() for name in run.outputs}, "answer.md"
    while answer in taken:
        answer = f"_{answer}"
    write_files(place / "outputs", run.outputs | ({answer: run.answer.encode()} if run.answer else {}))


def write_grades(folder: Path, outcome: Outcome, lang: Lang) -> None:
    place = _run_folder(folder, outcome)
    if outcome.graded:
        write_json(place / "grading.json", formats.grading(outcome))
    if outcome.ungraded or not outcome.graded:
        write_json(
            place / "unmeasured.json", {"reason": outcome.why_unmeasured(lang), "ungraded": outcome.ungraded}
        )


def write_summary(folder: Path, benchmark: Benchmark, lang: Lang) -> None:
    document = formats.as_json(benchmark, lang)
    write_json(folder / "benchmark.json", document)
    text = to_markdown(report.blocks_of(document, lang), lang)
    files.write(folder / "benchmark.md", text.encode())
