"""Which calls of a job, and which part of its cost, belong to each of the skills at work in it."""

from skillgauge.scoring.actions import actions_of, with_delegated
from skillgauge.scoring.matching import Relevance, relevance
from skillgauge.scoring.proofs import edits
from skillgauge.scoring.task import Task
from skillgauge.session import Call, Reply, Turn

_LONG_JOB = 15  # Calls.
_WINDING_UP = 5  # Calls after a skill's last command that may still be checking on it.


def share_out(span: list[Turn], group: list[Task], paid: set[Reply]) -> None:
    """`paid` holds delegated model calls that a use inside the subagent pays for."""
    found = [task for task in group if task.text]
    if len(found) == 1:
        _give_all(span, found[0], paid)
    else:
        _Relay(span, found, paid).run()


def _give_all(span: list[Turn], task: Task, paid: set[Reply]) -> None:
    """The usual case: one skill, which has everything from its loading on."""
    replies = [reply for turn in span for reply in turn.replies]
    before = sum(len(turn.replies) for turn in span[: span.index(task.turns[0])])
    start = replies.index(task.loaded_in) if task.loaded_in else before
    task.earlier = [call for reply in replies[:start] for call in reply.calls]
    own = _until_other_work(task, replies[start:])
    task.saw_the_end = len(own) == len(replies) - start
    for reply in own:
        task.shares[reply] = 1
        for call in reply.calls:
            if call.kind != "skill" or any(load.name == task.load.name for load in call.loads):
                _give(call, [task], paid)


def _until_other_work(task: Task, replies: list[Reply]) -> list[Reply]:
    """A skill doesn't own the long job after its approved plan, nor one that it was loaded amid."""
    ends = [
        at for at, reply in enumerate(replies) if any(c.proposal and c.status == "ok" for c in reply.calls)
    ]
    if ends or len(task.earlier) >= _LONG_JOB:
        ends += [at + _WINDING_UP for at, reply in enumerate(replies) if _serves(task, reply)]
    ends.sort()
    is_long = bool(ends) and sum(len(reply.calls) for reply in replies[ends[-1] + 1 :]) >= _LONG_JOB
    return replies[: ends[-1] + 1] if is_long else replies


def _serves(task: Task, reply: Reply) -> bool:
    actions = (action for action in actions_of(reply.calls) if not action.looks)
    return any(relevance(task.plan, task.load.name, action) for action in actions)


class _Relay:
    """Several skills. Each call goes to the one that it serves, or else to those that were last at work."""

    def __init__(self, span: list[Turn], tasks: list[Task], paid: set[Reply]) -> None:
        self.span, self.tasks, self.paid = span, tasks, paid
        self.strengths = _strengths(span, tasks)
        self.loaded: list[Task] = []
        self.current: list[Task] = []
        self.has_worked = (
            False  # Since the last load. Skills that are loaded with no work between go together.
        )
        self.before: list[Call] = []
        self.finished: set[Task] = set()  # Had made their product when the next skill came.

    def run(self) -> None:
        for batch in _loaded_together(self.span, self.tasks):
            self._note_unapplied(batch)
        for turn in self.span:
            self._load(turn, None)
            for reply in turn.replies:
                self._pay(reply, self._load(turn, reply))
        for task in self.tasks:
            task.saw_the_end = task in self._with_parents(self.current)

    def _note_unapplied(self, batch: list[Task]) -> None:
        """Of skills that came together, one's commands were run and another's never drawn on."""
        levels = {task: max((by.get(task, 0) for by in self.strengths.values()), default=0) for task in batch}
        applied = [task for task in batch if levels[task] >= Relevance.LISTED]
        for task in batch if applied else ():
            is_called_for = any(task.load.name in other.text for other in applied)
            task.unapplied = bool(task.plan.snippets) and not (levels[task] or is_called_for)

    def _load(self, turn: Turn, reply: Reply | None) -> list[Task]:
        new = [t for t in self.tasks if t.loaded_in is reply and t.turns[0] is turn and not t.unapplied]
        if new:
            for task in () if self.loaded else new:
                task.earlier = self.before
            self.finished |= {task for task in self.loaded if any(map(edits, actions_of(task.calls)))}
            self.current = new if self.has_worked else self.current + new
            self.loaded, self.has_worked = self.loaded + new, False
        return new

    def _pay(self, reply: Reply, new: list[Task]) -> None:
        payers = list(new)
        for call in reply.calls:
            owners = self._owners_of(call)
            _give(call, owners, self.paid)
            payers += [task for task in owners if task not in payers and not task.unapplied]
            self.before += [] if self.loaded else [call]
        for task in payers or self.current:
            task.shares[reply] = 1 / len(payers or self.current)

    def _owners_of(self, call: Call) -> list[Task]:
        if call.kind == "skill":
            return [task for task in self.tasks if any(load.name == task.load.name for load in call.loads)]
        if call.kind == "skill_edit":
            return [task for task in self.tasks if task.load.name == call.target] or self.current
        self.has_worked = self.has_worked or call.kind != "bookkeeping"
        by_task = {task: level for task, level in self.strengths.get(call, {}).items() if task in self.loaded}
        owners = _owners(by_task, self.current) if by_task else self.current
        if any(task not in self.current or by_task.get(task) == Relevance.STEP for task in owners):
            self.current = owners
        return self._with_parents(owners)

    def _with_parents(self, tasks: list[Task]) -> list[Task]:
        """A skill that calls for another by name, on its way to its own product, goes on while that works."""

        def is_parent(task: Task, later: list[Task]) -> bool:
            return task not in self.finished and any(
                inner.load.name in task.text for inner in tasks if inner in later
            )

        return [
            task for at, task in enumerate(self.loaded) if task in tasks or is_parent(task, self.loaded[at:])
        ]


def _loaded_together(span: list[Turn], tasks: list[Task]) -> list[list[Task]]:
    """Groups of skills with no work between their loads."""
    batches: list[list[Task]] = [[]]
    for turn in span:
        for reply in [None, *turn.replies]:
            batches[-1] += [task for task in tasks if task.loaded_in is reply and task.turns[0] is turn]
            if (
                batches[-1]
                and reply
                and any(call.kind not in ("skill", "bookkeeping") for call in reply.calls)
            ):
                batches.append([])
    return batches


def _strengths(span: list[Turn], tasks: list[Task]) -> dict[Call, dict[Task, int]]:
    strengths: dict[Call, dict[Task, int]] = {}
    for call in (call for turn in span for call in turn.calls()):
        for action in actions_of(with_delegated([call])):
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
        task.calls += with_delegated([call])
        task.shares |= {reply: 1 / len(owners) for reply in replies if reply not in paid}
