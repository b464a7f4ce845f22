"""What the person made of a use: they corrected it, or they accepted it."""

from collections.abc import Iterator
from itertools import pairwise

from skillgauge.scoring import cues
from skillgauge.scoring.actions import Action, work_of
from skillgauge.scoring.proofs import delivery, edits
from skillgauge.scoring.task import Task
from skillgauge.session import Reply, Turn
from skillgauge.shell.commands import base_name


def corrections(task: Task) -> list[str]:
    """The person's words, each time that they stopped the work to put it right, or had it done over."""
    said = [words for turn in task.turns for words in _in_mid_turn(task, turn)]
    said += [turn.prompt for turn in task.redone_in if any(reply in task.shares for reply in turn.replies)]
    said += [
        turn.prompt for before, turn in pairwise(task.turns + task.later[:1]) if _puts_right(turn, before)
    ]
    return said


def _in_mid_turn(task: Task, turn: Turn) -> Iterator[str]:
    """What was said on turning down a call, and objections to which the agent gave in."""
    for place, reply in enumerate(turn.replies):
        if reply not in task.shares:
            continue
        for words in reply.interjections:
            if _turns_down(reply) or (cues.objects(words) and _is_conceded(turn.replies[place + 1 :])):
                yield words


def _puts_right(turn: Turn, before: Turn) -> bool:
    """The person broke off the work before, to object to it."""
    if not (before.ending == "interrupted" and any(before.calls()) and turn.human):
        return False
    return cues.opens_with_objection(turn.prompt) or _is_conceded(turn.replies)


def _turns_down(reply: Reply) -> bool:
    """Turning down a question or a proposal is part of a dialogue."""
    return any(call.status == "denied" and call.kind != "ask" for call in reply.calls)


def _is_conceded(replies: list[Reply]) -> bool:
    return any(cues.concedes(reply.text) for reply in replies[:2])


def acceptance(task: Task, actions: list[Action]) -> str | None:
    """The words with which the person approved the result, or went ahead with it."""
    if not task.saw_the_end:
        return None
    for turn in task.later:
        if not turn.human:
            break
        work = work_of(turn)
        if _builds_on(task, actions, turn, work):
            return _as_typed(turn)
        if cues.objects(turn.prompt[:40]):
            break
        if cues.only_approves(turn.prompt):
            return _as_typed(turn)
        if work and _takes_up_offer(task, turn):
            return turn.prompt
        if work or not turn.prompt.rstrip().endswith(("?", "？")):
            break  # Only a question about the result leaves the matter open.
    return None


def _as_typed(turn: Turn) -> str:
    return f"/{turn.loads[0].name} {turn.prompt}" if turn.loads else turn.prompt


def _takes_up_offer(task: Task, turn: Turn) -> bool:
    """The use ended with an offer, and this is a yes to it."""
    return turn is task.following and cues.asks(task.turns[-1].answer) and cues.assents(turn.prompt)


def _builds_on(task: Task, actions: list[Action], turn: Turn, work: list[Action]) -> bool:
    """The next work commits the use's edits, acts on its report, or has a skill take up its document."""
    files = {base_name(file) for action in actions for file in edits(action)}
    if files:
        return _opens_with_git_delivery(work) or _is_handed_to_a_skill(task, turn, work, files)
    if _acts_on_report(task, turn, work):
        return True
    return _is_handed_to_a_skill(task, turn, work, files) and any(map(delivery, actions))


def _opens_with_git_delivery(work: list[Action]) -> bool:
    """It commits or pushes before it edits anything."""
    first = next((action for action in work if delivery(action) or edits(action)), None)
    return bool(first and first.command.program == "git" and delivery(first))


def _acts_on_report(task: Task, turn: Turn, work: list[Action]) -> bool:
    """With no objection, it edits a file that the use's answer names."""
    touched = (base_name(file) for action in work for file in edits(action))
    return any(name in task.turns[-1].answer for name in touched) and not cues.objects(turn.prompt)


def _is_handed_to_a_skill(task: Task, turn: Turn, work: list[Action], files: set[str]) -> bool:
    """The turn loads a skill, which the use offered or which takes up a document among its `files`."""
    loads = turn.all_loads()
    if not loads:
        return False
    was_offered = any(load.name in task.turns[-1].answer or load.name in task.text for load in loads)
    if was_offered and (turn.loads or cues.assents(turn.prompt)):
        return True
    documents = [name for name in files if name.endswith(".md")]
    return any(name in action.call.target for action in work for name in documents)
