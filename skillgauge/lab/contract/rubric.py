"""The judge's part of a contract. It gives the scores, and code holds them against the minimums."""

import os
from collections.abc import Iterable, Iterator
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
from skillgauge.settings import Settings
from skillgauge.skills.catalog import read_text
from skillgauge.wording import note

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
    settings: Settings,
    contract: Contract,
    workdir: Path,
    checks: list[CheckResult],
    made: Iterable[str],
    reply: str,
) -> Answer[Opinion]:
    """It sees the files that the checks name and the agent `made`; failing those, the whole folder."""
    if not os.environ.get(settings.judge.api_key_env, "").strip():
        return Answer("not_run", note("{variable} is not set", variable=settings.judge.api_key_env))
    names = [*(check.path for check in contract.checks if not isinstance(check, HarnessPasses)), *made]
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
    for name, file in _files(workdir, names or ["."]):
        try:
            text = read_text(file, MAX_FILE_BYTES)
        except SourceError as error:
            text = f"(not shown: {error.cause})"
        size += 0 if f"file {name}" in data else len(text) + 1
        data[f"file {name}"] = text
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
    answer = Judge(settings).ask(f"{_INSTRUCTIONS} {write_in(settings.lang)}", data, form)
    return answer.map(lambda value: msgspec.convert(msgspec.to_builtins(value), Opinion))


def _files(workdir: Path, names: list[str]) -> Iterator[tuple[str, Path]]:
    """Hidden files, such as .env, are never sent."""
    root = workdir.resolve()
    for name in names:
        if (start := inside(root, name)) is None:
            continue
        for file in _walk(start):
            relative = file.relative_to(root)
            if (
                os.path.isfile(file)
                and not file.is_symlink()
                and not any(p.startswith(".") for p in relative.parts)
            ):
                yield relative.as_posix(), file


def _walk(start: Path) -> Iterator[Path]:
    yield start
    for folder, inner, files in os.walk(start):
        inner[:] = sorted(
            n for n in inner if not n.startswith(".") and n not in ("node_modules", "__pycache__")
        )
        yield from (Path(folder, name) for name in sorted(files))
