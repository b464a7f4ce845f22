"""What the person made of a use: they corrected it, or they accepted it."""

from skillgauge.scoring import cues
from skillgauge.scoring.actions import Action
from skillgauge.scoring.extent import work_of
from skillgauge.scoring.proofs import delivery, edits
from skillgauge.scoring.task import Task
from skillgauge.session import Reply, Turn
from skillgauge.shell.commands import base_name


def corrections(task: Task) -> list[str]:
    """The person's words, each time that they stopped the work to put it right, or had it done over."""
    said = [
        words
        for turn in task.turns
        for at, reply in enumerate(turn.replies)
        if reply in task.shares
        for words in reply.interjections
        if _turns_down(reply) or (cues.objects(words) and _is_conceded(turn.replies[at + 1 :]))
    ]
    said += [turn.prompt for turn in task.redone_in if any(reply in task.shares for reply in turn.replies)]
    for stopped, turn in zip(task.turns, [*task.turns[1:], *task.later[:1]], strict=False):
        objects = cues.opens_with_objection(turn.prompt) or _is_conceded(turn.replies)
        if stopped.ending == "interrupted" and any(stopped.calls()) and turn.human and objects:
            said.append(turn.prompt)
    return said


def _turns_down(reply: Reply) -> bool:
    """Turning down a question or a proposal is part of a dialogue."""
    return any(call.status == "denied" and call.kind != "ask" for call in reply.calls)


def _is_conceded(replies: list[Reply]) -> bool:
    return any(cues.concedes(reply.text) for reply in replies[:2])


def acceptance(task: Task, actions: list[Action]) -> str | None:
    """The words with which the person approved the result, or went ahead with it."""
    for turn in task.later if task.saw_the_end else ():
        if not turn.human:
            return None
        work = work_of(turn)
        if cues.objects(turn.prompt[:40]) and not _builds_on(task, actions, turn, work):
            return None
        if cues.only_approves(turn.prompt) or _builds_on(task, actions, turn, work):
            return "".join(f"/{load.name} " for load in turn.loads[:1]) + turn.prompt
        if work and cues.assents(turn.prompt) and _answers(task, turn):
            return turn.prompt
        if work or not turn.prompt.rstrip().endswith(("?", "？")):
            return None  # Only a question about the result leaves the matter open.
    return None


def _answers(task: Task, turn: Turn) -> bool:
    """The use ended with an offer, and this is the reply to it."""
    return turn is task.following and cues.asks(task.turns[-1].answer)


def _builds_on(task: Task, actions: list[Action], turn: Turn, work: list[Action]) -> bool:
    """The next work commits the use's edits, acts on its report, or has a skill take up its document."""
    files = {base_name(file) for action in actions for file in edits(action)}
    if files and _opens_with_git_delivery(work):
        return True
    if not files and _acts_on_report(task, turn, work):
        return True
    has_product = bool(files) or any(map(delivery, actions))
    return has_product and _is_handed_to_a_skill(task, turn, work, files)


def _opens_with_git_delivery(work: list[Action]) -> bool:
    """It commits or pushes before it edits anything."""
    first = next((action for action in work if delivery(action) or edits(action)), None)
    return bool(first and first.command.program == "git" and delivery(first))


def _acts_on_report(task: Task, turn: Turn, work: list[Action]) -> bool:
    """With no objection, it edits a file that the use's answer names."""
    touched = (base_name(file) for action in work for file in edits(action))
    return not cues.objects(turn.prompt) and any(name in task.turns[-1].answer for name in touched)


def _is_handed_to_a_skill(task: Task, turn: Turn, work: list[Action], files: set[str]) -> bool:
    """The turn loads a skill, which the use offered or which takes up a document among its `files`."""
    loads = [*turn.loads, *(load for call in turn.calls() for load in call.loads)]
    is_meant = bool(turn.loads) or cues.assents(turn.prompt)
    is_offered = is_meant and any(
        load.name in task.turns[-1].answer or load.name in task.text for load in loads
    )
    takes_it_up = any(name in action.call.target for action in work for name in files if name.endswith(".md"))
    return bool(loads) and (is_offered or takes_it_up)
