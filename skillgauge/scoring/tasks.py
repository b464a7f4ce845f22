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
    order = {turn: position for position, turn in enumerate(session.turns)}
    tasks = sorted((task for job in jobs for task in job.tasks), key=lambda task: order[task.turns[0]])
    seen: Counter[tuple[str, str]] = Counter()
    for task in tasks:
        task.occurrence = seen[task.load.name, task.load.key]
        seen[task.load.name, task.load.key] += 1
    senders = {
        c: job.tasks for job in jobs for turn in job.turns for call in turn.calls() for c in call.children
    }
    nested = [
        task
        for child in session.children
        for task in find_tasks(child, inherited | {sender.load.name for sender in senders.get(child, ())})
    ]
    paid = {reply for task in nested for reply in task.shares}
    for job in jobs:
        share_out(job.turns, job.tasks, paid)
    return tasks + nested


def _live_jobs(session: Session, inherited: frozenset[str]) -> list[Job]:
    turns = [turn for turn in session.turns if not turn.superseded]
    jobs, end = [], 0
    while end < len(turns):
        first, end = turns[end], end + 1
        if not (tasks := _open(session, first, inherited)):
            continue
        job = Job(tasks, first)
        while count := job.goes_on_for(turns[end : end + _LOOK_AHEAD]):
            for turn in turns[end : end + count]:
                job.tasks += _open(session, turn, inherited | {t.load.name for t in job.tasks if t.text})
                job.add(turn)
            end += count
        for task in job.tasks:
            task.turns = job.turns[job.turns.index(task.turns[0]) :]
            task.redone_in = [turn for turn in job.redone_in if turn in task.turns[1:]]
            task.later = turns[end : end + _REACTIONS]
        jobs.append(job)
    return jobs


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
