"""Which calls of a job, and which part of its cost, belong to each of the skills at work in it."""

from skillgauge.scoring.actions import actions_of, with_delegated
from skillgauge.scoring.proofs import edits
from skillgauge.scoring.relevance import Relevance, relevance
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
    before, since = _split_at_load(span, task)
    task.earlier = [call for reply in before for call in reply.calls]
    replies = _until_other_work(task, since)
    task.saw_the_end = len(replies) == len(since)
    for reply in replies:
        task.shares[reply] = 1
        for call in reply.calls:
            if call.kind != "skill" or _loads(call, task):
                _give(call, [task], paid)


def _split_at_load(span: list[Turn], task: Task) -> tuple[list[Reply], list[Reply]]:
    replies = [reply for turn in span for reply in turn.replies]
    if task.loaded_in:
        start = replies.index(task.loaded_in)
    else:
        start = sum(len(turn.replies) for turn in span[: span.index(task.turns[0])])
    return replies[:start], replies[start:]


def _loads(call: Call, task: Task) -> bool:
    return any(load.name == task.load.name for load in call.loads)


def _until_other_work(task: Task, replies: list[Reply]) -> list[Reply]:
    """A skill doesn't own the long job after its approved plan, nor one that it was loaded amid."""
    ends = [place for place, reply in enumerate(replies) for call in reply.calls if call.approves_plan]
    if ends or len(task.earlier) >= _LONG_JOB:
        ends += [place + _WINDING_UP for place, reply in enumerate(replies) if _serves(task, reply)]
    if not ends:
        return replies
    kept = max(ends) + 1
    calls_after = sum(len(reply.calls) for reply in replies[kept:])
    return replies[:kept] if calls_after >= _LONG_JOB else replies


def _serves(task: Task, reply: Reply) -> bool:
    actions = (action for action in actions_of(reply.calls) if not action.looks)
    return any(relevance(task, action) for action in actions)


class _Relay:
    """Several skills. Each call goes to the one that it serves, or else to those that were last at work."""

    def __init__(self, span: list[Turn], tasks: list[Task], paid: set[Reply]) -> None:
        self.span, self.tasks, self.paid = span, tasks, paid
        self.strengths = _strengths(span, tasks)
        self.loaded: list[Task] = []
        self.current: list[Task] = []
        # Since the last load. Skills that are loaded with no work between go together.
        self.has_worked = False
        self.before: list[Call] = []  # Made before the first load.
        self.finished: set[Task] = set()  # Had made their product when the next skill came.

    def run(self) -> None:
        for batch in _loaded_together(self.span, self.tasks):
            self._note_unapplied(batch)
        for turn in self.span:
            self._load(turn, None)
            for reply in turn.replies:
                self._pay(reply, self._load(turn, reply))
        at_work = self._with_parents(self.current)
        for task in self.tasks:
            task.saw_the_end = task in at_work

    def _note_unapplied(self, batch: list[Task]) -> None:
        """Of skills that came together, one's commands were run and another's never drawn on."""
        levels = {task: self._highest_strength(task) for task in batch}
        applied = [task for task in batch if levels[task] >= Relevance.LISTED]
        if not applied:
            return
        for task in batch:
            is_called_for = any(task.load.name in other.text for other in applied)
            task.unapplied = bool(task.plan.snippets) and not (levels[task] or is_called_for)

    def _highest_strength(self, task: Task) -> int:
        return max((by_task.get(task, 0) for by_task in self.strengths.values()), default=0)

    def _load(self, turn: Turn, reply: Reply | None) -> list[Task]:
        """Sets to work the skills that this reply loads, or that came with the prompt, and returns them."""
        new = [task for task in _loaded_by(turn, reply, self.tasks) if not task.unapplied]
        if not new:
            return []
        if not self.loaded:
            for task in new:
                task.earlier = self.before
        self.finished |= {task for task in self.loaded if any(map(edits, actions_of(task.calls)))}
        self.current = new if self.has_worked else self.current + new
        self.loaded, self.has_worked = self.loaded + new, False
        return new

    def _pay(self, reply: Reply, new: list[Task]) -> None:
        """A reply is paid for in equal parts by the skills that it loads and those that own its calls."""
        payers = list(new)
        for call in reply.calls:
            owners = self._owners_of(call)
            _give(call, owners, self.paid)
            payers += [task for task in owners if task not in payers and not task.unapplied]
        if not self.loaded:
            self.before += reply.calls
        payers = payers or self.current
        for task in payers:
            task.shares[reply] = 1 / len(payers)

    def _owners_of(self, call: Call) -> list[Task]:
        if call.kind == "skill":
            return [task for task in self.tasks if _loads(call, task)]
        if call.kind == "skill_edit":
            return [task for task in self.tasks if task.load.name == call.target] or self.current
        if call.kind != "bookkeeping":
            self.has_worked = True
        return self._with_parents(self._pass_to_served(call))

    def _pass_to_served(self, call: Call) -> list[Task]:
        """The skills that the call serves. They take over if it is their step, or they were not at work."""
        strengths = {
            task: level for task, level in self.strengths.get(call, {}).items() if task in self.loaded
        }
        if not strengths:
            return self.current
        owners = _owners(strengths, self.current)
        if any(task not in self.current or strengths[task] == Relevance.STEP for task in owners):
            self.current = owners
        return owners

    def _with_parents(self, tasks: list[Task]) -> list[Task]:
        """A skill that calls for another by name, on its way to its own product, goes on while that works."""
        return [task for task in self.loaded if task in tasks or self._waits_for(task, tasks)]

    def _waits_for(self, parent: Task, tasks: list[Task]) -> bool:
        if parent in self.finished:
            return False
        later = self.loaded[self.loaded.index(parent) :]
        return any(task in later and task.load.name in parent.text for task in tasks)


