"""Finds the uses of skills in a conversation."""

from collections import Counter

from skillgauge.scoring.extent import Job
from skillgauge.scoring.ownership import share_out
from skillgauge.scoring.task import Task
from skillgauge.session import Load, Reply, Session, Turn
from skillgauge.skills.document import canonical
from skillgauge.skills.procedure import read_plan

_LOOK_AHEAD = 12  # Turns.
_REACTIONS = 2  # Turns after a use in which the person may still be reacting to it.


def find_tasks(session: Session, inherited: frozenset[str] = frozenset()) -> list[Task]:
    """`inherited` names skills that the parent had loaded: a subagent that loads one carries on that use."""
    jobs = [Job(_open(session, turn, inherited), turn) for turn in session.turns if turn.superseded]
    jobs += _live_jobs(session, inherited)
    nested = _in_subagents(session, jobs, inherited) if session.children else []
    paid = {reply for task in nested for reply in task.shares}
    for job in jobs:
        share_out(job.turns, job.tasks, paid)
    return _numbered(session, [task for job in jobs for task in job.tasks]) + nested


def _numbered(session: Session, tasks: list[Task]) -> list[Task]:
    """In the order of their turns, each told how many like loads came before it."""
    if len(tasks) < 2:
        return tasks
    order = {turn: position for position, turn in enumerate(session.turns)}
    tasks = sorted(tasks, key=lambda task: order[task.turns[0]])
    seen: Counter[tuple[str, str]] = Counter()
    for task in tasks:
        task.occurrence = seen[task.load.name, task.load.key]
        seen[task.load.name, task.load.key] += 1
    return tasks


def _in_subagents(session: Session, jobs: list[Job], inherited: frozenset[str]) -> list[Task]:
    """Each subagent inherits the skills of the job that sent it."""
    handed_down: dict[Session, set[str]] = {}
    for job in jobs:
        sent = [child for turn in job.turns for call in turn.calls() for child in call.children]
        handed_down |= dict.fromkeys(sent, job.names())
    tasks = []
    for child in session.children:
        tasks += find_tasks(child, inherited.union(handed_down.get(child, ())))
    return tasks


def _live_jobs(session: Session, inherited: frozenset[str]) -> list[Job]:
    """Those in the turns that were not taken back. A turn belongs to one job at most."""
    turns = [turn for turn in session.turns if not turn.superseded]
    jobs, position = [], 0
    while position < len(turns):
        first = turns[position]
        position += 1
        if not (tasks := _open(session, first, inherited)):
            continue
        job = Job(tasks, first)
        while count := job.goes_on_for(turns[position : position + _LOOK_AHEAD]):
            for turn in turns[position : position + count]:
                at_work = {task.load.name for task in job.tasks if task.text}
                job.tasks += _open(session, turn, inherited | at_work)
                job.add(turn)
            position += count
        _close(job, later=turns[position : position + _REACTIONS])
        jobs.append(job)
    return jobs


def _close(job: Job, later: list[Turn]) -> None:
    """Each task gets the job's turns from its own load on."""
    for task in job.tasks:
        task.turns = job.turns[job.turns.index(task.turns[0]) :]
        task.redone_in = [turn for turn in job.redone_in if turn in task.turns[1:]]
        task.later = later


def _open(session: Session, turn: Turn, known: frozenset[str]) -> list[Task]:
    """A task for each skill that the turn loads, however often, and that is not `known` to be at work."""
    tasks: dict[str, Task] = {}
    for load, reply in _loads_in(turn):
        if load.name in known:
            continue
        if load.name not in tasks:
            tasks[load.name] = _task(session, turn, load, reply)
        elif _are_namesakes(load, tasks[load.name].load):
            tasks[str(load.folder)] = _task(session, turn, load, reply)
    return list(tasks.values())


def _loads_in(turn: Turn) -> list[tuple[Load, Reply | None]]:
    """Each with the reply that asked for it. A miss is left out if the skill was found at another try."""
    loads: list[tuple[Load, Reply | None]] = [(load, None) for load in turn.loads]
    loads += [(load, reply) for reply in turn.replies for call in reply.calls for load in call.loads]
    if len(loads) < 2:
        return loads
    found = {load.name for load, _ in loads if load.text is not None}
    return [(load, reply) for load, reply in loads if load.text is not None or load.name not in found]


def _are_namesakes(first: Load, second: Load) -> bool:
    """Two skills of one name, in different folders."""
    return bool(first.folder and second.folder) and first.folder != second.folder


def _task(session: Session, turn: Turn, load: Load, reply: Reply | None) -> Task:
    text = canonical(
        load.text or "", load.name, folder=load.folder, roots=session.skill_roots, ids=session.parts
    )
    return Task(session, load, text, read_plan(text), [turn], reply)
