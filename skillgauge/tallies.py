"""Uses counted up for a message: by cause, by skill, and in all."""

from typing import NamedTuple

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


class Point(NamedTuple):
    """The columns of a scored use that trends need. The names are those of `Use`."""

    id: str
    started_at: float
    agent: str
    model: str | None
    skill_digest: str | None
    scripts_digest: str | None
    skill_version: str | None
    outcome: str | None
    blame: str | None
    cause: str | None
    overall_score: float | None
    effectiveness: float | None
    efficiency: float | None
    cost: float | None
    total_tokens: int | None
    cost_usd: float | None
    duration_ms: int | None
    deviated: bool | None
    steps_required: int
    steps_done: int
    forbidden: int
