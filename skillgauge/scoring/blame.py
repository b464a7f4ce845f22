"""Whose fault an error is: an ordered table of signs, whose default names nobody."""

import re
from collections.abc import Callable
from typing import NamedTuple

from skillgauge.results import Target
from skillgauge.scoring.errors import Kind
from skillgauge.scoring.prescribed import runs_own_script
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble
from skillgauge.shell.commands import ANY
from skillgauge.wording import Note, note

Sign = Callable[[Trouble, Task], bool]

_MODULE = re.compile(r"(?i)(?:no module named|cannot find (?:module|package)) '?([\w@-]+)")
_WORD = re.compile(r"[\w./~-]+")


class Rule(NamedTuple):
    sign: Sign
    target: Target
    kind: str
    advice: Note


def _is(kind: Kind) -> Sign:
    return lambda trouble, _: trouble.kind == kind


def _was_refused(trouble: Trouble, _: Task) -> bool:
    return trouble.action.call.status == "denied"


def _named_parts(trouble: Trouble) -> list[str]:
    """The options and operands of the command that its error names."""
    command = trouble.action.command
    said = {word.rstrip(".") for word in _WORD.findall(trouble.line)}
    said |= {f"-{word}" for word in said if len(word) == 1}
    typed = {*command.words, *command.flags, *command.writes, *_WORD.findall(command.text[:500])[1:]}
    return [part for part in typed - {command.path, command.program} if _is_among(part, said)]


def _is_among(part: str, said: set[str]) -> bool:
    """A path may be reported in full."""
    if part in said:
        return True
    tail = part.rpartition(ANY)[2].removeprefix("~").removeprefix("./").rstrip("/")
    ending = f"/{tail.lstrip('/')}"
    return len(tail) > 2 and (tail in said or any(word.endswith(ending) for word in said))


def _stands_in_text(word: str, task: Task) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", task.text))


def _skill_is_refused(trouble: Trouble, task: Task) -> bool:
    """The program rejects an option or a subcommand that the skill gives it, or the skill's very command."""
    if trouble.kind != "misuse" or not trouble.source:
        return False
    given, failed = trouble.source.command, trouble.action.command
    has_as_many_operands = len(given.words) == len(failed.words)
    if trouble.cure and _is_reordered(failed.words, trouble.cure.command.words):
        return has_as_many_operands
    if named := _named_parts(trouble):
        return set(named) <= {*given.flags, *given.words, *given.text.split()}
    return given.flags == failed.flags and has_as_many_operands


def _is_reordered(before: tuple[str, ...], after: tuple[str, ...]) -> bool:
    return before != after and sorted(before) == sorted(after)


def _script_is_missing(trouble: Trouble, task: Task) -> bool:
    """The file that the skill says to run is not where it says."""
    if trouble.kind not in ("missing_file", "missing_program") or not trouble.source:
        return False
    path, given = trouble.action.command.path, trouble.source.command.path
    as_given = "/" in given and path.endswith(given.rpartition(ANY)[2].removeprefix("~").removeprefix("."))
    return as_given and _never_started(trouble) and _is_misplaced(trouble, task, given)


def _never_started(trouble: Trouble) -> bool:
    """The error names the script, and does not come from inside it."""
    command = trouble.action.command
    if command.program not in trouble.line or "Traceback" in trouble.action.call.output:
        return False
    return not re.search(r": line \d+: ", trouble.line.partition(command.path)[2])


def _is_misplaced(trouble: Trouble, task: Task, given: str) -> bool:
    """The path that is `given` is the skill's to get right, whichever folder the agent was in."""
    name = task.load.name
    if given.startswith(("/", "~", ANY)) or runs_own_script(name, trouble.action):
        return True
    return f"/{name}/" in trouble.line or trouble.was_found_elsewhere


def _path_is_stale(trouble: Trouble, task: Task) -> bool:
    """A full path from the skill's text does not exist. A relative one may be the user's to provide."""
    if trouble.kind != "missing_file" or not trouble.source or trouble.action.looks:
        return False
    return any(part.startswith(("/", "~")) and _stands_in_text(part, task) for part in _named_parts(trouble))


