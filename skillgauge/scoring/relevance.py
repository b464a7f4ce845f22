"""How much an action has to do with a skill."""

from enum import IntEnum
from functools import lru_cache

from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import is_same
from skillgauge.scoring.prescribed import snippets_for
from skillgauge.scoring.task import Task
from skillgauge.shell.commands import Command
from skillgauge.shell.programs import LOOKERS
from skillgauge.skills.procedure import Plan


class Relevance(IntEnum):
    NONE = 0
    KINDRED = 1  # The skill's kind of work, by the names in it.
    LISTED = 2  # A command that the skill gives somewhere.
    STEP = 3


def relevance(task: Task, action: Action) -> Relevance:
    for expected, strength in _candidates(task.plan, action.command.program):
        if is_same(expected, action.command):
            return strength
    return Relevance.KINDRED if _is_kindred(task, action) else Relevance.NONE


@lru_cache(maxsize=4096)
def _candidates(plan: Plan, program: str) -> list[tuple[Command, Relevance]]:
    """The skill's commands that this program may be running, the strongest first."""
    snippets = snippets_for(plan, program)
    found = {snippet.command: Relevance.STEP for snippet in snippets if snippet.line in _step_lines(plan)}
    if program not in LOOKERS and program != "python":  # Any job runs these, so only a step tells.
        for snippet in snippets:
            found.setdefault(snippet.command, Relevance.LISTED)
    return list(found.items())


@lru_cache(maxsize=256)
def _step_lines(plan: Plan) -> frozenset[int]:
    """The lines on which a command of a step stands."""
    steps = (step for procedure in plan.procedures for step in procedure.steps)
    return frozenset(snippet.line for step in steps for snippet in step.snippets)


def _is_kindred(task: Task, action: Action) -> bool:
    """It touches the skill's folder, runs what the skill is named after, or calls a tool that it names."""
    command, call, name = action.command, action.call, task.load.name
    if f"/{name}/" in command.text:
        return True
    if call.kind == "shell":
        named = _name_words(name)
        return command.program in named or (bool(command.words) and command.words[0] in named)
    return call.kind in ("web", "other") and call.tool in task.plan.tools


@lru_cache(maxsize=256)
def _name_words(name: str) -> frozenset[str]:
    return frozenset(name.split("-")) - LOOKERS
