"""What checks and scorers give. None is not measured, and the note says why."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct, structs

from skillgauge.wording import Lang, Note


class Checked(Struct, frozen=True):
    id: str
    passed: bool | None
    evidence: Note


class Score(Struct):
    """From 0 to 1."""

    value: float | None
    evidence: Note


class Quality(Struct):
    value: float | None
    passed: bool | None
    parts: dict[str, Score]


class Mark(Struct):
    """The judge's score, from 1 to 5, on one item of a rubric."""

    id: str
    min_score: float
    weight: float
    score: float | None = None
    passed: bool | None = None
    evidence: str | None = None


def all_pass(verdicts: Collection[bool | None]) -> bool | None:
    """One failure decides. Short of that, one that was not measured leaves the whole unmeasured."""
    if False in verdicts:
        return False
    return None if None in verdicts else True


def plain(value: Any, lang: Lang) -> Any:
    """Any result as the data of its JSON, with each note in words."""
    if isinstance(value, Note):
        return value.render(lang)
    if isinstance(value, Struct):
        value = structs.asdict(value)
    if isinstance(value, dict):
        return {key: plain(inner, lang) for key, inner in value.items()}
    return [plain(inner, lang) for inner in value] if isinstance(value, list) else value
