"""What scoring yields. A `Use` is flat, one row of a table; its `Evidence` is read only when asked for."""

from typing import Any, Literal

from msgspec import Struct

from skillgauge.wording import Note

Outcome = Literal["verified", "unverified", "failed", "interrupted", "idle", "unknown"]
Skip = Literal["opt_out", "creative", "read_only", "skill_edit", "not_found", "superseded"]
Target = Literal["skill", "model", "environment", "unknown"]
Mark = Literal["✅", "⚠️", "⭕", "❌", "❔"]

IMPORTED = "import"
SUCCEEDED = ("verified", "unverified")
DECIDED = (*SUCCEEDED, "failed")  # The others have no score, and are neither successes nor failures.


class Use(Struct, kw_only=True):
    """One skill applied to one task. None is unknown; the evidence says why."""

    id: str
    agent: str
    session_id: str
    started_at: float
    skill_name: str
    skill: str = ""  # The name, with a suffix where two different skills share it.
    skill_version: str | None = None
    skill_digest: str | None = None
    scripts_digest: str | None = None
    loaded_by: str = "tool"
    model: str | None = None
    skipped: Skip | None = None
    settled: bool = True

    # Measured: a function of the use alone.
    outcome: Outcome | None = None
    blame: Target | None = None
    cause: str | None = None  # A short key under which like failures are counted together.
    corrected: bool | None = None  # The person had to put the work right.
    lost_calls: int | None = None  # To errors, and to the search for a way round them.
    deviated: bool | None = None
    steps_required: int = 0
    steps_done: int = 0
    departures: int = 0  # Steps skipped, out of order or done another way.
    forbidden: int = 0
    unexpected: int = 0
    unrecovered: int = 0
    repeats: int = 0
    tool_calls: int | None = None
    tool_errors: int | None = None
    duration_ms: int | None = None
    loading_ms: int | None = None
    model_ms: int | None = None
    tools_ms: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    total_tokens: int | None = None
    tokens_estimated: bool = False
    cost_usd: float | None = None

    # Graded: a function of the measurements and the baseline, which is kept with the grade.
    effectiveness: float | None = None
    efficiency: float | None = None
    cost: float | None = None
    overall_score: float | None = None
    provisional: bool = False
    usual_ms: float | None = None
    usual_calls: float | None = None
    usual_tokens: float | None = None
    usual_usd: float | None = None
    rubric: int = 0

    conversation: str = ""  # The root session, also for a use in one of its subagents.
    home: str = ""
    trigger: str = "auto"
    inlet: str | None = None
    eval_time: float = 0
    marked: Literal["right", "wrong"] | None = None  # The owner's word, which `outcome` then follows.
    measured_outcome: Outcome | None = None  # Ours, where the owner's replaced it.
    origin: str | None = None  # IMPORTED for a result that came with its scores and is never graded here.


class Row(Struct, array_like=True):
    """A step, or with no number an action that no step asks for."""

    number: int | None
    step: str
    status: Mark
    detail: Note
    call: str | None = None
    line: int | None = None
    order: int | None = None  # Where its call stands in the timeline.


class Cause(Struct, array_like=True):
    target: Target
    kind: str
    confidence: float | None  # Only an imported result has one.
    issue: Note
    fix: Note
    step: int | None = None
    line: int | None = None


class Moment(Struct, array_like=True):
    """One call in a use's timeline."""

    tool: str
    target: str
    status: str
    seconds: float | None


class Evidence(Struct):
    request: str = ""
    answer: str = ""
    outcome: Note | None = None
    procedure: str = ""
    alignment: list[Row] = []
    attribution: list[Cause] = []
    timeline: list[Moment] = []
    imported: dict[str, Any] = {}  # The parts of an imported result's record, worded as they came.
    pruned: bool = False
    transcript: str = ""  # The path of its file.


class Measured(Struct):
    """`text` is the skill as it ran, with secrets removed."""

    use: Use
    evidence: Evidence
    text: str | None = None
    folder: str | None = None
    group: str = ""


class Edit(Struct, frozen=True):
    """The agent changed a skill; `asked` where the person's message was about that skill."""

    skill_name: str
    at: float
    session_id: str
    asked: bool
