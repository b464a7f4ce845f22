"""What one step asks for: which of the commands in its text are the step, and whether it is owed."""

import re

from msgspec import Struct

from skillgauge.redact import redact
from skillgauge.shell.commands import Command
from skillgauge.shell.programs import names, only_looks
from skillgauge.skills import vocabulary as words
from skillgauge.skills.deeds import Deed, deed_named, does
from skillgauge.skills.outline import Item, Outline
from skillgauge.skills.snippets import Snippet, files_in, tools_in

_SHORT = 600  # Characters of prose. In more than that, a command may be a detail of the step.
_SENTENCE_END = re.compile(r"(?<!\*)[.;](?!\S)|[。；]")
_ON_CONDITION = re.compile(r"(?i) \w+ (?<!stop )(?:when|unless) ")  # Not "See when it ends".
_ONE_TIME = words.caseless(
    r"\b(?:one.time|first.(?:time|run|use)|once per|only once)\b|首次|初次|一次性|仅需?一次"
)
_TIDIES = words.caseless(r"(?:clean.?up|tear.?down|清理)$")  # Due when the person has finished.
_EXAMPLE = re.compile(r"[(（](?:e\.g|for example|例?如)[^()（）]{0,200}[)）]")
_TOOL_CALL = re.compile(r"(?<![\w.])[a-z]{1,20}(?:_[a-z]{1,20}){1,4}(?=\()")
_PREPARES = names("mkdir touch chmod echo printf")


class Step(Struct, frozen=True):
    number: int
    title: str
    line: int
    end: int  # Its last line.
    optional: bool
    required: bool  # It must be done, and doing it leaves a command in the transcript.
    snippets: tuple[Snippet, ...]  # Every command in its text.
    own: tuple[Snippet, ...]  # Those of them that are the step itself.
    deed: Deed | None
    tools: frozenset[str]
    files: frozenset[str]

    @property
    def tight(self) -> bool:
        """A step with many commands offers a choice, so one that fails or is missing says little."""
        return len(self.snippets) <= 3

    @property
    def one_time(self) -> bool:
        return bool(_ONE_TIME.search(self.title))


def read_step(number: int, item: Item, outline: Outline, snippets: list[Snippet]) -> Step:
    heading, prose = item.title.partition("\n")[0], outline.prose_of(item)
    (line, first), *rest = prose.items()
    text, body = "\n".join(prose.values()), [said for _, said in rest if said.strip()]
    is_short, opening = len(text) < _SHORT, "".join(body[:1])
    title = _title(heading) or _title(opening) or str(number)
    claim, *more = (part for said in (heading, *body) for part in _SENTENCE_END.split(_EXAMPLE.sub("", said)))
    optional = bool(words.OPTIONAL.search(claim) or (first[:1] == "#" and words.OPTIONAL.match(opening)))
    orders = [claim, *filter(_always_holds, more if is_short else [*filter(str.strip, more)][:1])]
    deed = next(filter(None, map(deed_named, orders[:1] if snippets else orders)), None)
    own = _own(snippets, title, deed, is_short=is_short)
    if is_short and any(snippet.certain for snippet in own):  # They say more exactly what the words mean.
        deed = "test" if all(does("test", snippet.command) for snippet in own) else None
    is_loose = optional or len(text) > 2 * _SHORT or words.SKIPPABLE.search(text) or _has_its_own_time(title)
    required = not is_loose and any(_is_due(snippet, prose) for snippet in own)
    ordered = "\n".join(orders)
    called = _TOOL_CALL.findall("\n".join(outline.lines[item.start : item.end]))
    tools, files = tools_in(ordered).union(called), files_in(ordered)
    return Step(number, title, line, item.end, optional, required, tuple(snippets), own, deed, tools, files)


def _has_its_own_time(title: str) -> bool:
    """It need not fall within this use."""
    waits = _ON_CONDITION.search(title) and not words.INQUIRY.match(title)
    return bool(waits or _ONE_TIME.search(title) or _TIDIES.match(title))


def _always_holds(sentence: str) -> bool:
    return not any(sign.search(sentence) for sign in (words.BRANCH, words.OPTIONAL, words.NEGATION))


def _own(snippets: list[Snippet], title: str, deed: Deed | None, *, is_short: bool) -> tuple[Snippet, ...]:
    """What only prepares a step or looks around it is no sign of the step, unless its job is to look."""
    main = [snippet for snippet in snippets if not _prepares(snippet.command)]
    working = [snippet for snippet in main if not only_looks(snippet.command)]
    certain = [snippet for snippet in working if snippet.certain]
    inquires = words.INQUIRY.search(title) and not certain
    looks_first = inquires and any(snippet.certain for snippet in main)  # The rest hangs on what it finds.
    if not looks_first and (doing := [one for one in snippets if deed and does(deed, one.command)]):
        return tuple(doing)
    if looks_first or (not deed and (inquires or words.INQUIRY.match(title))):
        return tuple(one for one in main if is_short or one.certain or one not in working)
    if named := [one for one in (working if is_short else certain) if _is_named(one.command, title)]:
        return tuple(named)
    if deed in ("propose", "push", "commit", "delegate", "ask") or not is_short:
        return tuple(certain)
    return tuple(working if certain else snippets)


def _prepares(command: Command) -> bool:
    is_staging = (command.program, *command.words[:1]) == ("git", "add")
    return is_staging or (command.program in _PREPARES and not command.writes)


def _is_named(command: Command, title: str) -> bool:
    """The title holds the command's verb, as "Rebasing" does that of `git rebase`."""
    stems = [word.removesuffix("e") for word in command.words[:1] if word.isalpha() and len(word) > 3]
    return any(re.search(rf"(?i)\b{stem}", title) for stem in stems)


def _is_due(snippet: Snippet, prose: dict[int, str]) -> bool:
    """The step comes straight to this command, past no condition. A filter at a pipe's end is a detail."""
    before = [text for line, text in prose.items() if line < snippet.line]
    is_filter = snippet.command.joint == "|" and only_looks(snippet.command)
    is_direct = sum(map(len, before)) < _SHORT and not any(map(words.BRANCH.search, before))
    return snippet.certain and is_direct and not is_filter


def _title(source: str) -> str:
    source = redact(source[:400]).strip().lstrip(":：.、—–-) ")
    bold = re.match(r"\*\*(.+?)\*\*(?!\s+[a-z`])|([^*]+?)\*\*(?:\s|$)", source)
    if bold and source.count("**") in (1, 2):
        source = bold[1] or bold[2]
    words_only = re.split(r"[:：]\s*`", source)[0]
    title = re.sub(r"\*\*|`", "", words_only).strip(" :：.。—–-")
    return title if len(title) <= 80 else title[:79] + "…"
