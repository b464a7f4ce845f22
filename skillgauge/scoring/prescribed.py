"""Ties an action to the place in a skill's text that prescribes it."""

import re
from functools import lru_cache

from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import SURE, may_match, similarity
from skillgauge.shell.commands import ANY, Command
from skillgauge.shell.programs import is_incidental, only_looks
from skillgauge.skills.procedure import Plan, Step
from skillgauge.skills.snippets import Snippet

_HOST = re.compile(r"https?://([\w.-]+)")


@lru_cache(maxsize=4096)
def _candidates(plan: Plan, program: str) -> list[Snippet]:
    return [snippet for snippet in plan.snippets if may_match(snippet.command, program)]


def source_of(plan: Plan, action: Action) -> Snippet | None:
    """The command of the skill that this action runs, if any."""
    return _source_of(plan, action.command) if _candidates(plan, action.command.program) else None


@lru_cache(maxsize=1024)
def _source_of(plan: Plan, command: Command) -> Snippet | None:
    scored = [(_likeness(s.command, command), s) for s in _candidates(plan, command.program)]
    score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    return best if score >= SURE else None


def _likeness(expected: Command, actual: Command) -> float:
    """Any request to the skill's service is the skill's, and none to another service is."""
    hosts, asked = _HOST.findall(expected.text), _HOST.findall(actual.text[:2000])
    if not (hosts and asked):
        return similarity(expected, actual)
    return max(similarity(expected, actual), SURE) if asked[0] in hosts else 0


def step_of(plan: Plan, snippet: Snippet | None) -> Step | None:
    steps = (step for procedure in plan.procedures for step in procedure.steps)
    return next((step for step in steps if snippet in step.snippets), None) if snippet else None


def runs_own_script(name: str, action: Action) -> bool:
    """A script from the folder of the skill of this name."""
    return action.command.is_script and f"/{name}/" in action.command.path.replace("\\", "/")


def has_changing_command(plan: Plan) -> bool:
    commands = (snippet.command for snippet in plan.snippets if snippet.certain)
    return any(not (only_looks(command) or is_incidental(command)) for command in commands)


def is_run_as_written(source: Snippet, action: Action) -> bool:
    """The model added no option, and changed no operand but by filling in a placeholder."""
    given, actual = source.command, action.command
    forms = [re.escape(word).replace(ANY, ".*" if word == ANY else "[^/]*") for word in given.words]
    fits = (any(re.fullmatch(form, word[:1000], re.DOTALL) for form in forms) for word in actual.words)
    return given.program == actual.program and actual.flags <= given.flags and all(fits)
