"""Finds the commands in a skill: in its blocks of code, and in the code spans of its sentences."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter

from msgspec import Struct

from skillgauge.shell.cmdlets import is_cmdlet
from skillgauge.shell.commands import ANY, Command, parse_template
from skillgauge.shell.programs import COMMON, PLUMBING, SCAFFOLDING
from skillgauge.skills import vocabulary as words
from skillgauge.skills.outline import Block, Item, Outline

MAX_SNIPPETS = 3000  # Of fenced commands, and of code spans.
_WINDOWS_LANGUAGES = frozenset(("powershell", "pwsh", "ps1", "cmd", "bat", "batch"))
SHELL_LANGUAGES = _WINDOWS_LANGUAGES | {"bash", "sh", "shell", "zsh", "console", "terminal"}
CODE_SPAN = re.compile(r"`([^`\n]{1,2000})`")
FILE_NAME = re.compile(r"[\w./~${}-]{0,200}[\w}]\.[A-Za-z][A-Za-z0-9]{0,5}|[A-Z]{4,20}")
_CLAUSE_END = re.compile(
    r"[.;!?](?<!e\.g\.)(?:\*\*)?(?:\s|$)|[。；！？\n]|\s[—–-]\s|[,，]\s*(?:use|prefer|run|but|请|改用|应|用|要)"
)
_ASIDE = re.compile(r"(?<=\w) ?[(（][^()（）]{12,200}[)）]")
_PROGRAM = re.compile(r"[a-z][a-z0-9_.+-]*")
# A flag, a tag, data, a comment, a slash command, a function's call, a key or an assignment.
_NO_COMMAND = re.compile(r"\s*(?:[-<{\[\"'@#]|/[\w:-]+(?:\s|$)|[\w.]+\s*(?:\(|:\s|=\s))")
_PATH_LIKE = re.compile(rf"{ANY}|/|\w\.[a-z]")
_SPEAKS_OF_RUNNING = re.compile(r"(?i)\brun|execute|运行|执行")
_WHAT = re.compile(r"(?i)^\W*(?:what|things)?(?: to)? ")
_WHOLE_WITHOUT_ARGUMENTS = ("make", "pytest", "tox", "mypy", "tsc", "ls")
_IDLE = SCAFFOLDING | PLUMBING
_PROMPTS = ("$ ", "PS> ", "PS C:")
_REACH = 300  # Characters on each side of a span in which its clause is looked for.


class Snippet(Struct, frozen=True):
    """A command of the skill. `certain` is false for an example, or one that holds under a condition."""

    command: Command
    line: int
    certain: bool


class Prohibition(Struct, frozen=True):
    """One of `command` (also a tool's name), `flag` and `file` is set."""

    line: int
    text: str
    command: Command | None = None
    flag: str = ""
    file: str = ""
    folder: str = ""  # Where the rule holds, if not everywhere.


class Span:
    """A piece of code in a sentence, with the words before and after it in its clause."""

    def __init__(self, outline: Outline, block: Block, found: re.Match[str]) -> None:
        self._outline, self._block, self._start = outline, block, found.start()
        self.before, self.after = clause_around(block.text, *found.span())

    @property
    def line(self) -> int:
        """Counted from 1."""
        return self._block.start + self._block.text.count("\n", 0, self._start) + 1

    def is_forbidden(self) -> bool:
        """By the words after it, by those before it, or by the heading of the list that it is in."""
        if words.BANNED.match(self.after):
            return True
        if words.NEGATION.search(self.before):
            return not words.RETRACTION.search(self.before)
        return self._is_in_list_of_bans() and (len(self.before) < 8 or self._opens_its_item())

    def is_order(self) -> bool:
        """A command that is hedged, only mentioned, or quoted as something to say need not be run."""
        # The filler stands for the span, so that what follows it is not taken for a sentence's start.
        if words.HEDGE.search(self.before) or words.OPTIONAL.search(f"_____{self.after}"):
            return False
        if self._outline.lines[self.line - 1].lstrip().startswith(">"):
            return False
        if len(self.before.split()) <= 1 or words.RUN.search(self.before):
            return True
        closes_clause = not self.after.strip(" *")
        return (closes_clause and not words.STATEMENT.search(self.before)) or words.is_instruction(
            self.before
        )

    def _is_in_list_of_bans(self) -> bool:
        start = self._block.start
        if not self._outline.lines[start].lstrip().startswith(("-", "*", "+")):
            return False
        headings = self._outline.under(start)
        return bool(headings) and _heads_bans(headings[-1].title)

    def _opens_its_item(self) -> bool:
        """It is in the item's first clause, and is not what to run instead."""
        is_first = self._block.text.lstrip("*").startswith(f"{self.before}`")
        return is_first and not words.RUN.search(self.before)


def _heads_bans(title: str) -> bool:
    """Such as "What not to do"."""
    return len(title) < 25 and bool(words.NEGATION.match(_WHAT.sub("", title)))


def clause_around(text: str, start: int, end: int) -> tuple[str, str]:
    """The words before and after a code span within its clause, other code left out."""
    before = CODE_SPAN.sub("_", text[max(start - _REACH, 0) : start])
    after = CODE_SPAN.sub("_", text[end : end + _REACH])
    return _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after, maxsplit=1)[0]


