"""Measures every use in a conversation. A pure function of the conversation, the settings and the time."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from msgspec import Struct

from skillgauge.ledger import Line
from skillgauge.prices import Prices
from skillgauge.redact import excerpt, printable, redact
from skillgauge.redact.quoting import Quoter, Secrets, masked_skill, secrets_of
from skillgauge.results import Edit, Evidence, Measured, Run, Use
from skillgauge.scoring import requests
from skillgauge.scoring.actions import actions_of, forget_actions
from skillgauge.scoring.billing import Payer, lines_of
from skillgauge.scoring.conduct import record_conduct
from skillgauge.scoring.recording import carried_in_vain, credential_in
from skillgauge.scoring.runs import run_of
from skillgauge.scoring.skips import edited_skill, is_drawn_on, skip_reason
from skillgauge.scoring.spend import Costs, costs_of, record_time, record_tokens
from skillgauge.scoring.task import Task
from skillgauge.scoring.tasks import find_tasks
from skillgauge.session import Reply, Session, Turn
from skillgauge.settings import Settings
from skillgauge.skills.document import digest, field

DEAD_AFTER = 30 * 60
SETTLED_AFTER = 5 * 60
_RECHECK = 60  # An error that ends a turn shows in the log only, which wakes nobody.


class Measurement(Struct):
    """`running` holds the ids of uses that can't be scored yet; `wait` is the seconds until another look."""

    uses: list[Measured] = []
    running: list[str] = []
    edits: list[Edit] = []
    wait: float | None = None
    run: Run | None = None
    spend: list[Line] = []

    def look_again_in(self, seconds: float) -> None:
        self.wait = seconds if self.wait is None else min(self.wait, seconds)


class _Context(Struct, dict=True):
    """What the uses of one conversation have in common."""

    session: Session
    conversation: str
    settings: Settings
    costs: Costs
    idle: float

    @cached_property
    def secrets(self) -> Secrets:
        return secrets_of(self.session)


def measure(
    session: Session, settings: Settings, *, idle: float, conversation: str | None = None
) -> Measurement:
    """`idle` is the seconds since the last write. `conversation` replaces the session's id in use ids."""
    if not (session.turns or session.children):
        return Measurement(spend=lines_of(session, {}, None))
    costs = costs_of(session, Prices(settings.prices))
    is_over = idle >= DEAD_AFTER
    found = Measurement(edits=_edits(session), run=run_of(session, costs, is_over=is_over))
    if session.job and not (found.run or is_over):
        found.look_again_in(DEAD_AFTER - idle)
    context = _Context(session, conversation or session.id, settings, costs, idle)
    payers: dict[Reply, list[Payer]] = {}
    for use_id, task in _tasks_by_id(session, context.conversation).items():
        use = _add_use(found, task, use_id, context)
        if use and not use.skipped:
            for reply, share in task.shares.items():
                payers.setdefault(reply, []).append(Payer(use_id, use.outcome, share))
    found.spend = lines_of(session, payers, found.run)
    forget_actions()
    return found


def _tasks_by_id(session: Session, conversation: str) -> dict[str, Task]:
    """A subagent that starts from a copy of the conversation repeats its loads, and the first one counts."""
    tasks: dict[str, Task] = {}
    for task in find_tasks(session):
        tasks.setdefault(_use_id(task, session, conversation), task)
    return tasks


def _add_use(found: Measurement, task: Task, use_id: str, context: _Context) -> Use | None:
    """None for a use that is still running. One that has just ended is not settled: a reaction may follow."""
    idle = context.idle
    is_alive = idle < DEAD_AFTER and _may_go_on(task, context.session)
    if is_alive and task.turns[-1].ending == "open":
        found.running.append(use_id)
        found.look_again_in(min(_RECHECK, DEAD_AFTER - idle))
        return None
    pending = is_alive and _awaits_delegation(task)
    measured = _measure(task, use_id, context, pending=pending)
    settles_after = DEAD_AFTER if pending else SETTLED_AFTER
    if is_alive and idle < settles_after:
        measured.use.settled = False
        found.look_again_in(settles_after - idle)
    found.uses.append(measured)
    return measured.use


