"""Which of the commands in a step's text are the step itself."""

import re

from skillgauge.shell.commands import Command
from skillgauge.shell.programs import names, only_looks
from skillgauge.skills import vocabulary as words
from skillgauge.skills.deeds import Deed, does
from skillgauge.skills.snippets import Snippet

_HAS_ITS_OWN_COMMAND = ("propose", "push", "commit", "delegate", "ask")  # Deeds that no other stands for.
_PREPARES = names("mkdir touch chmod echo printf")


def own_commands(snippets: list[Snippet], title: str, deed: Deed | None, *, is_short: bool) -> list[Snippet]:
    """What only prepares a step or looks around it is no sign of the step, unless its job is to look."""
    if not snippets:
        return []
    main = [snippet for snippet in snippets if not _prepares(snippet.command)]
    if _is_there_to_look(title, deed, main):
        return main if is_short else list(filter(_is_certain_or_looks, main))
    if deed and (doing := _doing(deed, snippets)):
        return doing
    return _doing_the_work(snippets, _working(main), title, deed, is_short=is_short)


def _is_there_to_look(title: str, deed: Deed | None, main: list[Snippet]) -> bool:
    """Its title asks to find something out, and it has no command or deed that says otherwise."""
    if _certain(_working(main)):
        return not deed and bool(words.INQUIRY.match(title))
    if not words.INQUIRY.search(title):
        return False
    return bool(_certain(main)) or not deed  # After a sure look, the rest hangs on what it finds.


def _doing_the_work(
    snippets: list[Snippet], working: list[Snippet], title: str, deed: Deed | None, *, is_short: bool
) -> list[Snippet]:
    """Those that the title names, if any. In a long text, only a certain command counts."""
    certain = _certain(working)
    candidates = working if is_short else certain
    if named := [snippet for snippet in candidates if _is_named(snippet.command, title)]:
        return named
    if deed in _HAS_ITS_OWN_COMMAND or not is_short:
        return certain
    return working if certain else snippets


def _certain(snippets: list[Snippet]) -> list[Snippet]:
    return [snippet for snippet in snippets if snippet.certain]


def _working(snippets: list[Snippet]) -> list[Snippet]:
    return [snippet for snippet in snippets if not only_looks(snippet.command)]


def _doing(deed: Deed, snippets: list[Snippet]) -> list[Snippet]:
    return [snippet for snippet in snippets if does(deed, snippet.command)]


def _is_certain_or_looks(snippet: Snippet) -> bool:
    return snippet.certain or only_looks(snippet.command)


def _prepares(command: Command) -> bool:
    is_staging = command.program == "git" and command.verb == "add"
    return is_staging or (command.program in _PREPARES and not command.writes)


def _is_named(command: Command, title: str) -> bool:
    """The title holds the command's verb, as "Rebasing" does that of `git rebase`."""
    verb = command.verb
    if len(verb) <= 3 or not verb.isalpha():
        return False
    return bool(re.search(rf"(?i)\b{verb.removesuffix('e')}", title))
