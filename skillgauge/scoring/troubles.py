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
        if action.result == "failed" and action.call.exit_code == 1:
            line = action.error_line()
            is_signed = line.startswith(f"{action.command.program}:")
            if line and not (kind_of(line) or is_signed or is_telling(line)):
                action.result = "ok"


def _is_foreseen(action: Action, nearby: str) -> bool:
    """A probe may come out either way. Of other commands, the condition has to speak of this very output."""
    clauses, line = cues.conditions(nearby.lower()), action.error_line()
    if not clauses or kind_of(line) in ("misuse", "bug", "sandbox") or action.call.status == "denied":
        return False
    said = set(_WORD.findall(line.lower())) - _SAYS_NOTHING - {action.command.program, *action.command.words}
    is_probe = action.looks or "--version" in action.command.flags
    return is_probe or (not kind_of(line) and any(word in clause for word in said for clause in clauses))


def find_troubles(task: Task, actions: Sequence[Action]) -> list[Trouble]:
    """A call that a person turned down is no error."""
    failed = [
        at for at, action in enumerate(actions) if action.result == "failed" and action.call.kind != "ask"
    ]
    stops = [reply for turn in task.turns for reply in turn.replies if reply.interjections]
    stops += [reply for turn in task.turns if turn.ending == "interrupted" for reply in turn.replies[-1:]]
    turned_down = {call for reply in stops for call in reply.calls}
    troubles = []
    for at in failed[-_MOST:]:
        action = actions[at]
        if action.call.status == "denied" and action.call in turned_down:
            continue
        source, line = source_of(task.plan, action), action.error_line()
        is_own = bool(source) or _is_asked_for(task, action)
        trouble = Trouble(action, line, kind_of(line), source, step_of(task.plan, source), is_own)
        trouble.cure = _cure(task, trouble, actions[at + 1 :])
        troubles.append(trouble)
    return troubles


def _is_asked_for(task: Task, action: Action) -> bool:
    """It is the skill's script, a command of the job's prompt, or the skill's own program misspelt."""
    command = action.command
    if action.call.kind != "shell":
        return False
    is_in_job = (
        task.turns[0].scheduled and " ".join([command.program, *command.words[:1]]) in task.turns[0].prompt
    )
    is_akin = command.program not in COMMON and any(
        (snippet.command.program, snippet.command.words[:1]) == (command.program, command.words[:1])
        for snippet in task.plan.snippets
    )
    return is_in_job or is_akin or runs_own_script(task.load.name, action)


def _cure(task: Task, trouble: Trouble, later: Sequence[Action]) -> Action | None:
    failed = trouble.action
    broken = {
        failed.call,
        *(action.call for action in later if action.result == "failed" and action.command.joint == "|"),
    }
    worked = [action for action in later if action.result == "ok" and action.call not in broken]
    again = (a for a in worked if _intent(a.command) == _intent(failed.command) and a.looks == failed.looks)
    if retry := next((a for a in again if not trouble.source or source_of(task.plan, a)), None):
        return retry
    near = (action for action in worked if action.order <= failed.order + _REACH)
    return next((action for action in near if _stands_in(task, trouble, action)), None)


def _intent(command: Command) -> tuple[str, ...]:
    verbs = command.words[: 1 + (command.program in NESTED)]
    return (command.program, *(verb for verb in verbs if verb.isalpha() and not command.is_script))


def _stands_in(task: Task, trouble: Trouble, action: Action) -> bool:
    """Other work that the skill doesn't ask for, on the same things or with a delivery to show."""
    failed = trouble.action.command
    is_work = changes(action) or (action.call.kind in ("web", "other") and is_incidental(failed))
    if not is_work or action.command.program in _PREPARES or "--help" in action.command.flags:
        return False
    if (source := source_of(task.plan, action)) and step_of(task.plan, source) not in (None, trouble.step):
        return False  # The next step, run regardless.
    if action.call.kind == "write":
        return any(
            base_name(file) == base_name(action.call.target) for file in failed.writes + failed.words[-1:]
        )
    things = {
        base_name(word) for word in failed.words + failed.writes if len(word) > 3 and not word.isalpha()
    }
    on_the_same = any(thing in action.call.target for thing in things)
    is_wrapped = failed.text in action.call.target
    return on_the_same or is_wrapped or action.command.program == failed.program or bool(delivery(action))


def lost_calls(troubles: Sequence[Trouble]) -> int:
    """Calls that failed, and those between an error of the skill's own command and its cure."""
    lost: set[int] = set()
    for trouble in troubles:
        start = trouble.action.order
        searched = (
            trouble.is_own and trouble.cure and trouble.kind in ("misuse", "missing_file", "missing_program")
        )
        lost.update(range(start, trouble.cure.order) if searched and trouble.cure else [start])
    return len(lost)
