"""Measures every use in a conversation. A pure function of the conversation, the settings and the time."""

from collections import Counter
from functools import lru_cache

from msgspec import Struct

from skillgauge.ledger import Line
from skillgauge.prices import Prices
from skillgauge.redact import excerpt, printable, redact
from skillgauge.redact.quoting import Quoter, Secrets, secret_values, secrets_of
from skillgauge.results import Edit, Evidence, Measured, Run, Use
from skillgauge.scoring import marks, requests
from skillgauge.scoring.actions import Action, actions_of, forget_actions, with_delegated
from skillgauge.scoring.alignment import Alignment, Trace, align
from skillgauge.scoring.billing import Payer, lines_of
from skillgauge.scoring.causes import causes, key_of
from skillgauge.scoring.facts import gather
from skillgauge.scoring.outcome import decide
from skillgauge.scoring.recording import carried_in_vain, kept_facts
from skillgauge.scoring.runs import run_of
from skillgauge.scoring.skips import edited_skill, is_drawn_on, skip_reason
from skillgauge.scoring.spend import record_time, record_tokens
from skillgauge.scoring.task import Task
from skillgauge.scoring.tasks import find_tasks
from skillgauge.scoring.timeline import timeline
from skillgauge.scoring.troubles import lost_calls
from skillgauge.session import Reply, Session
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


def measure(
    session: Session, settings: Settings, *, idle: float, conversation: str | None = None
) -> Measurement:
    """`idle` is the seconds since the last write. `conversation` replaces the session's id in use ids."""
    if not (session.turns or session.children):
        return Measurement(spend=lines_of(session, {}, None))
    prices = Prices(settings.prices)
    found = Measurement(edits=_edits(session), run=run_of(session, prices, is_over=idle >= DEAD_AFTER))
    waits = [DEAD_AFTER - idle] if session.job and not found.run and idle < DEAD_AFTER else []
    payers: dict[Reply, list[Payer]] = {}
    seen: set[str] = set()
    tasks = find_tasks(session)
    secrets = secrets_of(session) if tasks else Secrets()
    for task in tasks:
        use_id = _use_id(task, session, conversation)
        if use_id in seen:  # A subagent that starts from a copy of the conversation.
            continue
        seen.add(use_id)
        alive = idle < DEAD_AFTER and _may_go_on(task, session)
        if alive and task.turns[-1].ending == "open":
            found.running.append(use_id)
            waits.append(min(_RECHECK, DEAD_AFTER - idle))
            continue
        pending = alive and _awaits_delegation(task)
        measured = _measure(task, use_id, settings, prices, secrets, pending=pending)
        measured.use.conversation = conversation or session.id
        if pending or (alive and idle < SETTLED_AFTER):
            measured.use.settled = False
            waits.append((DEAD_AFTER if pending else SETTLED_AFTER) - idle)
        found.uses.append(measured)
        for reply, share in () if measured.use.skipped else task.shares.items():
            payers.setdefault(reply, []).append(Payer(use_id, measured.use.outcome, share))
    found.spend = lines_of(session, payers, found.run)
    found.wait = min(waits, default=None)
    forget_actions()
    return found


def _use_id(task: Task, session: Session, conversation: str | None) -> str:
    """A portable load has the same id in whichever session it is found."""
    load = task.load
    root = (conversation or session.id) if task.session is session else task.session.id
    return digest(session.agent, "" if load.portable else root, load.name, load.key, task.occurrence, size=12)


def _may_go_on(task: Task, session: Session) -> bool:
    """Nothing follows it, its session is not closed, and it was not taken back."""
    return not (task.following or session.closed or task.turns[0].superseded)


def _awaits_delegation(task: Task) -> bool:
    """A background subagent reports in a turn of its own, so one sent in the last turn has yet to."""
    return any(call.kind == "delegate" and call.background for call in task.turns[-1].calls())


def _measure(
    task: Task, use_id: str, settings: Settings, prices: Prices, secrets: Secrets, *, pending: bool
) -> Measured:
    load, first, session = task.load, task.turns[0], task.session
    text, version = _identity(task.text)
    quote = Quoter(secrets, text)
    actions = actions_of(task.calls, quote)
    use = Use(
        id=use_id,
        agent=session.agent,
        session_id=_fit_id(first.session_id),
        started_at=_start(task),
        skill_name=excerpt(load.name, 200),
        skill_version=_declared_version(task.text),
        skill_digest=version if task.text and not load.partial else None,
        loaded_by=load.route,
        job=excerpt(session.job, 100) if session.job else None,
        model=_main_model(task),
        skipped=skip_reason(task, actions, settings.scoring),
    )
    evidence = Evidence(request=quote.words(first.prompt, 300) if use.skipped != "opt_out" else "")
    evidence.transcript = _fit_folder(session.path)
    if not use.skipped:
        record_tokens(use, task, prices)
        record_time(use, task)
        _record_conduct(use, evidence, task, actions, quote, pending=pending)
    if use.skipped == "read_only" or (use.outcome == "idle" and not is_drawn_on(task, actions)):
        evidence.answer = quote.words(task.turns[-1].answer, 300)
        evidence.facts.append(carried_in_vain(task))
    folder = _fit_folder(load.folder) if load.folder else None
    return Measured(use, evidence, text if task.text else None, folder, excerpt(load.group, 100))


def _declared_version(text: str) -> str | None:
    return excerpt(field(text, "version") or field(text, "metadata", "version"), 40) or None


