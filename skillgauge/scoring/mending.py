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
_REDIRECTED_ERRORS = re.compile(r"\s*2>\s*(?:&1|/dev/null|\$null)")


def as_written(task: Task, source: Snippet) -> str:
    """The command as the skill spells it, placeholders included. Empty where it can't be found again."""
    parts = (re.escape(part) for part in source.command.text[:_LONGEST].split(ANY))
    pattern = r"(?:<[^<>\n]+>|\{+[^{}\n]+\}+|\[[^\]\n]+\]|\.\.\.|[^\s`]+)".join(parts)
    onward = "\n".join(task.text.split("\n")[source.line - 1 : source.line + 10])
    found = re.search(pattern, onward) if len(source.command.text) < _LONGEST else None
    return found[0] if found else ""


def working_form(task: Task, trouble: Trouble, actions: Sequence[Action]) -> str:
    """Empty unless every word of it is the skill's, a placeholder, or of a kind that may be stored."""
    cure, failed = trouble.cure, trouble.action
    given = as_written(task, trouble.source) if trouble.source else ""
    if not (cure and given and trouble.source) or cure.call.kind != "shell":
        return ""
    if "$" in "".join(_tokens(given)[:2]).replace(
        SKILL_DIR, ""
    ):  # The fault is then in the line that sets that variable.
        return ""
    if cure.command.program == failed.command.program and cure.command.path != failed.command.path:
        form = _with_new_path(given, failed, cure)
    else:
        form = _with_placeholders(given, failed, cure, words_of(task.text) | _offered(actions, cure))
    return form if form != given and MASK not in cure.quote.words(form, _LONGEST) else ""


def _tokens(command: str) -> list[str]:
    return _TOKEN.findall(_REDIRECTED_ERRORS.sub("", command).replace("\\\n", " "))


def _with_new_path(given: str, failed: Action, cure: Action) -> str:
    """The same script was found somewhere else, and is called as before."""
    old = next((token for token in _tokens(given) if token.strip("\"'").endswith(failed.command.program)), "")
    is_safe = old and is_harmless(cure.command.path, ()) and not _changed_folder(cure)
    return given.replace(old, cure.command.path, 1) if is_safe else ""


def _with_placeholders(given: str, failed: Action, cure: Action, known: frozenset[str]) -> str:
    """What the model filled into the failing command stands for the same things in the one that worked."""
    written, typed = _tokens(given), _tokens(failed.command.text)
    filled = dict(zip(typed, written, strict=True)) if len(written) == len(typed) else {}
    tokens = _tokens(cure.command.text)
    if _changed_folder(cure) != _changed_folder(failed):
        return ""
    if all(token in filled or is_harmless(token, known) or not at for at, token in enumerate(tokens)):
        return " ".join(filled.get(token, token) for token in tokens)
    return ""


def _changed_folder(action: Action) -> str:
    """A command that follows a `cd` may only work there."""
    before = action.call.target.partition(action.command.text)[0]
    return "".join(re.findall(r"\bcd\s+(\S+)", before)[-1:])


def _offered(actions: Sequence[Action], cure: Action) -> frozenset[str]:
    """Subcommands that the program itself listed, in its help or its usage."""
    own = (action.call.output for action in actions if action.command.program == cure.command.program)
    helps = (output for output in own if re.search(r"(?im)^\s*(?:usage|commands|options|用法)\b", output))
    asked = (a.command.words for a in actions if "--help" in a.command.flags and a.result == "ok")
    listed = {word for output in helps for word in re.findall(r"[a-z][a-z-]+", output)}
    return frozenset(listed.union(*asked))
