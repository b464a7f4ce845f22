"""Finds the commands, tools and files in a stretch of a skill, and what the skill forbids."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from msgspec import Struct

from skillgauge.shell.cmdlets import is_cmdlet
from skillgauge.shell.commands import ANY, Command, base_name, mask_placeholders, parse_template
from skillgauge.shell.programs import COMMON, PLUMBING, SCAFFOLDING
from skillgauge.skills import vocabulary as words
from skillgauge.skills.outline import Block, Outline

MAX_SNIPPETS = 3000  # Of fenced commands, and of code spans.
_WINDOWS_LANGUAGES = frozenset(("powershell", "pwsh", "ps1", "cmd", "bat", "batch"))
SHELL_LANGUAGES = _WINDOWS_LANGUAGES | {"bash", "sh", "shell", "zsh", "console", "terminal"}
CODE_SPAN = re.compile(r"`([^`\n]{1,2000})`")
FILE_NAME = re.compile(r"[\w./~${}-]{0,200}[\w}]\.[A-Za-z][A-Za-z0-9]{0,5}|[A-Z]{4,20}")
_CLAUSE_END = re.compile(
    r"[.;!?](?<!e\.g\.)(?:\*\*)?(?:\s|$)|[。；！？\n]|\s[—–-]\s|[,，]\s*(?:use|prefer|run|but|请|改用|应|用|要)"
)
_SCOPE = re.compile(r"\b(?:in|on|under|inside) ([\w.-][\w./-]{0,80}/)(?!\w)")
_ASIDE = re.compile(r"(?<=\w) ?[(（][^()（）]{12,200}[)）]")
_PROGRAM = re.compile(r"[a-z][a-z0-9_.+-]*")
_TOOL = re.compile(
    r"\b[a-z]{1,20}(?:_[a-z]{1,20}){1,4}\b|\b(?:[A-Z][a-z]{1,20}){2,4}\b|\bmcp__\w{1,80}", re.ASCII
)
_CODE_OR_TOOL = re.compile(rf"{CODE_SPAN.pattern}|({_TOOL.pattern})", re.ASCII)
_FILE_IN_TEXT = re.compile(r"(?<![\w⁇.-])[\w⁇.-]{0,100}[\w⁇]\.(?:[a-z]{2,5}|properties|gradle)\b", re.ASCII)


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


def clause_around(text: str, start: int, end: int) -> tuple[str, str]:
    """The words before and after a code span within its clause, other code left out."""
    before = _CLAUSE_END.split(CODE_SPAN.sub("_", text[max(start - 300, 0) : start]))[-1]
    return before, _CLAUSE_END.split(CODE_SPAN.sub("_", text[end : end + 300]))[0]


def _spans(outline: Outline, pattern: re.Pattern[str] = CODE_SPAN) -> Iterator[tuple[Block, re.Match[str]]]:
    spans = ((block, span) for block in outline.prose for span in pattern.finditer(block.text))
    return (pair for pair in islice(spans, MAX_SNIPPETS) if not _runs_on_loading(pair[1]))


def _runs_on_loading(span: re.Match[str]) -> bool:
    """The agent runs !`command` by itself, and the model sees only the output."""
    return span.string[max(span.start() - 2, 0) : span.start()].lstrip() == "!"


def snippets(outline: Outline) -> list[Snippet]:
    fenced = (snippet for fence in outline.fences for snippet in _fenced(outline, fence))
    found = list(islice(fenced, MAX_SNIPPETS))
    known = COMMON | {snippet.command.program for snippet in found}
    openers = Counter(
        code.partition(" ")[0] for code in {span[1] for _, span in _spans(outline)} if " " in code
    )
    for block, span in _spans(outline):
        if not (commands := parse_template(span[1]) if _may_be_command(span[1]) else ()):
            continue
        before, after = clause_around(block.text, *span.span())
        if _forbids(outline, block, before, after):
            continue
        if _is_command(commands[0], before, known) or _stands_as_command(commands[0], after, openers):
            line = block.start + block.text.count("\n", 0, span.start()) + 1
            hedged = words.HEDGE.search(before) or words.OPTIONAL.search(f"_____{after}")
            certain = not hedged and _is_order(outline, line, before, after)
            found += [Snippet(command, line, certain) for command in commands]
    idle = SCAFFOLDING | PLUMBING
    return sorted((s for s in found if s.command.program not in idle), key=lambda snippet: snippet.line)


def _is_order(outline: Outline, line: int, before: str, after: str) -> bool:
    """A command that is only mentioned, or quoted as something to say, need not be run."""
    told = words.RUN.search(before) or words.is_instruction(before) or len(before.split()) <= 1
    told = told or not (after.strip(" *") or words.STATEMENT.search(before))
    return bool(told) and not outline.lines[line - 1].lstrip().startswith(">")


def _fenced(outline: Outline, fence: Block) -> Iterator[Snippet]:
    lead_in = outline.lead_in(fence.start - 1)
    if (fence.language and fence.language not in SHELL_LANGUAGES) or _warns(lead_in):
        return
    prompted = [line for line in fence.text.split("\n") if line.startswith(("$ ", "PS> ", "PS C:"))]
    source = "\n".join(prompted) if prompted else fence.text
    commands = parse_template(source, windows=fence.language in _WINDOWS_LANGUAGES)
    if not fence.language and not (commands and _opens_with_command(outline, fence, commands[0])):
        return
    lines = fence.text.split("\n")
    offset = -1
    for command in commands:
        if command.is_script or _PROGRAM.fullmatch(command.program) or is_cmdlet(command.program):
            opening = command.text[:12].partition("⁇")[0]
            onward = chain(range(max(offset + (not command.joint), 0), len(lines)), range(len(lines)))
            offset = next((at for at in onward if opening in lines[at] and lines[at][:1] != "#"), 0)
            yield Snippet(
                command, fence.start + offset + 1, not words.HEDGE.search(CODE_SPAN.sub("", lead_in))
            )


def _opens_with_command(outline: Outline, fence: Block, first: Command) -> bool:
    """Of a block with no language. An unknown program counts where its line is all that a list item holds."""
    is_lone_line = fence.text.strip().count("\n") == 0 and outline.lines[fence.start].startswith(" ")
    is_terse = 0 < len(first.words) <= 4 and not first.text.endswith((".", "。", ":"))
    is_likely = is_lone_line and is_terse and _PROGRAM.fullmatch(first.program) and first.text.isascii()
    return bool(is_likely) or _is_command(first, "", COMMON)


def _warns(lead_in: str) -> bool:
    last = _CLAUSE_END.split(_ASIDE.sub("", CODE_SPAN.sub("_", lead_in)).strip())[-1]
    return bool(words.NEGATION.search(last) and not words.RETRACTION.search(last))


def _may_be_command(code: str) -> bool:
    return not re.match(r"\s*(?:[-<{\[\"'@#]|/[\w:-]+(?:\s|$)|[\w.]+\s*(?:\(|:\s|=\s))", code)


def _is_command(command: Command, before: str, known: frozenset[str]) -> bool:
    has_arguments = bool(command.words or command.flags or command.writes)
    told_to_run = bool(words.RUN.search(before))
    if command.is_script:
        return (
            has_arguments
            or command.text != command.path
            or bool(re.search(r"(?i)\brun|execute|运行|执行", before))
        )
    if is_cmdlet(command.program):  # A header's name has the same shape.
        return bool(command.flags or (has_arguments and told_to_run))
    if f" -m {command.path}" in command.text:  # A module, whose dotted name is no file's.
        return True
    if not _PROGRAM.fullmatch(command.program) or FILE_NAME.fullmatch(command.program):
        return False
    if command.program in known:
        return has_arguments or (
            told_to_run and command.program in ("make", "pytest", "tox", "mypy", "tsc", "ls")
        )
    return bool(command.flags or command.writes or (has_arguments and told_to_run))


def _stands_as_command(command: Command, after: str, openers: Counter[str]) -> bool:
    """An unknown program that closes an instruction, and takes a path or is also given other words."""
    return (
        bool(command.words and _PROGRAM.fullmatch(command.program))
        and not FILE_NAME.fullmatch(command.program)
        and not after.strip(" *)）")
        and (openers[command.program] > 1 or any(re.search(r"⁇|/|\w\.[a-z]", word) for word in command.words))
    )


def _forbids(outline: Outline, block: Block, before: str, after: str) -> bool:
    if words.BANNED.match(after):
        return True
    if words.NEGATION.search(before):
        return not words.RETRACTION.search(before)
    listed = outline.lines[block.start].lstrip().startswith(("-", "*", "+"))
    if not (listed and any(_heads_bans(heading.title) for heading in outline.under(block.start)[-1:])):
        return False
    opens_item = not words.RUN.search(before) and block.text.lstrip("*").startswith(before + "`")
    return opens_item or len(before) < 8


def _heads_bans(title: str) -> bool:
    """Such as "What not to do"."""
    if len(title) >= 25:
        return False
    return bool(words.NEGATION.match(re.sub(r"(?i)^\W*(?:what|things)?(?: to)? ", "", title)))


def prohibitions(outline: Outline) -> list[Prohibition]:
    """Only those that hold always: "never push before the tests pass" can't be told from one call."""
    found = []
    for block, span in _spans(outline, _CODE_OR_TOOL):
        before, after = clause_around(block.text, *span.span())
        if not _forbids(outline, block, before, after):
            continue
        if words.CONDITION.search(f"{before} {_SCOPE.sub('', after)}"):
            continue
        folder = "".join(_SCOPE.findall(after)[:1])
        code, line = span[0].strip("` "), block.start + block.text.count("\n", 0, span.start()) + 1
        between = words.NEGATION.split(before)[-1]
        if len(between.split()) > 4:
            continue  # Too far from the "never" to be its object.
        if re.fullmatch(r"[\w./~${}-]{0,200}\.[a-z]{1,12}|[A-Z]{4,20}", code) and words.CHANGING.search(
            before
        ):
            found.append(Prohibition(line, code, file=code, folder=folder))
        elif not (words.USING.search(between) or words.BANNED.match(after)):
            continue  # "Never trust `x`" lets it be run.
        elif re.fullmatch(r"--[a-z][\w-]+|-[a-z]+-[\w-]+", code):
            found.append(Prohibition(line, code, flag=code, folder=folder))
        elif _may_be_command(code) and len(commands := parse_template(code)) == 1:
            found.append(Prohibition(line, code, commands[0], folder=folder))
    return found


def tools_in(text: str) -> frozenset[str]:
    """Words that may name one of the agent's tools."""
    means = re.findall(r"(?:\b(?:[Uu]s(?:e|ing)|with|via)(?: the)? |用 ?)([A-Z][A-Za-z]{1,30})", text)
    return frozenset(_TOOL.findall(text) + means) | {
        code for code in CODE_SPAN.findall(text) if code.isalpha()
    }


def files_in(text: str) -> frozenset[str]:
    """The names of files, without their folders and with `ANY` for what is left to fill in."""
    text = mask_placeholders(text).replace("YYYY-MM-DD", ANY)
    quoted = (base_name(code) for code in CODE_SPAN.findall(text) if FILE_NAME.fullmatch(code))
    usual = (name + ANY for name in ("README", "CHANGELOG") if name in text.upper())
    return frozenset(
        (*quoted, *usual, *_FILE_IN_TEXT.findall(CODE_SPAN.sub(lambda code: base_name(code[1]), text)))
    )
