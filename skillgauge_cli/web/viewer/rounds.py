"""Reads a round from disk, with or without `run-K/` folders."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.lab.benchmark.results import Graded, Ungraded
from skillgauge.lab.benchmark.workspace import rounds
from skillgauge.skills.catalog import read_text

T = TypeVar("T")
MAX_BYTES = 50 * 2**20


class Metadata(Struct):
    eval_name: str | None = None
    prompt: str = ""


class Timing(Struct):
    total_tokens: int | None = None
    total_duration_seconds: float | None = None


class Grades(Struct):
    expectations: list[Graded] = []


class Unmeasured(Struct):
    reason: str | None = None
    ungraded: list[Ungraded] = []


class SavedRun(Struct):
    id: str
    configuration: str
    repeat: str
    folder: Path
    timing: Timing
    graded: list[Graded]
    unmeasured: Unmeasured


class Case(Struct):
    title: str
    prompt: str
    runs: list[SavedRun]


def read_json(file: Path, shape: type[T]) -> T | None:
    if not file.is_file():
        return None
    try:
        return msgspec.json.decode(read_text(file, MAX_BYTES), type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SourceError(file, str(error)) from None


def holds_rounds(folder: Path) -> bool:
    """It is a workspace, or a round itself."""
    return bool(rounds(folder) or case_folders(folder))


def last_round(folder: Path) -> Path:
    for candidate in [*reversed(rounds(folder).values()), folder]:
        if case_folders(candidate):
            return candidate.resolve()
    raise SkillgaugeError(
        "{folder}: no round has been run there; run `skillgauge benchmark` without --view", folder=folder
    )


def previous_round(folder: Path) -> Path | None:
    known = list(rounds(folder.parent).values())
    earlier = known[: known.index(folder)] if folder in known else []
    return next((other for other in reversed(earlier) if case_folders(other)), None)


def _inside(folder: Path, pattern: str) -> list[Path]:
    """Real folders, with 2 before 10."""
    found = (inner for inner in folder.glob(pattern) if inner.is_dir() and not inner.is_symlink())
    return sorted(found, key=lambda inner: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), inner.name))


def case_folders(folder: Path) -> list[Path]:
    return _inside(folder, "eval-*") or _inside(folder, "runs/eval-*")


def _runs(case: Path) -> Iterator[SavedRun]:
    for configuration in sorted(_inside(case, "*"), key=lambda inner: inner.name != "with_skill"):
        for place in _inside(configuration, "run-*") or [configuration]:
            if (place / "outputs").is_dir() or (place / "grading.json").is_file():
                yield SavedRun(
                    "-".join(place.relative_to(case.parent).parts),
                    configuration.name,
                    "1" if place == configuration else place.name.removeprefix("run-"),
                    place,
                    read_json(place / "timing.json", Timing) or Timing(),
                    (read_json(place / "grading.json", Grades) or Grades()).expectations,
                    read_json(place / "unmeasured.json", Unmeasured) or Unmeasured(),
                )


def read_cases(folder: Path) -> list[Case]:
    cases = []
    for case in case_folders(folder):
        metadata = read_json(case / "eval_metadata.json", Metadata) or Metadata()
        cases.append(Case(metadata.eval_name or case.name, metadata.prompt, list(_runs(case))))
    return cases
