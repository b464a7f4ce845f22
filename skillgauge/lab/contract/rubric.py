"""The judge's part of a contract. It gives the scores, and code holds them against the minimums."""

import glob
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from skillgauge.errors import SourceError
from skillgauge.judge import Answer, Judge
from skillgauge.judge.asking import MOST_CHARACTERS
from skillgauge.judge.prompt import write_in
from skillgauge.lab.contract.checks import CheckResult
from skillgauge.lab.contract.files import MAX_FILE_BYTES, inside
from skillgauge.lab.contract.terms import Contract, HarnessPasses
from skillgauge.skills.catalog import read_text
from skillgauge.wording import Lang, note

_MOST_WORK = MOST_CHARACTERS - 1000  # The rest is for the instructions.
_INSTRUCTIONS = """\
An agent was given the objective of a task contract. Score its work on each item of the rubric, under the \
item's id, from 1 (not met) to 5 (fully met), with evidence quoted from the work. Its own claim of success \
is no evidence. Code has decided the checks already. `next_action` tells the agent what to mend, and is \
empty if nothing. `needs_user` is true only if it can't go on without a person's answer or permission."""


class Score(Struct):
    score: Annotated[float, Meta(ge=1, le=5)]
    evidence: Annotated[str, Meta(min_length=1)]


class Opinion(Struct, kw_only=True):
    contract_id: str = ""
    summary: str
    next_action: str | None = None
    needs_user: bool = False
    rubric: dict[str, Score]


def ask_judge(
    judge: Judge,
    lang: Lang,
    contract: Contract,
    workdir: Path,
    checks: list[CheckResult],
    made: Collection[str],
    reply: str,
) -> Answer[Opinion]:
    """It sees the files that the contract names, and no others, not even those that the agent `made`."""
    if judge.obstacle:
        return Answer("not_run", judge.obstacle)
    names = list(dict.fromkeys(_named(contract, workdir)))
    reply_is_the_work = reply and not made
    if not (contract.files or reply_is_the_work or any(not os.path.isdir(workdir / name) for name in names)):
        return Answer("not_run", note("the contract names no file for the judge; list them under `files`"))
    terms = {
        "contract_id": contract.id,
        "objective": contract.objective,
        "rubric": [{"id": item.id, "description": item.description} for item in contract.rubric],
    }
    data = {
        "contract": msgspec.json.encode(terms).decode(),
        "checks": "\n".join(
            f"{c.id}: {'passed' if c.passed else 'failed'}; {c.evidence.render()}" for c in checks
        ),
        **({"the agent's last message": reply} if reply else {}),
    }
    size = sum(map(len, data.values()))
    for name in names:
        text = data[f"file {name}"] = _shown(workdir, name)
        size += len(text) + 1
        if size > _MOST_WORK:
            break
    if size > _MOST_WORK:  # A failure, or work could pass unjudged by being long.
        return Answer(
            "failed", note("the work is over the judge's limit of {limit:,} characters", limit=_MOST_WORK)
        )
    # With the ids as fields, an answer that leaves an item out is malformed, and is asked for again.
    ids = {f"item{position}": item.id for position, item in enumerate(contract.rubric)}
    scores = msgspec.defstruct("Scores", [(field, Score) for field in ids], rename=ids)
    form = msgspec.defstruct("Verdict", [("rubric", scores)], bases=(Opinion,), kw_only=True)
    answer = judge.ask(f"{_INSTRUCTIONS} {write_in(lang)}", data, form)
    return answer.map(lambda value: msgspec.convert(msgspec.to_builtins(value), Opinion))


def _named(contract: Contract, workdir: Path) -> Iterator[str]:
    yield from (check.path for check in contract.checks if not isinstance(check, HarnessPasses))
    for name in (name.replace("\\", "/") for name in contract.files):
        is_pattern = not os.path.lexists(workdir / name)
        yield from (is_pattern and sorted(glob.glob(name, root_dir=workdir, recursive=True))) or [name]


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