def _loaded_by(turn: Turn, reply: Reply | None, tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if task.loaded_in is reply and task.turns[0] is turn]


def _loaded_together(span: list[Turn], tasks: list[Task]) -> list[list[Task]]:
    """Groups of skills with no work between their loads."""
    batches: list[list[Task]] = [[]]
    for turn in span:
        batches[-1] += _loaded_by(turn, None, tasks)
        for reply in turn.replies:
            batches[-1] += _loaded_by(turn, reply, tasks)
            if batches[-1] and any(call.kind not in ("skill", "bookkeeping") for call in reply.calls):
                batches.append([])
    return batches


def _strengths(span: list[Turn], tasks: list[Task]) -> dict[Call, dict[Task, int]]:
    """For each call, the skills that it has to do with, and how much."""
    strengths: dict[Call, dict[Task, int]] = {}
    for call in (call for turn in span for call in turn.calls()):
        for action in actions_of(with_delegated([call])):
            for task in tasks:
                if strength := relevance(task, action):
                    by_task = strengths.setdefault(call, {})
                    by_task[task] = max(by_task.get(task, 0), strength)
    return strengths


def _owners(strengths: dict[Task, int], current: list[Task]) -> list[Task]:
    """The skills at work keep a call that they give themselves, unless it is a step of only some of them."""
    at_work = {task: strength for task, strength in strengths.items() if task in current}
    enough = min(max(strengths.values()), Relevance.LISTED)
    pool = at_work if max(at_work.values(), default=0) >= enough else strengths
    return [task for task, strength in pool.items() if strength == Relevance.STEP] or list(pool)


def _give(call: Call, owners: list[Task], paid: set[Reply]) -> None:
    """With a call go those of its subagents, and what they cost."""
    if not call.children:
        for task in owners:
            task.calls.append(call)
        return
    unpaid = [reply for child in call.children for reply in child.family_replies() if reply not in paid]
    for task in owners:
        task.calls += with_delegated([call])
        task.shares |= dict.fromkeys(unpaid, 1 / len(owners))