def found_in_prose(outline: Outline, pattern: re.Pattern[str]) -> Iterator[tuple[Block, re.Match[str]]]:
    """Leaves out !`command`, which the agent runs by itself so that the model sees only the output."""
    everywhere = ((block, found) for block in outline.prose for found in pattern.finditer(block.text))
    for block, found in islice(everywhere, MAX_SNIPPETS):
        if block.text[max(found.start() - 2, 0) : found.start()].lstrip() != "!":
            yield block, found


def snippets(outline: Outline) -> list[Snippet]:
    """By line, without those that only change folder, set a variable or reshape output."""
    in_fences = (snippet for fence in outline.fences for snippet in _fenced(outline, fence))
    found = list(islice(in_fences, MAX_SNIPPETS))
    known = COMMON | {snippet.command.program for snippet in found}
    found += _in_sentences(outline, known)
    working = (snippet for snippet in found if snippet.command.program not in _IDLE)
    return sorted(working, key=lambda snippet: snippet.line)


def within(item: Item, found: list[Snippet]) -> list[Snippet]:
    """Those on the item's lines, of a list that is sorted by line."""
    first = bisect_left(found, item.start + 1, key=attrgetter("line"))
    return found[first : bisect_left(found, item.end + 1, key=attrgetter("line"))]


def commands_in(code: str) -> tuple[Command, ...]:
    """Of a code span. Empty where it has the shape of something else."""
    return () if _NO_COMMAND.match(code) else parse_template(code)


def _in_sentences(outline: Outline, known: frozenset[str]) -> Iterator[Snippet]:
    spans = list(found_in_prose(outline, CODE_SPAN))
    codes = {found[1] for _, found in spans}
    openers = Counter(code.partition(" ")[0] for code in codes if " " in code)
    for block, found in spans:
        commands = commands_in(found[1])
        if not commands or not _has_shape_of_command(commands[0]):
            continue
        span, first = Span(outline, block, found), commands[0]
        is_meant = _is_command(first, span.before, known) or _stands_as_command(first, span.after, openers)
        if is_meant and not span.is_forbidden():
            certain = span.is_order()
            yield from (Snippet(command, span.line, certain) for command in commands)


def _fenced(outline: Outline, fence: Block) -> Iterator[Snippet]:
    if fence.language and fence.language not in SHELL_LANGUAGES:
        return
    lead_in = outline.lead_in(fence.start - 1)
    if _warns(lead_in):
        return
    certain = not words.HEDGE.search(CODE_SPAN.sub("", lead_in))
    lines = fence.text.split("\n")
    offset = -1
    for command in _commands_of_fence(outline, fence):
        if command.is_script or _PROGRAM.fullmatch(command.program) or is_cmdlet(command.program):
            offset = _line_of(command, lines, offset)
            yield Snippet(command, fence.start + offset + 1, certain)


