"""Scored uses in brief, and counted up: the records between the store's queries and what they mean."""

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


class Waiting(NamedTuple):
    """A use in the outbox, at that `row`. The other names but `problem` are those of `Use`."""

    row: int
    id: str
    problem: bool
    skill: str
    started_at: float
    outcome: str | None
    blame: str | None
    cause: str | None
    overall_score: float | None
    provisional: bool


class Total(NamedTuple):
    """Of one column, over the uses in which it is known."""

    sum: float
    known: int


class Group(NamedTuple):
    """Scored uses with one outcome and one blame. Groups add up, over time or over skills."""

    outcome: str | None
    blame: str | None
    uses: int
    last_at: float
    totals: dict[str, Total]  # By a column of `Use`.
