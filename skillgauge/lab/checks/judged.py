"""The judge's part: expectations in prose, and a rubric, whose scores code holds against the minimums."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from skillgauge.errors import SourceError
from skillgauge.judge import Answer, Judge
from skillgauge.judge.asking import MOST_CHARACTERS
from skillgauge.judge.prompt import safe, write_in
from skillgauge.lab.cases.model import Case
from skillgauge.lab.checks.base import Work
from skillgauge.lab.checks.folder import OnPath
from skillgauge.lab.checks.guarding import MAX_FILE_BYTES, inside
from skillgauge.lab.checks.texts import as_text
from skillgauge.lab.results import Checked, Mark
from skillgauge.lab.trial import Files
from skillgauge.skills.catalog import read_text
from skillgauge.wording import Lang, note

NO_JUDGE = note("the judge was switched off")
_MOST_WORK = MOST_CHARACTERS - 1000  # The rest is for the instructions.
_ON_RUBRIC = """\
An agent was given the objective of a task contract. Score its work on each item of the rubric, under the \
item's id, from 1 (not met) to 5 (fully met), with evidence quoted from the work. Its own claim of success \
is no evidence. Code has decided the checks already. `next_action` tells the agent what to mend, and is \
empty if nothing. `needs_user` is true only if it can't go on without a person's answer or permission."""
_ROOM = 120_000  # Characters, shared by a run's files.
_ON_PROSE = (
    "Grade an agent's work against each numbered expectation. It passes only on evidence in the answer, the "
    "files made or the tools called: the agent's claim to have done something is no evidence that it did. "
    "Quote the evidence briefly. Where the material that would decide it is marked as cut or binary, set "
    "`passed` to null and say so. Give one verdict for each number. "
)


class Ruling(Struct):
    number: int
    passed: bool | None
    evidence: str


class Rulings(Struct):
    verdicts: list[Ruling]


class Score(Struct):
    score: Annotated[float, Meta(ge=1, le=5)]
    evidence: Annotated[str, Meta(min_length=1)]


class Opinion(Struct, kw_only=True):
    contract_id: str = ""
    summary: str
    next_action: str | None = None
    needs_user: bool = False
    rubric: dict[str, Score]


def grade_prose(
    judge: Judge, lang: Lang, case: Case, work: Work, prose: list[str]
) -> tuple[Answer[Rulings], list[Checked]]:
    answer = judge.ask(_ON_PROSE + write_in(lang), _material(case, work, prose), Rulings)
    verdicts, graded = answer.value.verdicts if answer.value else [], []
    for number, text in enumerate(prose, start=1):
        match [verdict for verdict in verdicts if verdict.number == number]:
            case [given]:
                graded.append(Checked(text, given.passed, note("{text}", text=given.evidence)))
            case _:
                graded.append(
                    Checked(text, None, answer.reason or note("the judge gave no single verdict on it"))
                )
    return answer, graded


