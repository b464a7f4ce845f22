"""The errors of a use: which are the skill's own commands', and what got round each."""

import re
from collections.abc import Sequence

from msgspec import Struct

from skillgauge.scoring import cues
from skillgauge.scoring.actions import Action
from skillgauge.scoring.errors import Kind, is_telling, kind_of
from skillgauge.scoring.prescribed import runs_own_script, source_of, step_of
from skillgauge.scoring.proofs import changes, delivery
from skillgauge.scoring.task import Task
from skillgauge.session import Call
from skillgauge.shell.commands import Command, base_name
from skillgauge.shell.programs import COMMON, NESTED, is_incidental, names
from skillgauge.skills.procedure import Step
from skillgauge.skills.snippets import Snippet

_MOST = 200
_NEARBY_LINES = 4
_REACH = 40  # Calls after an error in which its cure is looked for.
_PREPARES = names("mkdir touch chmod rm")
_WORD = re.compile(r"[a-z]{5,}|[一-鿿]{2}")
_SAYS_NOTHING = names("error errors failed fails fatal 错误 失败")


class Trouble(Struct, eq=False):
    """A failed action. `cure` is the later one that did the same job, be it a retry or another way."""

    action: Action
    line: str
    kind: Kind | None
    source: Snippet | None
    step: Step | None
    is_own: bool  # The skill, or the job's prompt, asks for it.
    cure: Action | None = None

    @property
    def was_transient(self) -> bool:
        """The very same command worked later."""
        return self.cure is not None and self.cure.command.text == self.action.command.text

    @property
    def was_found_elsewhere(self) -> bool:
        """The same program or script worked later, under another path."""
        if not self.cure:
            return False
        failed, worked = self.action.command, self.cure.command
        return worked.program == failed.program and worked.path != failed.path


def excuse_foreseen(task: Task, actions: Sequence[Action]) -> None:
    """A failure that the skill's text anticipates is an answer, and no error."""
    for action in actions:
        if action.result == "failed" and (source := source_of(task.plan, action)):
            nearby = "\n".join(task.text.split("\n")[max(source.line - 2, 0) : source.line + _NEARBY_LINES])
            if _is_foreseen(action, nearby):
                action.result = "ok"


def excuse_reports(actions: Sequence[Action]) -> None:
    """A command exits with 1 and prints a report that states no error, as audits and linters do."""
    for action in actions:
        if action.result == "failed" and action.call.exit_code == 1 and _is_report(action):
            action.result = "ok"


def _is_report(action: Action) -> bool:
    line = action.error_line()
    is_signed = line.startswith(f"{action.command.program}:")
    return bool(line) and not (is_signed or is_telling(line) or kind_of(line))


def _is_foreseen(action: Action, nearby: str) -> bool:
    """A probe may come out either way. Of other commands, the condition has to speak of this very output."""
    clauses = cues.conditions(nearby.lower())
    if not clauses or action.call.status == "denied":
        return False
    command, line = action.command, action.error_line()
    if action.looks or "--version" in command.flags:
        return kind_of(line) not in ("misuse", "bug", "sandbox")
    said = set(_WORD.findall(line.lower())) - _SAYS_NOTHING - {command.program, *command.words}
    return not kind_of(line) and any(word in clause for word in said for clause in clauses)


def find_troubles(task: Task, actions: Sequence[Action]) -> list[Trouble]:
    """A question that got no answer is no error, and nor is a call that a person turned down."""
    failed = [
        (place, action)
        for place, action in enumerate(actions)
        if action.result == "failed" and action.call.kind != "ask"
    ]
    if not failed:
        return []
    turned_down = _turned_down(task)
    return [
        _trouble(task, action, actions[place + 1 :])
        for place, action in failed[-_MOST:]
        if action.call not in turned_down
    ]


def _turned_down(task: Task) -> set[Call]:
    """The denied calls at which the person spoke up or stopped the turn. Others were denied by a rule."""
    stops = []
    for turn in task.turns:
        stops += [reply for reply in turn.replies if reply.interjections]
        if turn.ending == "interrupted":
            stops += turn.replies[-1:]
    return {call for reply in stops for call in reply.calls if call.status == "denied"}


