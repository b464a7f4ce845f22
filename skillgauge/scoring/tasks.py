"""Finds where each use of a skill starts and ends, and which calls are its own."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from skillgauge.scoring import phrases
from skillgauge.scoring.actions import actions_of
from skillgauge.scoring.alignment import Trace, align
from skillgauge.scoring.matching import Relevance, relevance
from skillgauge.session import Call, Load, Reply, Session, Turn
from skillgauge.skills.document import canonical
from skillgauge.skills.procedure import Plan, read_plan

MAX_TURNS = 200  # Each further turn has all before it aligned again.
_LONGEST_EXCHANGE = 4  # Turns of pure talk that may lie between a question and the work that follows.


class Task(Struct, eq=False):
    """One skill applied to one task. `shares` is its part of each model call's cost."""

    session: Session
    load: Load
    text: str
    plan: Plan
    turns: list[Turn]
    loaded_in: Reply | None  # None where the skill came with the prompt.
    occurrence: int = 0
    calls: list[Call] = []
    earlier: list[Call] = []  # Made in the same turn before the skill was loaded.
    shares: dict[Reply, float] = {}
    following: Turn | None = None
    idle: bool = False  # Loaded beside others, and only the others were used.
    saw_the_end: bool = True  # False where another skill took over before the turn ended.


def find_tasks(session: Session, inherited: frozenset[str] = frozenset()) -> list[Task]:
    """`inherited` names skills that the parent had loaded: a subagent that loads one carries on that use."""
    spans = [[turn] for turn in session.turns if turn.superseded]
    live = [turn for turn in session.turns if not turn.superseded]
    groups = [(span, _open(session, span[0], inherited)) for span in spans]
    start = 0
    while start < len(live):
        end = start
        if group := _open(session, live[start], inherited):
            while reached := _continuation(group, live, start, end):
                for turn in live[end + 1 : reached + 1]:
                    group += _open(session, turn, inherited | {task.load.name for task in group if task.text})
                end = reached
            for task in group:
                task.turns = live[live.index(task.turns[0], start) : end + 1]
                task.following = live[end + 1] if end + 1 < len(live) else None
            groups.append((live[start : end + 1], group))
        start = end + 1
    order = {turn: position for position, turn in enumerate(session.turns)}
    tasks = sorted((task for _, group in groups for task in group), key=lambda task: order[task.turns[0]])
    seen: Counter[tuple[str, str]] = Counter()
    for task in tasks:
        task.occurrence = seen[task.load.name, task.load.key]
        seen[task.load.name, task.load.key] += 1
    senders = {
        c: group for span, group in groups for turn in span for call in turn.calls() for c in call.children
    }
    nested = [
        task
        for child in session.children
        for task in find_tasks(child, inherited | {sender.load.name for sender in senders.get(child, ())})
    ]
    paid = {reply for task in nested for reply in task.shares}
    for span, group in groups:
        _share_out(span, group, paid)
    return tasks + nested


def _open(session: Session, turn: Turn, known: frozenset[str]) -> list[Task]:
    loads: list[tuple[Load, Reply | None]] = [(load, None) for load in turn.loads]
    loads += [(load, reply) for reply in turn.replies for call in reply.calls for load in call.loads]
    found = {load.name for load, _ in loads if load.text is not None}
    tasks: dict[str, Task] = {}
    for load, reply in loads:
        if load.name in known or (load.text is None and load.name in found):
            continue
        twin = tasks.get(load.name)
        is_namesake = twin and load.folder and twin.load.folder and load.folder != twin.load.folder
        if not twin or is_namesake:
            text = canonical(
                load.text or "", load.name, folder=load.folder, roots=session.skill_roots, ids=session.parts
            )
            tasks[f"{load.folder}" if twin else load.name] = Task(
                session, load, text, read_plan(text), [turn], reply
            )
    return list(tasks.values())


def _continuation(group: list[Task], turns: Sequence[Turn], start: int, end: int) -> int | None:
    """The turn up to which the task goes on after `end`, if it does."""
    if end + 1 == len(turns):
        return None
    last, following = turns[end], turns[end + 1]
    if following.continues:
        return end + 1
    if end - start >= MAX_TURNS or following.loads:
        return None
    reached = _served(group, turns, start, end)
    return None if reached and last.ending == "finished" and phrases.corrects(following.prompt) else reached


def _served(group: list[Task], turns: Sequence[Turn], start: int, end: int) -> int | None:
    """The later turn whose work is still one of these skills'."""
    last = turns[end]
    asked = last.ending == "finished" and phrases.asks(last.answer)
    reached = end + 1
    while (
        asked and reached < min(end + _LONGEST_EXCHANGE, len(turns) - 1) and not any(turns[reached].calls())
    ):
        if turns[reached + 1].loads:
            break
        reached += 1
    calls = list(_with_delegated(turns[reached].calls()))
    names = {task.load.name for task in group}
    opening = next((call for call in calls if call.kind != "bookkeeping"), None)
    if opening and opening.loads and not (asked and opening.loads[0].name in names):
        return None
    if not calls and not asked:
        return None
    before = actions_of(_with_delegated(call for turn in turns[start : end + 1] for call in turn.calls()))
    worked = not all(action.looks for action in before)
    looking_counts = not worked or _has_steps(group)
    suspended = asked or last.ending != "finished"
    for task in (task for task in group if task.text):
        traces = align(task.plan, before).traces if task.plan.procedures else []
        required = [trace for trace in traces if trace.step.required]
        after = (
            action for call in calls for action in actions_of([call]) if looking_counts or not action.looks
        )
        least = _relevance_needed(required, suspended=suspended, worked=worked)
        if least and any(relevance(task.plan, task.load.name, action) >= least for action in after):
            return reached
        if asked and not required and not worked:
            return end + 1  # The question came before any work, and the next message answers it.
    return None


