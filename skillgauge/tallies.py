"""Uses counted up for a message: by cause, by skill, and in all."""

from msgspec import Struct

from skillgauge.results import Evidence, Use


class Trouble(Struct):
    """Uses of one skill with one cause, and the latest of them."""

    topic: str
    count: int
    use: Use
    evidence: Evidence


class Tally(Struct):
    skill: str
    uses: int
    failed: int
    score: float | None


class Totals(Struct):
    uses: int
    skills: int
    failed: int
