"""Turns the command that worked into one that could stand in the skill, in place of the one that failed."""

import re
from collections.abc import Sequence

from skillgauge.redact import MASK
from skillgauge.redact.commands import is_harmless, words_of
from skillgauge.scoring.actions import Action
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble
from skillgauge.shell.commands import ANY
from skillgauge.skills.document import SKILL_DIR
from skillgauge.skills.snippets import Snippet

_LONGEST = 400
_TOKEN = re.compile(r"""(?:<[^<>\n]{1,60}>|"[^"]*"|'[^']*'|[^\s"'])+""")
_PLACEHOLDER = r"(?:<[^<>\n]+>|\{+[^{}\n]+\}+|\[[^\]\n]+\]|\.\.\.|[^\s`]+)"
_HELP = re.compile(r"(?im)^\s*(?:usage|commands|options|用法)\b")
_REDIRECTED_ERRORS = re.compile(r"\s*2>\s*(?:&1|/dev/null|\$null)")


def as_written(task: Task, source: Snippet) -> str:
    """The command as the skill spells it, placeholders included. Empty where it can't be found again."""
    if len(source.command.text) >= _LONGEST:
        return ""
    pattern = _PLACEHOLDER.join(map(re.escape, source.command.text.split(ANY)))
    onward = "\n".join(task.text.split("\n")[source.line - 1 : source.line + 10])
    found = re.search(pattern, onward)
    return found[0] if found else ""


def working_form(task: Task, trouble: Trouble, actions: Sequence[Action]) -> str:
    """Empty unless every word of it is the skill's, a placeholder, or of a kind that may be stored."""
    cure, failed = trouble.cure, trouble.action
    if not (cure and trouble.source) or cure.call.kind != "shell":
        return ""
    given = as_written(task, trouble.source)
    if not given or _opens_with_variable(given):
        return ""
    if trouble.was_found_elsewhere:
        form = _with_new_path(given, failed, cure)
    else:
        form = _with_placeholders(given, failed, cure, words_of(task.text) | _offered(actions, cure))
    return form if form != given and MASK not in cure.quote.words(form, _LONGEST) else ""


def _opens_with_variable(command: str) -> bool:
    """If a variable names the program or script, the fault is in the line that sets it."""
    return any("$" in token.replace(SKILL_DIR, "") for token in _tokens(command)[:2])


def _tokens(command: str) -> list[str]:
    return _TOKEN.findall(_REDIRECTED_ERRORS.sub("", command).replace("\\\n", " "))


def _with_new_path(given: str, failed: Action, cure: Action) -> str:
    """The same script was found somewhere else, and is called as before."""
    old = next((token for token in _tokens(given) if token.strip("\"'").endswith(failed.command.program)), "")
    is_safe = old and is_harmless(cure.command.path, ()) and not _changed_folder(cure)
    return given.replace(old, cure.command.path, 1) if is_safe else ""


def _with_placeholders(given: str, failed: Action, cure: Action, known: frozenset[str]) -> str:
    """What the model filled into the failing command stands for the same things in the one that worked."""
    if _changed_folder(cure) != _changed_folder(failed):
        return ""
    written, typed = _tokens(given), _tokens(failed.command.text)
    filled = dict(zip(typed, written, strict=True)) if len(written) == len(typed) else {}
    tokens = _tokens(cure.command.text)
    if all(argument in filled or is_harmless(argument, known) for argument in tokens[1:]):
        return " ".join(filled.get(token, token) for token in tokens)
    return ""


def _changed_folder(action: Action) -> str:
    """A command that follows a `cd` may only work there."""
    before = action.call.target.partition(action.command.text)[0]
    folders = re.findall(r"\bcd\s+(\S+)", before)
    return folders[-1] if folders else ""


def _offered(actions: Sequence[Action], cure: Action) -> set[str]:
    """Subcommands that the program itself listed in its help or its usage, or that gave help when asked."""
    words: set[str] = set()
    for action in actions:
        if action.command.program == cure.command.program and _HELP.search(action.call.output):
            words.update(re.findall(r"[a-z][a-z-]+", action.call.output))
        if "--help" in action.command.flags and action.result == "ok":
            words.update(action.command.words)
    return words
