"""Ties an action to the place in a skill's text that prescribes it."""

import re
from functools import lru_cache

from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import SURE, may_match, only_inspects, similarity
from skillgauge.shell.commands import ANY, Command
from skillgauge.skills.procedure import Plan, Step
from skillgauge.skills.snippets import Snippet

_HOST = re.compile(r"https?://([\w.-]+)")


@lru_cache(maxsize=4096)
def snippets_for(plan: Plan, program: str) -> list[Snippet]:
    """The skill's commands that this program may be running."""
    return [snippet for snippet in plan.snippets if may_match(snippet.command, program)]


def source_of(plan: Plan, action: Action) -> Snippet | None:
    """The command of the skill that this action runs, if any."""
    return _source_of(plan, action.command) if snippets_for(plan, action.command.program) else None


@lru_cache(maxsize=1024)
def _source_of(plan: Plan, command: Command) -> Snippet | None:
    best, highest = None, 0.0
    for snippet in snippets_for(plan, command.program):
        if (score := _likeness(snippet.command, command)) > highest:
            best, highest = snippet, score
    return best if highest >= SURE else None


def _likeness(expected: Command, actual: Command) -> float:
    """Any request to the skill's service is the skill's, and none to another service is."""
    hosts = _HOST.findall(expected.text)
    asked = _HOST.search(actual.text[:2000]) if hosts else None
    if not asked:
        return similarity(expected, actual)
    return max(similarity(expected, actual), SURE) if asked[1] in hosts else 0


def step_of(plan: Plan, snippet: Snippet | None) -> Step | None:
    """The step in whose text the command stands."""
    if not snippet:
        return None
    steps = (step for procedure in plan.procedures for step in procedure.steps)
    return next((step for step in steps if snippet in step.snippets), None)


def is_firm(step: Step | None) -> bool:
    """It must be done, and leaves no choice of commands."""
    return step is not None and step.required and step.tight


def runs_own_script(name: str, action: Action) -> bool:
    """A script from the folder of the skill of this name."""
    return action.command.is_script and f"/{name}/" in action.command.path.replace("\\", "/")


def has_changing_command(plan: Plan) -> bool:
    return any(snippet.certain and not only_inspects(snippet.command) for snippet in plan.snippets)


def is_run_as_written(source: Snippet, action: Action) -> bool:
    """The model added no option, and changed no operand but by filling in a placeholder."""
    given, actual = source.command, action.command
    if given.program != actual.program or not actual.flags <= given.flags:
        return False
    forms = [re.escape(word).replace(ANY, ".*" if word == ANY else "[^/]*") for word in given.words]
    return all(any(re.fullmatch(form, word[:1000], re.DOTALL) for form in forms) for word in actual.words)