def _relevance_needed(required: list[Trace], *, suspended: bool, worked: bool) -> Relevance | None:
    """How plainly a later action must be the skill's for the use to go on. None where the use is over."""
    if not any(trace.attempts for trace in required):
        return Relevance.KINDRED if suspended else None if worked else Relevance.LISTED
    is_open = [trace for trace in required if trace.state not in ("done", "late", "other_way")]
    if is_open and suspended:
        return Relevance.KINDRED
    return Relevance.STEP if is_open and is_open[-1] is required[-1] else None


def _has_steps(group: list[Task]) -> bool:
    return any(task.plan.kind == "procedure" for task in group)


def _with_delegated(calls: Iterator[Call] | list[Call]) -> Iterator[Call]:
    for call in calls:
        yield call
        for child in call.children:
            yield from _with_delegated([inner for turn in child.turns for inner in turn.calls()])


def _share_out(span: list[Turn], group: list[Task], paid: set[Reply]) -> None:
    """Each call goes to the skill that it serves, or else to those that were last at work."""
    found = [task for task in group if task.text]
    if len(found) == 1:
        _give_all(span, found[0], paid)
        return
    strengths = _strengths(span, found)
    one_was_used = any(max(by_task.values()) >= Relevance.LISTED for by_task in strengths.values())
    for task in found if one_was_used else ():
        task.idle = bool(task.plan.snippets) and not any(task in by_task for by_task in strengths.values())
    active: list[Task] = []
    current: list[Task] = []
    worked = False
    before: list[Call] = []
    for turn in span:
        for reply in [None, *turn.replies]:
            new = [t for t in found if t.loaded_in is reply and t.turns[0] is turn and not t.idle]
            if new:
                for task in new if not active else ():
                    task.earlier = before
                active, current, worked = active + new, new if worked else current + new, False
            if reply is None:
                continue
            payers = list(new)
            for call in reply.calls:
                if call.kind == "skill":
                    owners = [
                        task for task in found if any(load.name == task.load.name for load in call.loads)
                    ]
                elif call.kind == "skill_edit":
                    owners = [task for task in found if task.load.name == call.target] or current
                else:
                    owners, worked = current, worked or call.kind != "bookkeeping"
                    if by_task := strengths.get(call):
                        owners = _owners({t: s for t, s in by_task.items() if t in active}, current)
                        if any(task not in current or by_task.get(task) == Relevance.STEP for task in owners):
                            current = owners
                _give(call, owners, paid)
                payers += [task for task in owners if task not in payers and not task.idle]
                before += [] if active else [call]
            for task in payers or current:
                task.shares[reply] = 1 / len(payers or current)
    for task in found:
        task.saw_the_end = task in current


def _give_all(span: list[Turn], task: Task, paid: set[Reply]) -> None:
    """The usual case: one skill, which has everything from its loading on."""
    replies = [reply for turn in span for reply in turn.replies]
    before = sum(len(turn.replies) for turn in span[: span.index(task.turns[0])])
    start = replies.index(task.loaded_in) if task.loaded_in else before
    task.earlier = [call for reply in replies[:start] for call in reply.calls]
    for reply in replies[start:]:
        task.shares[reply] = 1
        for call in reply.calls:
            if call.children:
                _give(call, [task], paid)
            elif call.kind != "skill" or any(load.name == task.load.name for load in call.loads):
                task.calls.append(call)


def _strengths(span: list[Turn], tasks: list[Task]) -> dict[Call, dict[Task, int]]:
    strengths: dict[Call, dict[Task, int]] = {}
    for call in (call for turn in span for call in turn.calls()):
        for action in actions_of(_with_delegated([call])):
            for task in tasks:
                if strength := relevance(task.plan, task.load.name, action):
                    by_task = strengths.setdefault(call, {})
                    by_task[task] = max(by_task.get(task, 0), strength)
    return strengths


def _owners(strengths: dict[Task, int], current: list[Task]) -> list[Task]:
    """The skills at work keep a call that they give themselves, unless it is a step of only some of them."""
    own = {task: strength for task, strength in strengths.items() if task in current}
    keeps = own and max(own.values()) >= min(max(strengths.values()), Relevance.LISTED)
    pool = own if keeps else strengths
    return [task for task, strength in pool.items() if strength == Relevance.STEP] or list(pool) or current


def _give(call: Call, owners: list[Task], paid: set[Reply]) -> None:
    if not call.children:
        for task in owners:
            task.calls.append(call)
        return
    delegated = [member for child in call.children for member in child.family()]
    replies = [reply for member in delegated for turn in member.turns for reply in turn.replies]
    for task in owners:
        task.calls += _with_delegated([call])
        task.shares |= {reply: 1 / len(owners) for reply in replies if reply not in paid}