def _commands_of_fence(outline: Outline, fence: Block) -> tuple[Command, ...]:
    """Where some lines have a prompt, the others are output."""
    prompted = [line for line in fence.text.split("\n") if line.startswith(_PROMPTS)]
    source = "\n".join(prompted) if prompted else fence.text
    commands = parse_template(source, windows=fence.language in _WINDOWS_LANGUAGES)
    if fence.language or not commands:
        return commands
    is_shell = _is_lone_command(outline, fence, commands[0]) or _is_command(commands[0], "", COMMON)
    return commands if is_shell else ()


def _line_of(command: Command, lines: list[str], previous: int) -> int:
    """Looked for from the line of the command before it, which only a joined one can share."""
    opening = command.text[:12].partition(ANY)[0]
    start = max(previous if command.joint else previous + 1, 0)
    for offset in chain(range(start, len(lines)), range(len(lines))):
        if opening in lines[offset] and not lines[offset].startswith("#"):
            return offset
    return 0


def _is_lone_command(outline: Outline, fence: Block, command: Command) -> bool:
    """In a block with no language, an unknown program counts where its line is all that a list item holds."""
    is_lone_line = "\n" not in fence.text.strip() and outline.lines[fence.start].startswith(" ")
    is_terse = 0 < len(command.words) <= 4 and not command.text.endswith((".", "。", ":"))
    return is_lone_line and is_terse and command.text.isascii() and bool(_PROGRAM.fullmatch(command.program))


def _warns(lead_in: str) -> bool:
    """Its last clause says not to do what follows."""
    last = _CLAUSE_END.split(_ASIDE.sub("", CODE_SPAN.sub("_", lead_in)).strip())[-1]
    return bool(words.NEGATION.search(last) and not words.RETRACTION.search(last))


def _has_shape_of_command(command: Command) -> bool:
    """Most spans are a bare name, which is no command whatever the words round it say."""
    return (
        _has_arguments(command)
        or command.is_script
        or command.program in _WHOLE_WITHOUT_ARGUMENTS
        or _is_module(command)
    )


def _is_command(command: Command, before: str, known: frozenset[str]) -> bool:
    """`before` are the words that lead up to it, and `known` the programs that need no further sign."""
    has_arguments = _has_arguments(command)
    if command.is_script:
        return has_arguments or command.text != command.path or bool(_SPEAKS_OF_RUNNING.search(before))
    if is_cmdlet(command.program):  # A header's name has the same shape.
        return bool(command.flags) or _is_told_with_arguments(command, before)
    if _is_module(command):
        return True
    if not _names_program(command.program):
        return False
    if command.program in known:
        return has_arguments or _is_told_bare(command, before)
    return bool(command.flags or command.writes) or _is_told_with_arguments(command, before)


def _is_told_with_arguments(command: Command, before: str) -> bool:
    return _has_arguments(command) and bool(words.RUN.search(before))


def _is_told_bare(command: Command, before: str) -> bool:
    return command.program in _WHOLE_WITHOUT_ARGUMENTS and bool(words.RUN.search(before))


def _stands_as_command(command: Command, after: str, openers: Counter[str]) -> bool:
    """An unknown program that closes an instruction, and takes a path or is also given other words."""
    if not command.words or not _names_program(command.program) or after.strip(" *)）"):
        return False
    return openers[command.program] > 1 or any(map(_PATH_LIKE.search, command.words))


def _has_arguments(command: Command) -> bool:
    return bool(command.words or command.flags or command.writes)


def _is_module(command: Command) -> bool:
    """As in `python -m http.server`, whose dotted name is no file's."""
    return f" -m {command.path}" in command.text


def _names_program(name: str) -> bool:
    return bool(_PROGRAM.fullmatch(name)) and not FILE_NAME.fullmatch(name)