def _trouble(task: Task, failed: Action, later: Sequence[Action]) -> Trouble:
    source, line = source_of(task.plan, failed), failed.error_line()
    is_own = source is not None or _is_asked_for(task, failed)
    trouble = Trouble(failed, line, kind_of(line), source, step_of(task.plan, source), is_own)
    worked = _worked_after(failed, later)
    trouble.cure = _retry(task, trouble, worked) or _other_way(task, trouble, worked)
    return trouble


def _is_asked_for(task: Task, action: Action) -> bool:
    """It is the skill's script, a command of the job's prompt, or the skill's own program misspelt."""
    command, first = action.command, task.turns[0]
    if action.call.kind != "shell":
        return False
    if runs_own_script(task.load.name, action):
        return True
    opening = _opening(command)
    if first.scheduled and " ".join(opening) in first.prompt:
        return True
    given = (_opening(snippet.command) for snippet in task.plan.snippets)
    return command.program not in COMMON and opening in given


def _opening(command: Command) -> tuple[str, ...]:
    return (command.program, *command.words[:1])


def _worked_after(failed: Action, later: Sequence[Action]) -> list[Action]:
    """Nothing counts in the line that failed, nor in one whose pipe broke."""
    broken = {action.call for action in later if action.result == "failed" and action.command.joint == "|"}
    broken.add(failed.call)
    return [action for action in later if action.result == "ok" and action.call not in broken]


def _retry(task: Task, trouble: Trouble, worked: list[Action]) -> Action | None:
    """The first with the same program and verbs. For a command of the skill, it has to be one as well."""
    for action in worked:
        if _has_same_intent(action, trouble.action) and (not trouble.source or source_of(task.plan, action)):
            return action
    return None


def _has_same_intent(action: Action, failed: Action) -> bool:
    if action.command.program != failed.command.program or action.looks != failed.looks:
        return False
    return _subcommands(action.command) == _subcommands(failed.command)


def _other_way(task: Task, trouble: Trouble, worked: list[Action]) -> Action | None:
    """The first work soon after that is no other step of the skill, and does the same job."""
    failed = trouble.action
    for action in worked:
        if action.order > failed.order + _REACH:
            break
        if _may_replace(action, failed.command) and _does_the_same_job(action, failed.command):
            step = step_of(task.plan, source_of(task.plan, action))
            if step in (None, trouble.step):  # Not the next step, run regardless.
                return action
    return None


def _subcommands(command: Command) -> tuple[str, ...]:
    """A script has none: what follows it is its input."""
    if command.is_script:
        return ()
    return tuple(filter(str.isalpha, command.words[: 2 if command.program in NESTED else 1]))


def _may_replace(action: Action, failed: Command) -> bool:
    """It is real work, or a tool that fetches what a failed request was to fetch."""
    if action.command.program in _PREPARES or "--help" in action.command.flags:
        return False
    return changes(action) or (action.call.kind in ("web", "other") and is_incidental(failed))


def _does_the_same_job(action: Action, failed: Command) -> bool:
    """It writes the same file, runs the same program or works on the same things, or it delivers."""
    target = action.call.target
    if action.call.kind == "write":
        return base_name(target) in map(base_name, failed.writes + failed.words[-1:])
    if action.command.program == failed.program or failed.text in target:
        return True
    things = (word for word in failed.words + failed.writes if len(word) > 3 and not word.isalpha())
    return any(base_name(thing) in target for thing in things) or bool(delivery(action))


def lost_calls(troubles: Sequence[Trouble]) -> int:
    """Calls that failed, and those between an error in the form of the skill's own command and its cure."""
    lost: set[int] = set()
    for trouble in troubles:
        start = trouble.action.order
        if trouble.cure and trouble.is_own and trouble.kind in ("misuse", "missing_file", "missing_program"):
            lost.update(range(start, trouble.cure.order))
        else:
            lost.add(start)
    return len(lost)
