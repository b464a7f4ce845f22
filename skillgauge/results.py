"""What scoring yields. A `Use` is flat, one row of a table; its `Evidence` is read only when asked for."""

from typing import Any, Literal

from msgspec import Struct

from skillgauge.wording import Note

Outcome = Literal["verified", "unverified", "failed", "interrupted", "idle", "unknown"]
Skip = Literal["opt_out", "creative", "read_only", "skill_edit", "not_found", "superseded"]
Target = Literal["skill", "model", "environment", "unknown"]
Mark = Literal["✅", "⚠️", "⭕", "❌", "❔"]
FindingKind = Literal[
    "broken_step",
    "prerequisite",
    "unfollowed",
    "corrected",
    "regression",
    "missing_skill",
    "unapplied",
    "idle_job",
    "outage",
    "secret",
    "dead_weight",
]
AlertKind = Literal["worse", "costlier", "slower", "better", "environment", "model", "lint", "digest"]

IMPORTED = "import"
SUCCEEDED = ("verified", "unverified")
DECIDED = (*SUCCEEDED, "failed")  # The others have no score, and are neither successes nor failures.
DOUBTFUL = ("unverified", "unknown")  # Nothing shows whether the job was done.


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
    job: str | None = None  # The scheduled job that it is part of a run of.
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
    judged: Literal["right", "wrong"] | None = None  # The judge's, where the owner lets it count.
    measured_outcome: Outcome | None = None  # Ours, where one of those replaced it.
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


class Moment(Struct, array_like=True, omit_defaults=True):
    """One call in a use's timeline."""

    tool: str
    target: str
    status: str
    seconds: float | None
    error: str = ""
    cured_at: int | None = None  # The place of the later call that did this one's job.
    proof: Literal["", "delivery", "check", "read_back"] = ""
    result: str = ""  # The words that show a delivery.
    corrections: list[str] = []  # What the person said next, to put the work right.


class Fact(Struct, omit_defaults=True):
    """Something that one use shows. Facts of a kind with one `key` are the same thing happening again.

    `broken`: a command of the skill failed by its form. `lack`: something outside the skill was missing.
    `skip`: an owed step was left out. `unrun`: the job was done without the procedure's last command.
    """

    kind: Literal["broken", "lack", "breach", "skip", "unrun", "correction", "credential", "unapplied"]
    key: str
    quote: str
    order: int | None = None  # Where its call stands in the timeline.
    line: int | None = None  # In the skill.
    given: str = ""  # The skill's command or rule, as the skill spells it.
    command: str = ""
    rule: str = ""  # The row of the blame table, where one names somebody.
    is_own: bool = False
    is_altered: bool = False  # The model ran a form of its own, and not the skill's.
    is_fatal: bool = False
    lost: int = 0  # Calls.
    worked: str = ""  # What could stand in place of `given`.
    needs: str = ""  # The variable that should hold a key.
    tokens: int | None = None  # What carrying the skill's text cost, by estimate.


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
    facts: list[Fact] = []
    transcript: str = ""  # The path of its file.
    calls_left_out: int = 0  # Past the end of the timeline.


class Opinion(Struct):
    """The judge's word on a use whose outcome the facts left open."""

    achieved: Literal["yes", "no", "unclear"]
    reason: str
    model: str
    saw_results: bool
    at: float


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


class Run(Struct):
    """A whole conversation, as findings about jobs and outages see it. `said` is its answer or its error."""

    conversation: str
    agent: str
    started_at: float
    job: str | None
    outcome: Literal["worked", "idle", "died"]
    calls: int
    tokens: int | None
    usd: float | None
    said: str = ""
    home: str = ""
    skills: list[str] = []
    use_id: str | None = None


class Cost(Struct):
    calls: int | None = None
    tokens: int | None = None
    usd: float | None = None


class Quote(Struct):
    use: str | None
    text: str
    order: int | None = None


class Change(Struct):
    """Words of a skill's text, and what worked in their place."""

    old: str
    new: str
    worked_in: int


class Finding(Struct, kw_only=True):
    """It happened in `uses` of `of` uses or runs, and made `failed` of them fail."""

    id: str
    kind: FindingKind
    state: Literal["open", "fixed", "dismissed"]
    skills: list[str]
    job: str | None = None
    blame: Target
    title: Note
    action: Note
    uses: int
    of: int
    failed: int = 0
    first_at: float | None
    last_at: float | None
    cost: Cost
    evidence: list[Quote]
    seen_in: list[str] = []  # The ids of the uses that show it.
    change: Change | None = None
    patch: str | None = None


class Alert(Struct):
    """A change in a skill that its owner should hear of. It began `at`, and became plain with `use_id`."""

    id: str
    skill: str
    kind: AlertKind
    at: float
    detected_at: float
    parts: list[Note]
    diff: str | None = None
    version: str | None = None
    use_id: str | None = None
    # These two are not stored, but found whenever it is shown.
    state: Literal["open", "fixed", "dismissed"] | None = None
    finding: str | None = None
