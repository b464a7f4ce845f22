"""The Markdown structure of a skill: headings, lists, text and code, each with its lines."""

import re
from bisect import bisect_left
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.skills.document import split_front

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST_TITLE = 1000
_LEVELS = 6
# The parser tries every rule on every line. Each of these can apply only to a text that holds its sign.
_RULE_SIGNS = {
    "table": re.compile(r"\|"),
    "blockquote": re.compile(r">(?<![^\s]>)"),
    "html_block": re.compile(r"<(?<![^\s>]<)"),
    "reference": re.compile(r"\]:"),
    "lheading": re.compile(r"\n(?<!\n\n)[ \t>]*[-=]+[ \t]*$", re.MULTILINE),
}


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


class Listed(NamedTuple):
    """A list that is inside no other. `first` is the number of its first item, and None for bullets."""

    first: int | None
    items: list[Item]


class Outline:
    def __init__(self, text: str) -> None:
        body = split_front(text)[1].replace("\r\n", "\n").replace("\r", "\n")
        idle_rules = tuple(rule for rule, sign in _RULE_SIGNS.items() if not sign.search(body))
        tokens = _parser(idle_rules).parse(body)
        self.lines = body.split("\n")
        self.prose = [Block(_lines(token)[0], token.content) for token in tokens if token.type == "inline"]
        self.fences = [_fence(token) for token in tokens if token.type in ("fence", "code_block")]
        self.headings = _headings(tokens, len(self.lines))
        self.lists = _lists(tokens)
        self._under = _headings_by_line(self.headings, len(self.lines))
        self._code_lines: set[int] = set()
        for fence in self.fences:
            self._code_lines.update(range(fence.start, fence.start + fence.text.count("\n")))

    def under(self, line: int) -> tuple[Heading, ...]:
        """The headings above a line, outermost first."""
        return tuple(heading for heading in self._under[min(line, len(self.lines))] if line < heading.end)

    def lead_in(self, line: int) -> str:
        """The last line of text before this one."""
        above = reversed(self.lines[max(line - 4, 0) : line])
        return next((text[-LONGEST_TITLE:] for text in above if text.strip()), "")

    def prose_of(self, item: Item) -> dict[int, str]:
        """Its first line and those outside blocks of code, by numbers that count from 1."""
        later = (line for line in range(item.start + 1, item.end) if line not in self._code_lines)
        return {line + 1: self.lines[line][: 4 * LONGEST_TITLE] for line in (item.start, *later)}

    def next_heading(self, line: int) -> int:
        """The line of the first heading from this one on, or the end of the text."""
        position = bisect_left(self.headings, line, key=lambda heading: heading.start)
        return self.headings[position].start if position < len(self.headings) else len(self.lines)


@cache
def _parser(idle_rules: tuple[str, ...]) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", *idle_rules])


def _lines(token: "Token") -> tuple[int, int]:
    start, end = token.map or (0, 0)
    return start, end


def _fence(token: "Token") -> Block:
    """It starts at its first line of code. An indented block has no line before that."""
    start = _lines(token)[0]
    language = token.info.strip().partition(" ")[0].lower()
    return Block(start + 1 if token.type == "fence" else start, token.content, language)


def _headings(tokens: list["Token"], line_count: int) -> list[Heading]:
    """Those outside lists and quotes. Each ends where the next of its level, or of a higher one, starts."""
    opened = [
        (int(token.tag[1]), title.content[:LONGEST_TITLE], _lines(token)[0])
        for token, title in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0
    ]
    ends = dict.fromkeys(range(1, _LEVELS + 1), line_count)
    headings = []
    for level, title, start in reversed(opened):
        headings.append(Heading(level, title, start, ends[level]))
        ends |= dict.fromkeys(range(level, _LEVELS + 1), start)
    return headings[::-1]


def _headings_by_line(headings: list[Heading], line_count: int) -> list[tuple[Heading, ...]]:
    """A heading's own line still has the headings that end there."""
    under: list[tuple[Heading, ...]] = [()] * (line_count + 1)
    for heading in headings:
        outer = (above for above in under[heading.start] if above.level < heading.level)
        under[heading.start + 1 : heading.end + 1] = [(*outer, heading)] * (heading.end - heading.start)
    return under


def _lists(tokens: list["Token"]) -> list[Listed]:
    lists = []
    for position, token in enumerate(tokens):
        kind, level = token.type, token.level
        if level == 0 and kind == "ordered_list_open":
            lists.append(Listed(int(token.attrs.get("start", 1)), []))
        elif level == 0 and kind == "bullet_list_open":
            lists.append(Listed(None, []))
        elif level == 1 and kind == "list_item_open":
            text = tokens[position + 2]  # After the token that opens its first paragraph.
            title = text.content if text.type == "inline" else ""
            lists[-1].items.append(Item(title, *_lines(token)))
    return lists
