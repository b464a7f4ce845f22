"""What checks and scorers give. None is not measured, and the note says why."""

from msgspec import Struct

from skillgauge.wording import Note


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