def _is_own_script(trouble: Trouble, task: Task) -> bool:
    """It lies in the skill's folder, or the skill says to run it from `scripts/`."""
    command = trouble.action.command
    is_listed = bool(trouble.source) and command.is_script and "scripts/" in command.path
    return is_listed or runs_own_script(task.load.name, trouble.action)


def _script_crashes(trouble: Trouble, task: Task) -> bool:
    is_broken = trouble.kind == "bug" or trouble.action.call.exit_code == 126  # It can't be executed.
    return is_broken and _is_own_script(trouble, task)


def _need_is_unstated(trouble: Trouble, task: Task) -> bool:
    """The skill's script lacks a module that its text never mentions."""
    module = _MODULE.search(trouble.line)
    return module is not None and _is_own_script(trouble, task) and module[1].lower() not in task.text.lower()


def _model_made_it_up(trouble: Trouble, task: Task) -> bool:
    """What the program rejects, or can't find, is the model's own addition."""
    if trouble.kind not in ("misuse", "missing_file"):
        return False
    return not all(_stands_in_text(part, task) for part in _named_parts(trouble))


def _model_guessed_the_program(trouble: Trouble, task: Task) -> bool:
    program = trouble.action.command.program
    return (
        trouble.kind == "missing_program"
        and program in trouble.line
        and not (trouble.is_own or program in task.text)
    )


_SPELL_IT_OUT = note("Spell out this command in the skill, so that the model need not guess.")
RULES = (
    Rule(
        _is("sandbox"),
        "environment",
        "sandbox",
        note("Repair the agent's sandbox, which could not start the command."),
    ),
    Rule(
        _was_refused,
        "environment",
        "refused",
        note("Allow this command for the agent, or take it out of the skill."),
    ),
    Rule(
        _skill_is_refused,
        "skill",
        "wrong_command",
        note("Correct this command in the skill: it fails as written."),
    ),
    Rule(
        _script_is_missing, "skill", "missing_file", note("Add the script to the skill, or correct its path.")
    ),
    Rule(_path_is_stale, "skill", "missing_file", note("Correct this path in the skill.")),
    Rule(
        _script_crashes,
        "skill",
        "broken_script",
        note("Fix the skill's script, which fails when run as the skill says."),
    ),
    Rule(
        _need_is_unstated,
        "skill",
        "prerequisite",
        note("Say in the skill that it needs this module, and how to install it."),
    ),
    Rule(_model_made_it_up, "model", "wrong_argument", _SPELL_IT_OUT),
    Rule(_model_guessed_the_program, "model", "wrong_command", _SPELL_IT_OUT),
    Rule(
        _is("missing_program"),
        "environment",
        "missing_program",
        note("Install the program, or put it on the agent's PATH."),
    ),
    Rule(
        _is("missing_module"),
        "environment",
        "missing_program",
        note("Install the module that the error names."),
    ),
    Rule(
        _is("unset"),
        "environment",
        "missing_input",
        note("Set the environment variable that the error names."),
    ),
    Rule(
        _is("credentials"),
        "environment",
        "credentials",
        note("Renew the login or key that this command uses."),
    ),
    Rule(
        _is("permission"), "environment", "permission", note("Give the agent the access that it was denied.")
    ),
    Rule(
        _is("service"), "environment", "service", note("Check the service and its limits, then run it again.")
    ),
    Rule(
        _is("network"),
        "environment",
        "network",
        note("Check the connection or proxy; if it recurs, let the skill retry once."),
    ),
    Rule(
        _is("resources"),
        "environment",
        "resources",
        note("Free the disk, memory, port or lock that the error names."),
    ),
)
UNKNOWN = Rule(
    lambda *_: True,
    "unknown",
    "error",
    note("Read the error in the transcript; one use doesn't show whose fault it is."),
)


def rule_for(trouble: Trouble, task: Task) -> Rule:
    return next((rule for rule in RULES if rule.sign(trouble, task)), UNKNOWN)


def advice_for(kind: str) -> Note:
    """Of the environment's faults, by the name of their row."""
    return next((rule for rule in RULES if (rule.target, rule.kind) == ("environment", kind)), UNKNOWN).advice
