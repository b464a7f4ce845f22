"""Finds the attempts at steps that no command of theirs shows, by what their words ask for."""

from collections.abc import Sequence
from math import inf

from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment.traces import Attempt, Trace, attempted_actions, in_turn
from skillgauge.scoring.matching import changed_files, fits_any, is_same
from skillgauge.shell.commands import Command
from skillgauge.skills.deeds import does
from skillgauge.skills.procedure import Step

_DELIVERING = ("propose", "push", "commit")


def add_prose_attempts(traces: list[Trace], earlier: Sequence[Action], actions: list[Action]) -> None:
    """An action shows one step only. One from before the skill was loaded shows only a required step."""
    taken = attempted_actions(traces)
    for trace in traces:
        step = trace.step
        if trace.attempts or not _can_be_seen(step):
            continue
        pool = [*earlier, *actions] if step.required else actions
        found = [action for action in pool if action not in taken and _shows(step, action)]
        if found:
            tries = _tries(trace, traces, found)
            trace.attempts = [Attempt(action) for action in tries]
            taken.update(tries)


def _can_be_seen(step: Step) -> bool:
    """Its words name a deed. For a step that is not required, a file or a tool will do."""
    return bool(step.deed) or (not step.required and bool(step.files or step.tools))


def _tries(trace: Trace, traces: list[Trace], found: list[Action]) -> list[Action]:
    """Of the actions that fit a step's words, those that count as attempts at it."""
    found = in_turn(trace, traces, found) or found
    if trace.step.required:
        return found
    for action in found:  # Words leave open which try was meant, so one that worked is enough.
        if action.result == "ok":
            return [action]
    return found if trace.step.deed in _DELIVERING else []


def _shows(step: Step, action: Action) -> bool:
    """The action uses the tool, handles the files or does the deed that the step names."""
    command, kind = action.command, action.call.kind
    if step.tools and _uses_named_tool(step, action):
        return True
    if step.files and step.deed == "remove":
        return does("remove", command) and fits_any(step.files, command.words)
    if step.files and step.deed in (None, "read", "write", "edit"):
        return fits_any(step.files, _files_handled(step, command))
    if step.deed:
        return does(step.deed, command, kind)
    return action.call.tool in step.tools and kind != "shell"


def _uses_named_tool(step: Step, action: Action) -> bool:
    """An agent puts the server's name before that of an MCP tool, and a skill seldom does."""
    tool = action.call.tool
    if tool.startswith("mcp_") and any("_" in name and tool.endswith(f"_{name}") for name in step.tools):
        return True
    return action.call.kind not in ("shell", "read", "write") and tool in step.tools


def _files_handled(step: Step, command: Command) -> list[str]:
    """The files that the command reads, writes or runs, as far as the step's deed allows."""
    files: list[str] = []
    if step.deed in (None, "read") and does("read", command):
        files += command.words
    if step.deed != "read" and command.program != "rm":
        files += changed_files(command)
    is_to_be_written = step.deed == "write" and len(step.files) == 1
    if not is_to_be_written and command.is_script:
        files.append(command.program)
    return files


def add_repeats(traces: list[Trace], actions: list[Action]) -> None:
    """A step's command that ran again after a change shows a later step which asks for it again."""
    reruns: list[Action] = []
    for trace in traces:
        if trace.attempts:
            reruns += _reruns(trace, actions)
        elif found := [action for action in reruns if _asks_for(trace.step, action)]:
            trace.attempts = [Attempt(action) for action in in_turn(trace, traces, found)]
            reruns = [action for action in reruns if action not in found]


def _reruns(trace: Trace, actions: list[Action]) -> list[Action]:
    """The step's attempts that ran its first program again, once a file had been changed."""
    first, *later = (attempt.action for attempt in trace.attempts)
    if not later:
        return []
    changes = (action.order for action in actions if action.order > first.order and _changes_a_file(action))
    changed = next(changes, inf)
    program = first.command.program
    return [action for action in later if action.order > changed and action.command.program == program]


def _changes_a_file(action: Action) -> bool:
    return action.result == "ok" and bool(changed_files(action.command))


def _asks_for(step: Step, rerun: Action) -> bool:
    """The step gives the same command, or says to repeat, test or check."""
    if step.own:
        return any(is_same(snippet.command, rerun.command) for snippet in step.own)
    if rerun.looks:
        return False
    return step.deed == "repeat" or (step.deed in ("test", "check") and _shows(step, rerun))