def _use_id(task: Task, session: Session, conversation: str) -> str:
    """A portable load has the same id in whichever session it is found."""
    load = task.load
    root = conversation if task.session is session else task.session.id
    return digest(session.agent, "" if load.portable else root, load.name, load.key, task.occurrence, size=12)


def _may_go_on(task: Task, session: Session) -> bool:
    """Nothing follows it, its session is not closed, and it was not taken back."""
    return not (task.following or session.closed or task.turns[0].superseded)


def _awaits_delegation(task: Task) -> bool:
    """A background subagent reports in a turn of its own, so one sent in the last turn has yet to."""
    return any(call.kind == "delegate" and call.background for call in task.turns[-1].calls())


def _measure(task: Task, use_id: str, context: _Context, *, pending: bool) -> Measured:
    load = task.load
    text, version = _identity(task.text)
    quote = Quoter(context.secrets, text)
    actions = actions_of(task.calls, quote)
    use = _new_use(task, use_id, version)
    use.conversation = context.conversation
    use.skipped = skip_reason(task, actions, context.settings.scoring)
    evidence = Evidence(transcript=_fit_folder(task.session.path))
    if use.skipped != "opt_out":
        evidence.request = quote.words(task.turns[0].prompt, 300)
    if not use.skipped:
        record_tokens(use, task, context.costs)
        record_time(use, task)
        record_conduct(use, evidence, task, actions, quote, pending=pending)
        if text != task.text:  # Something in it was masked.
            evidence.facts += credential_in(task)
    if use.skipped == "read_only" or (use.outcome == "idle" and not is_drawn_on(task, actions)):
        evidence.answer = quote.words(task.turns[-1].answer, 300)
        evidence.facts.append(carried_in_vain(task))
    folder = _fit_folder(load.folder) if load.folder else None
    return Measured(use, evidence, text if task.text else None, folder, excerpt(load.group, 100))


def _new_use(task: Task, use_id: str, version: str) -> Use:
    """Which skill was used, where and when."""
    load, session = task.load, task.session
    return Use(
        id=use_id,
        agent=session.agent,
        session_id=printable(task.turns[0].session_id),
        started_at=_start(task),
        skill_name=excerpt(load.name, 200),
        skill_version=_declared_version(task.text),
        skill_digest=version if task.text and not load.partial else None,
        loaded_by=load.route,
        job=excerpt(session.job, 100) if session.job else None,
        model=_main_model(task),
    )


def _declared_version(text: str) -> str | None:
    return excerpt(field(text, "version") or field(text, "metadata", "version"), 40) or None


def _main_model(task: Task) -> str | None:
    """The one that gave the most replies, or else the session's."""
    models = Counter(reply.model for turn in task.turns for reply in turn.replies if reply.model)
    return excerpt(max(models, key=models.__getitem__, default=task.session.model) or "", 200) or None


@lru_cache(maxsize=256)
def _fit_folder(folder: str) -> str:
    return redact(printable(folder[:4096]))


def _start(task: Task) -> float:
    """A skill that the model chose starts with the model call that chose it."""
    reply, turn = task.loaded_in, task.turns[0]
    if not (reply and reply.at) or reply is turn.replies[0]:
        return turn.at or task.session.started_at
    began = reply.at - (reply.seconds or 0)
    return began if began > (turn.at or 0) else reply.at


@lru_cache(maxsize=256)
def _identity(text: str) -> tuple[str, str]:
    """A skill's text as it may be stored, and the digest that names this version of it."""
    return masked_skill(text), digest(text)


def _edits(session: Session) -> list[Edit]:
    """The changes that the agent made to skills."""
    return [edit for member in session.family() for turn in member.turns for edit in _edits_in(turn, member)]


def _edits_in(turn: Turn, member: Session) -> Iterator[Edit]:
    for reply in turn.replies:
        for call in reply.calls:
            if call.kind in ("skill_edit", "write") and (name := edited_skill(call)):
                was_asked = turn.human and requests.mentions_skill(turn.prompt, name)
                yield Edit(excerpt(name, 200), reply.at or member.last_at, member.id, was_asked)