def _main_model(task: Task) -> str | None:
    """The one that gave the most replies, or else the session's."""
    models = Counter(reply.model for turn in task.turns for reply in turn.replies if reply.model)
    return excerpt(max(models, key=models.__getitem__, default=task.session.model) or "", 200) or None


def _fit_id(key: str) -> str:
    return key if key.isprintable() else printable(key)


@lru_cache(maxsize=256)
def _fit_folder(folder: str) -> str:
    return redact(printable(folder[:4096]))


def _start(task: Task) -> float:
    """A skill that the model chose starts with the model call that chose it."""
    reply, turn = task.loaded_in, task.turns[0]
    if reply and reply.at and reply is not turn.replies[0]:
        return (
            reply.at - (reply.seconds or 0) if reply.at - (reply.seconds or 0) > (turn.at or 0) else reply.at
        )
    return turn.at or task.session.started_at


@lru_cache(maxsize=256)
def _identity(text: str) -> tuple[str, str]:
    return Secrets(secret_values(text)).mask(text), digest(text)


def _record_conduct(
    use: Use, evidence: Evidence, task: Task, actions: list[Action], quote: Quoter, *, pending: bool
) -> None:
    facts = gather(task, actions)
    ruling = decide(facts, quote)
    alignment = _align(task, actions, quote, pending=pending)
    departed = marks.departures(alignment, cut_short=ruling.cut_short)
    departed = [] if ruling.outcome in ("interrupted", "unknown", "idle") else departed
    failed = {trouble.action.call for trouble in facts.troubles}

    evidence.answer = quote.words(_last_words(task), 300)
    evidence.outcome = ruling.why
    evidence.procedure = excerpt(alignment.procedure.title) if alignment.procedure else ""
    evidence.alignment = marks.rows(alignment, departed)
    evidence.attribution = causes(task, facts, ruling, alignment, departed, quote)
    evidence.facts = kept_facts(task, facts, actions, alignment, departed, quote)
    evidence.timeline = timeline(task, facts, quote)
    evidence.calls_left_out = len(task.calls) - len(evidence.timeline)

    use.outcome, use.corrected = ruling.outcome, bool(facts.corrections)
    for cause in evidence.attribution[:1]:
        use.blame, use.cause = cause.target, key_of(cause)
    _count_steps(use, task, alignment, departed)
    use.unrecovered = sum(
        trouble.is_own and not (trouble.cure or trouble.action.looks) for trouble in facts.troubles
    )
    use.lost_calls, use.repeats = lost_calls(facts.troubles), _repeats(actions)
    delegated = {inner for call in task.calls for inner in with_delegated([call]) if inner is not call}
    use.tool_calls, use.tool_errors = len(task.calls) - len(delegated), len(failed - delegated)


def _align(task: Task, actions: list[Action], quote: Quoter, *, pending: bool) -> Alignment:
    unseen = any(call.kind == "delegate" and call.status == "ok" and not call.children for call in task.calls)
    blind = pending or unseen or any(turn.gap for turn in task.turns)
    prompts = [words for turn in task.turns if turn.human and task.plan.procedures for words in turn.said()]
    waivers = [waiver for prompt in prompts for waiver in requests.waived(prompt)]
    # A step that was done just before the skill was loaded has still been done.
    earlier = actions_of(task.earlier if task.plan.procedures else (), quote)
    head_start = [action for action in earlier if action.result == "ok"]
    for action in head_start:
        action.order -= len(task.earlier)
    invoked = task.load.route == "slash"  # A job attaches its skills to every run, whatever that finds to do.
    return align(task.plan, actions, earlier=head_start, blind=blind, waivers=waivers, invoked=invoked)


def _last_words(task: Task) -> str:
    """Of a use that never got to its answer, the last thing that the agent said."""
    own = (
        reply.text
        for turn in reversed(task.turns)
        for reply in reversed(turn.replies)
        if reply in task.shares
    )
    return next(filter(str.strip, own), "")


def _count_steps(use: Use, task: Task, alignment: Alignment, departed: list[Trace]) -> None:
    required = [t for t in alignment.traces if t.step.required and t.state not in ("unknown", "waived")]
    use.steps_required, use.steps_done = len(required), sum(trace.state == "done" for trace in required)
    use.departures, use.forbidden = len(departed), len(alignment.forbidden)
    use.unexpected = len(alignment.unexpected)
    if required or task.plan.prohibitions:
        use.deviated = bool(use.departures or use.forbidden or use.unexpected)


def _repeats(actions: list[Action]) -> int:
    """Calls made again with nothing changed in between. One retry after an error is fair."""
    seen: Counter[tuple[str, int]] = Counter()
    repeats = 0
    for action in {action.call: action for action in actions}.values():
        key = (action.call.tool, action.call.arguments)
        repeats += seen[key] > 0 and action.call.kind != "web"
        if action.result == "ok" and not action.looks and not seen[key]:
            seen.clear()
        seen[key] = 1 if action.result == "ok" or key in seen else 0
    return repeats


def _edits(session: Session) -> list[Edit]:
    return [
        Edit(
            excerpt(name, 200),
            reply.at or member.last_at,
            member.id,
            turn.human and requests.mentions_skill(turn.prompt, name),
        )
        for member in session.family()
        for turn in member.turns
        for reply in turn.replies
        for call in reply.calls
        if call.kind in ("skill_edit", "write") and (name := edited_skill(call))
    ]
