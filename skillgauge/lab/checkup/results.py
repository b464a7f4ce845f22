"""What a checkup finds. Shares and scores run from 0 to 1; None is not measured, and a note says why."""

from typing import Literal

from msgspec import Struct

from skillgauge.lab.results import Quality, Score
from skillgauge.wording import Note

Layer = Literal["loading", "case", "rule", "model", "dependency", "skill"]


class Probe(Struct):
    """A `required` one that fails stops the runs."""

    kind: Literal["program", "variable", "endpoint"]
    name: str
    ok: bool | None
    evidence: Note
    required: bool = False


class Trace(Struct):
    """`certain` is false where the layer is only the likeliest."""

    layer: Layer
    evidence: Note
    certain: bool = True


class Attempt(Struct):
    """`named` where the prompt asked for the skill. One that failed has a `trace`."""

    named: bool
    passed: bool | None
    loaded: bool | None = None
    quality: Quality | None = None
    answer: str = ""
    trace: Trace | None = None
    reason: Note | None = None


class CaseResult(Struct):
    """Results can be compared where `digest` is the same: the case, its files and how it was scored."""

    id: str
    type: str
    digest: str
    should_load: bool | None
    attempts: list[Attempt]

    def verdicts(self) -> list[bool]:
        return [one.passed for one in self.attempts if one.passed is not None and not one.named]


class Checkup(Struct):
    """`model` is the one asked for, or empty for the agent's own. `ran_on` is what the transcripts show."""

    skill: str
    agent: str
    model: str
    ran_on: str | None
    at: float
    skill_digest: str
    embedding_model: str | None
    dimensions: dict[str, Score]
    probes: list[Probe]
    cases: list[CaseResult]
    passed: bool | None
    cost_usd: float | None
    worse: list[Note] = []


class Drafted(Struct):
    """A file of cases that was drafted, with how many it has and how many uses they come from."""

    skill: str
    path: str
    cases: int
    uses: int
