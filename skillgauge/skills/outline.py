"""The Markdown structure of a skill: headings, numbered runs and code, each with its lines."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from skillgauge.skills.document import split_front
from skillgauge.skills.vocabulary import STEP

_LONGEST_TITLE = 1000
_NUMERALS = "一二三四五六七八九十"
_NUMBER = rf"(?P<number>\d{{1,2}}|[{_NUMERALS}]{{1,3}})"
_EXPLICIT = (
    re.compile(rf"\W{{0,6}}(?:{STEP})\s*{_NUMBER}(?P<half>\.5)?(?:[-–]\d\b)?(?![\da-z]|\.\d)", re.IGNORECASE),
    re.compile(rf"\W{{0,6}}第?\s*{_NUMBER}\s*(?:步|[阶階]段|단계)"),
)
_MENTION = re.compile(r"(?: \([^)]*\))?,? [a-z]")  # "Phase 2 reads the log" is about a step, and is none.
_NUMBERED = (re.compile(rf"\W{{0,4}}{_NUMBER}\s*(?:[.)、）:：．](?!\d)|\ufe0f?\u20e3)"),)
_ROW = (re.compile(rf"\|\W{{0,4}}(?:step ?|步骤 ?|第)?{_NUMBER}[步.* ]{{0,5}}\|", re.IGNORECASE),)
_TYPED = (
    re.compile("(?P<number>[①-⑨])"),
    re.compile(rf"[(（*]{{0,2}}{_NUMBER}(?:[、）．]|\.(?=[^\d\s])|(?<=\d)\.\s(?=.*\*\*))"),
)


class Heading(NamedTuple):
    level: int
    title: str
    start: int  # Lines count from 0, and `end` is not included.
    end: int


class Block(NamedTuple):
    """A fenced block, or the source of one run of text."""

    start: int
    text: str
    language: str | None = None


class Item(NamedTuple):
    title: str
    start: int
    end: int


class Run(Struct):
    """Things numbered one after another. `named` ones call themselves steps or phases."""

    form: Literal["headings", "lines", "list"]
    named: bool
    items: list[Item]
    under: tuple[Heading, ...]
    lead_in: str = ""


class Outline:
    def __init__(self, text: str) -> None:
        from markdown_it import MarkdownIt

        body = re.sub(r"\r\n?", "\n", split_front(text)[1])
        self.lines = body.split("\n")
        self.fences: list[Block] = []
        self.prose: list[Block] = []
        self._lists: list[tuple[bool, int, list[Item]]] = []
        tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(body)
        found: list[tuple[int, str, int]] = []
        for position, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type in ("fence", "code_block"):
                language = token.info.strip().partition(" ")[0].lower()
                self.fences.append(Block(start + (token.type == "fence"), token.content, language))
            elif token.type == "inline":
                self.prose.append(Block(start, token.content))
            elif token.type == "heading_open" and token.level == 0:
                found.append((int(token.tag[1]), tokens[position + 1].content[:_LONGEST_TITLE], start))
            elif token.type in ("ordered_list_open", "bullet_list_open") and token.level == 0:
                self._lists.append((token.type == "ordered_list_open", int(token.attrs.get("start", 1)), []))
            elif token.type == "list_item_open" and token.level == 1:
                title = "".join(t.content for t in tokens[position + 2 : position + 3] if t.type == "inline")
                self._lists[-1][2].append(Item(title, start, end))
        ends = [len(self.lines)] * 7
        self.headings: list[Heading] = []
        for level, title, start in reversed(found):
            self.headings.append(Heading(level, title, start, ends[level]))
            ends[level:] = [start] * (7 - level)
        self.headings.reverse()
        self._code = {fence.start + at for fence in self.fences for at in range(fence.text.count("\n"))}
        self._under: list[tuple[Heading, ...]] = [()] * (len(self.lines) + 1)
        for heading in self.headings:
            chain = (*(h for h in self._under[heading.start] if h.level < heading.level), heading)
            self._under[heading.start + 1 : heading.end + 1] = [chain] * (heading.end - heading.start)

    def under(self, line: int) -> tuple[Heading, ...]:
        """The headings above a line, outermost first."""
        return tuple(heading for heading in self._under[min(line, len(self.lines))] if line < heading.end)

    def lead_in(self, line: int) -> str:
        """The last line of text before this one."""
        above = reversed(self.lines[max(line - 4, 0) : line])
        return next((text[-_LONGEST_TITLE:] for text in above if text.strip()), "")

    def prose_of(self, item: Item) -> dict[int, str]:
        """Its first line and those outside blocks of code, by numbers that count from 1."""
        lines = (item.start, *(at for at in range(item.start + 1, item.end) if at not in self._code))
        return {at + 1: self.lines[at][: 4 * _LONGEST_TITLE] for at in lines}

    def part_taken_by(self, run: Run) -> float:
        """Of the lines that follow the front matter."""
        first = self.prose[0].start if self.prose else 0
        return (run.items[-1].end - run.items[0].start) / max(len(self.lines) - first, 1)

    def runs(self) -> list[Run]:
        runs = [*self._heading_runs(), *self._line_runs(), *self._list_runs(), *self._table_runs()]
        return sorted(runs, key=lambda run: run.items[0].start)

    def bullets(self) -> Iterator[Run]:
        for ordered, _, items in self._lists:
            if not ordered:
                yield Run("list", False, items, self.under(items[0].start), self.lead_in(items[0].start))

    def commented(self) -> Iterator[Run]:
        """Numbered comments in a block of code."""
        for fence in self.fences:
            lines = fence.text.split("\n")
            comments = [
                Item(line[2:_LONGEST_TITLE], fence.start + at, 0)
                for at, line in enumerate(lines)
                if line[:2] == "# "
            ]
            for group in _consecutive(comments, _EXPLICIT + _NUMBERED):
                ends = [*(item.start for item in group[1:]), fence.start + len(lines)]
                items = [item._replace(end=end) for item, end in zip(group, ends, strict=True)]
                yield Run("list", False, items, self.under(fence.start))

    def _next_heading(self, line: int) -> int:
        at = bisect_left(self.headings, line, key=lambda heading: heading.start)
        return self.headings[at].start if at < len(self.headings) else len(self.lines)

    def _heading_runs(self) -> Iterator[Run]:
        for patterns in (_EXPLICIT, _NUMBERED):
            for level in range(1, 7):
                items = [Item(h.title, h.start, h.end) for h in self.headings if h.level == level]
                for group in _consecutive(items, patterns, mentions=False):
                    yield Run("headings", patterns is _EXPLICIT, group, self.under(group[0].start))

    def _line_runs(self) -> Iterator[Run]:
        """`**Step 1: …**` paragraphs, and `1、` lists, which Markdown does not know."""
        headings = {heading.start for heading in self.headings}
        lines = [
            Item(line, block.start + offset, 0)
            for block in self.prose
            if block.start not in headings
            for offset, line in enumerate(block.text.split("\n"))
            if not self.lines[block.start].lstrip().startswith("|")
        ]
        for patterns in (_EXPLICIT, _TYPED):
            for group in _consecutive(lines, patterns):
                if patterns is _EXPLICIT and all(_MENTION.match(item.title) for item in group):
                    continue
                under = self.under(group[0].start)
                last = self._next_heading(group[-1].start + 1)
                ends = [*(item.start for item in group[1:]), last]
                items = [item._replace(end=end) for item, end in zip(group, ends, strict=True)]
                yield Run("lines", patterns is _EXPLICIT, items, under, self.lead_in(items[0].start))

    def _table_runs(self) -> Iterator[Run]:
        """Numbered rows, most of which hold code."""
        starts = sorted({block.start for block in self.prose if self.lines[block.start].startswith("|")})
        for group in _consecutive([Item(self.lines[at][:_LONGEST_TITLE], at, at + 1) for at in starts], _ROW):
            if 2 * sum("`" in item.title for item in group) > len(group):
                items = [item._replace(title=item.title.partition("|")[0].strip()) for item in group]
                yield Run("list", False, items, self.under(items[0].start))

    def _list_runs(self) -> Iterator[Run]:
        runs: list[Run] = []
        for ordered, first, items in self._lists:
            if not ordered:
                continue
            under, last = self.under(items[0].start), runs[-1] if runs else None
            if last and first == len(last.items) + 1:  # An unindented code block broke the list in two.
                last.items[-1] = last.items[-1]._replace(end=items[0].start)
                end = self._next_heading(items[-1].end)
                last.items += [*items[:-1], items[-1]._replace(end=end)]
            else:
                runs.append(Run("list", False, list(items), under, self.lead_in(items[0].start)))
        return iter(runs)


def _consecutive(
    items: list[Item], patterns: tuple[re.Pattern[str], ...], *, mentions: bool = True
) -> Iterator[list[Item]]:
    """With `mentions`, a number that goes back refers to an earlier step. Otherwise it is a slip."""
    group: list[Item] = []
    last = 0.0
    for item in items:
        if not (found := next(filter(None, (pattern.match(item.title) for pattern in patterns)), None)):
            continue
        number = _value(found["number"]) + bool(found.groupdict().get("half")) / 2
        if mentions and 1 < number <= last:
            continue
        if group and number <= min(last, 1):
            yield group
            group = []
        if group or number <= 1:
            group.append(item._replace(title=item.title[found.end() :]))
            last = number
    if group:
        yield group


def _value(number: str) -> int:
    if number.isdigit():
        return int(unicodedata.normalize("NFKC", number))
    tens, ten, ones = number.partition("十")
    if not ten:
        return _NUMERALS.find(number[0]) + 1
    return 10 * (_NUMERALS.find(tens) + 1 if tens else 1) + (_NUMERALS.find(ones) + 1 if ones else 0)
