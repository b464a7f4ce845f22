"""What one step asks for, and whether it is owed."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from skillgauge.redact import redact
from skillgauge.shell.programs import only_looks
from skillgauge.skills import vocabulary as words
from skillgauge.skills.deeds import Deed, deed_named, does
from skillgauge.skills.naming import files_in, tools_in
from skillgauge.skills.outline import Item, Outline
from skillgauge.skills.own_commands import own_commands
from skillgauge.skills.snippets import Snippet

_SHORT = 600  # Characters of prose. In more than that, a command may be a detail of the step.
_SENTENCE_END = re.compile(r"(?<!\*)[.;](?!\S)|[。；]")
_ON_CONDITION = re.compile(r"(?i) \w+ (?<!stop )(?:when|unless) ")  # Not "See when it ends".
_ONE_TIME = words.Wording(
    r"\b(?:one.time|first.(?:time|run|use)|once per|only once)\b|首次|初次|一次性|仅需?一次"
)
_TIDIES = words.Wording(r"(?:clean.?up|tear.?down|清理)$")  # Due when the person has finished.
_EXAMPLE = re.compile(r"[(（](?:e\.g|for example|例?如)[^()（）]{0,200}[)）]")
_TOOL_CALL = re.compile(r"(?<![\w.])[a-z]{1,20}+(?:_[a-z]{1,20}+){1,4}(?=\()")
_BOLD_OPENING = re.compile(r"\*\*(.+?)\*\*(?!\s+[a-z`])|([^*]+?)\*\*(?:\s|$)")
_BEFORE_CODE = re.compile(r"[:：]\s*`")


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


class _Text:
    """A step's words, without its blocks of code."""

    def __init__(self, item: Item, outline: Outline) -> None:
        self.lines = outline.prose_of(item)
        self.whole = "\n".join(self.lines.values())
        self.is_short = len(self.whole) < _SHORT
        self.heading = item.title.partition("\n")[0]
        first, *rest = self.lines.values()
        body = [line for line in rest if line.strip()]
        self.opening = body[0] if body else ""
        self._has_heading = first.startswith("#")
        self.sentences = [
            sentence
            for line in (self.heading, *body)
            for sentence in _SENTENCE_END.split(_EXAMPLE.sub("", line))
        ]

    def is_optional(self) -> bool:
        """Its first sentence says so, or the text under its heading opens with a condition."""
        if words.OPTIONAL.search(self.sentences[0]):
            return True
        return self._has_heading and bool(words.OPTIONAL.match(self.opening))

    def may_be_passed_over(self) -> bool:
        """It speaks of skipping, or is too long to be sure of what it always asks for."""
        return len(self.whole) > 2 * _SHORT or bool(words.SKIPPABLE.search(self.whole))

    def orders(self) -> list[str]:
        """Its first sentence, and the later ones that always hold. Of a long text, only the second."""
        first, *later = self.sentences
        if not self.is_short:
            later = list(islice(filter(str.strip, later), 1))
        return [first, *filter(_always_holds, later)]


def read_step(number: int, item: Item, outline: Outline, snippets: list[Snippet]) -> Step:
    text = _Text(item, outline)
    title = _title(text.heading) or _title(text.opening) or str(number)
    optional, orders = text.is_optional(), text.orders()
    deed = _first_deed(orders[:1] if snippets else orders)
    own = tuple(own_commands(snippets, title, deed, is_short=text.is_short))
    if text.is_short and any(
        snippet.certain for snippet in own
    ):  # They say more exactly what the words mean.
        deed = _deed_of_commands(own)
    is_due = not optional and any(_is_due(snippet, text.lines) for snippet in own)
    ordered = "\n".join(orders)
    return Step(
        number=number,
        title=title,
        line=item.start + 1,
        end=item.end,
        optional=optional,
        required=is_due and not (text.may_be_passed_over() or _has_its_own_time(title)),
        snippets=tuple(snippets),
        own=own,
        deed=deed,
        tools=tools_in(ordered).union(_tools_called(outline.lines[item.start : item.end])),
        files=files_in(ordered),
    )


def _first_deed(orders: list[str]) -> Deed | None:
    return next(filter(None, map(deed_named, orders)), None)


def _deed_of_commands(snippets: Sequence[Snippet]) -> Deed | None:
    """Tests may be run in any way. Any other command stands for itself."""
    return "test" if all(does("test", snippet.command) for snippet in snippets) else None


def _tools_called(lines: list[str]) -> list[str]:
    """Those written as a call, such as `web_search(…)`, also in a block of code."""
    return _TOOL_CALL.findall("\n".join(line for line in lines if "(" in line))


def _has_its_own_time(title: str) -> bool:
    """It need not fall within this use."""
    waits = _ON_CONDITION.search(title) and not words.INQUIRY.match(title)
    return bool(waits or _ONE_TIME.search(title) or _TIDIES.match(title))


def _always_holds(sentence: str) -> bool:
    return not (
        words.BRANCH.search(sentence) or words.OPTIONAL.search(sentence) or words.NEGATION.search(sentence)
    )


def _is_due(snippet: Snippet, prose: dict[int, str]) -> bool:
    """The step comes straight to this command, past no condition. A filter at a pipe's end is a detail."""
    is_filter = snippet.command.joint == "|" and only_looks(snippet.command)
    if is_filter or not snippet.certain:
        return False
    before = [text for line, text in prose.items() if line < snippet.line]
    return sum(map(len, before)) < _SHORT and not any(map(words.BRANCH.search, before))


def _title(source: str) -> str:
    """Its bold opening, if it has one, without markup and without a command that follows a colon."""
    source = redact(source[:400]).strip().lstrip(":：.、—–-) ")
    bold = _BOLD_OPENING.match(source)
    if bold and source.count("**") in (1, 2):
        source = bold[1] or bold[2]
    words_only = _BEFORE_CODE.split(source)[0]
    title = re.sub(r"\*\*|`", "", words_only).strip(" :：.。—–-")
    return title if len(title) <= 80 else title[:79] + "…"