def _material(case: Case, work: Work, prose: list[str]) -> dict[str, str]:
    """The judge is not told which arm it is grading."""
    calls = work.run.tool_calls if work.run else {}
    data = {
        "task": case.prompt,
        "expected output": case.expected_output or case.expected,
        "expectations": "\n".join(f"{number}. {text}" for number, text in enumerate(prose, start=1)),
        "answer": _cut(work.answer, _ROOM // 4),
        "tools called": ", ".join(f"{tool} × {count}" for tool, count in calls.items()) or "unknown",
    }
    files = {f"file given: {name}": content for name, content in case.inputs.items()}
    files |= {f"file made: {name}": content for name, content in _made(case, work).items()}
    return data | _within_room(files)


def _made(case: Case, work: Work) -> Files:
    """Of a user's own folder the judge sees only what the case names."""
    if not work.is_the_users:
        return work.made
    return {name: _shown(work.folder, name).encode() for name in _named(case, work.folder)}


def _within_room(files: Files) -> dict[str, str]:
    """Smallest first, each with an equal share of the room that is left."""
    data = {}
    room = _ROOM
    for position, (name, content) in enumerate(sorted(files.items(), key=lambda file: len(file[1]))):
        text = as_text(content)
        share = max(room, 0) // (len(files) - position)
        data[name] = f"[binary, {len(content)} bytes]" if text is None else _cut(text, share)
        room -= len(data[name])
    return data


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else safe(text[: limit + 600])[:limit] + "\n[cut]"


def marks_of(case: Case, opinion: Opinion | None) -> list[Mark]:
    marks = [Mark(item.id, item.min_score, item.weight) for item in case.rubric]
    for mark in marks:
        if opinion:
            given = opinion.rubric[mark.id]
            mark.score, mark.evidence = given.score, given.evidence
            mark.passed = given.score >= mark.min_score
    return marks


def score_rubric(
    judge: Judge | None, lang: Lang, case: Case, work: Work, checks: list[Checked]
) -> Answer[Opinion]:
    """It sees the files that the contract names, and no others, not even those that the agent made."""
    if not judge or judge.obstacle:
        return Answer("not_run", judge.obstacle if judge else NO_JUDGE)
    names = list(dict.fromkeys(_named(case, work.folder)))
    if not _has_work_to_show(case, work, names):
        return Answer("not_run", note("the contract names no file for the judge; list them under `files`"))
    data = _with_files(_contract_material(case, work.answer, checks), work.folder, names)
    if data is None:  # A failure, or work could pass unjudged by being long.
        return Answer(
            "failed", note("the work is over the judge's limit of {limit:,} characters", limit=_MOST_WORK)
        )
    answer = judge.ask(f"{_ON_RUBRIC} {write_in(lang)}", data, _form_of_opinion(case))
    return answer.map(lambda value: msgspec.convert(msgspec.to_builtins(value), Opinion))


def _has_work_to_show(case: Case, work: Work, names: list[str]) -> bool:
    reply_is_the_work = work.answer and not work.made
    if case.shown or reply_is_the_work:
        return True
    return any(not os.path.isdir(work.folder / name) for name in names)


def _contract_material(case: Case, reply: str, checks: list[Checked]) -> dict[str, str]:
    terms = {
        "contract_id": case.id,
        "objective": case.prompt,
        "rubric": [{"id": item.id, "description": item.description} for item in case.rubric],
    }
    decided = [check for check in checks if check.passed is not None]
    lines = (f"{c.id}: {'passed' if c.passed else 'failed'}; {c.evidence.render()}" for c in decided)
    data = {"contract": msgspec.json.encode(terms).decode(), "checks": "\n".join(lines)}
    if reply:
        data["the agent's last message"] = reply
    return data


def _with_files(data: dict[str, str], workdir: Path, names: list[str]) -> dict[str, str] | None:
    """None where that is more than the judge takes. No file is read past that point."""
    files = {}
    size = sum(map(len, data.values()))
    for name in names:
        text = files[f"file {name}"] = _shown(workdir, name)
        size += len(text) + 1
        if size > _MOST_WORK:
            break
    return None if size > _MOST_WORK else data | files


def _form_of_opinion(case: Case) -> type[Struct]:
    """With the ids as fields, an answer that leaves an item out is malformed, and is asked for again."""
    ids = {f"item{position}": item.id for position, item in enumerate(case.rubric)}
    scores = msgspec.defstruct("Scores", [(field, Score) for field in ids], rename=ids)
    return msgspec.defstruct("Verdict", [("rubric", scores)], bases=(Opinion,), kw_only=True)


def _named(case: Case, workdir: Path) -> Iterator[str]:
    yield from (check.path for check in case.checks if isinstance(check, OnPath))
    for name in case.shown:
        is_pattern = not os.path.lexists(workdir / name)
        matches = sorted(glob.glob(name, root_dir=workdir, recursive=True)) if is_pattern else []
        yield from matches or [name]


def _shown(workdir: Path, name: str) -> str:
    """To name a folder, or a link, is not to name the files that it leads to."""
    written = Path(name.replace("\\", "/"))
    if any(part.startswith(".") for part in written.parts):
        return "(not shown: a hidden file)"
    if (file := inside(workdir, name)) != workdir.resolve() / written or file is None:
        return "(not shown: a link)"
    try:
        return read_text(file, MAX_FILE_BYTES)
    except SourceError as error:
        return f"(not shown: {error.cause})"
