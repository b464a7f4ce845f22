"""Finds the things in a skill that are numbered one after another, in each of the ways that authors use."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from skillgauge.skills.outline import LONGEST_TITLE, Heading, Item, Outline
from skillgauge.skills.vocabulary import STEP

Patterns = tuple[re.Pattern[str], ...]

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


class Run(Struct):
    """Things numbered one after another. `named` ones call themselves steps or phases."""

    form: Literal["headings", "lines", "list"]
    named: bool
    items: list[Item]
    under: tuple[Heading, ...]
    lead_in: str = ""


def numbered_runs(outline: Outline) -> list[Run]:
    """In the order of the text."""
    runs = [*_heading_runs(outline), *_line_runs(outline), *_list_runs(outline), *_table_runs(outline)]
    return sorted(runs, key=lambda run: run.items[0].start)


def bullet_runs(outline: Outline) -> Iterator[Run]:
    return (_list_run(outline, items) for first, items in outline.lists if first is None)


def comment_runs(outline: Outline) -> Iterator[Run]:
    """Numbered comments in a block of code."""
    for fence in outline.fences:
        lines = fence.text.split("\n")
        comments = [
            Item(line[2:LONGEST_TITLE], number, 0)
            for number, line in enumerate(lines, start=fence.start)
            if line.startswith("# ")
        ]
        for group in _consecutive(comments, _EXPLICIT + _NUMBERED):
            items = _each_up_to_the_next(group, fence.start + len(lines))
            yield Run("list", False, items, outline.under(fence.start))


def _heading_runs(outline: Outline) -> Iterator[Run]:
    by_level: dict[int, list[Item]] = {}
    for level, title, start, end in outline.headings:
        by_level.setdefault(level, []).append(Item(title, start, end))
    for patterns in (_EXPLICIT, _NUMBERED):
        for items in by_level.values():
            for group in _consecutive(items, patterns, mentions=False):
                yield Run("headings", patterns is _EXPLICIT, group, outline.under(group[0].start))


def _line_runs(outline: Outline) -> Iterator[Run]:
    """`**Step 1: …**` paragraphs, and `1、` lists, which Markdown does not know."""
    lines = list(_lines_of_paragraphs(outline))
    for patterns in (_EXPLICIT, _TYPED):
        named = patterns is _EXPLICIT
        for group in _consecutive(lines, patterns):
            if named and all(_MENTION.match(item.title) for item in group):
                continue
            start = group[0].start
            items = _each_up_to_the_next(group, outline.next_heading(group[-1].start + 1))
            yield Run("lines", named, items, outline.under(start), outline.lead_in(start))


def _lines_of_paragraphs(outline: Outline) -> Iterator[Item]:
    """All text but that of headings and tables."""
    headings = {heading.start for heading in outline.headings}
    for block in outline.prose:
        if block.start in headings or outline.lines[block.start].lstrip().startswith("|"):
            continue
        for number, line in enumerate(block.text.split("\n"), start=block.start):
            yield Item(line, number, 0)


def _table_runs(outline: Outline) -> Iterator[Run]:
    """Numbered rows, most of which hold code."""
    starts = {block.start for block in outline.prose if outline.lines[block.start].startswith("|")}
    rows = [Item(outline.lines[start][:LONGEST_TITLE], start, start + 1) for start in sorted(starts)]
    for group in _consecutive(rows, _ROW):
        if 2 * sum("`" in item.title for item in group) > len(group):
            items = [item._replace(title=item.title.partition("|")[0].strip()) for item in group]
            yield Run("list", False, items, outline.under(items[0].start))


def _list_runs(outline: Outline) -> list[Run]:
    runs: list[Run] = []
    for first, items in outline.lists:
        if first is None:
            continue
        if runs and first == len(runs[-1].items) + 1:  # An unindented code block broke the list in two.
            joined = runs[-1].items
            joined[-1] = joined[-1]._replace(end=items[0].start)
            joined += items
            joined[-1] = joined[-1]._replace(end=outline.next_heading(items[-1].end))
        else:
            runs.append(_list_run(outline, items))
    return runs


def _list_run(outline: Outline, items: list[Item]) -> Run:
    start = items[0].start
    return Run("list", False, list(items), outline.under(start), outline.lead_in(start))


def _each_up_to_the_next(items: list[Item], last_end: int) -> list[Item]:
    ends = [*(item.start for item in items[1:]), last_end]
    return [item._replace(end=end) for item, end in zip(items, ends, strict=True)]


def _consecutive(items: list[Item], patterns: Patterns, *, mentions: bool = True) -> Iterator[list[Item]]:
    """Groups that count up from 0 or 1.

    With `mentions`, a number that goes back refers to an earlier step. Otherwise it is a slip.
    """
    group: list[Item] = []
    last = 0.0
    for number, item in _numbered(items, patterns):
        if mentions and 1 < number <= last:
            continue
        starts_over = number <= min(last, 1)
        if group and starts_over:
            yield group
            group = []
        if group or number <= 1:
            group.append(item)
            last = number
    if group:
        yield group


def _numbered(items: list[Item], patterns: Patterns) -> Iterator[tuple[float, Item]]:
    """Those that open with a number, which is taken off their title."""
    for item in items:
        for pattern in patterns:
            if found := pattern.match(item.title):
                half = 0.5 if found.groupdict().get("half") else 0
                yield _value(found["number"]) + half, item._replace(title=item.title[found.end() :])
                break


def _value(number: str) -> int:
    """Of digits, a circled digit, or a Chinese numeral."""
    if number.isdigit():
        return int(unicodedata.normalize("NFKC", number))
    tens, ten, ones = number.partition("十")
    if not ten:
        return _digit(number[0])
    return 10 * _digit(tens or "一") + (_digit(ones) if ones else 0)


def _digit(numeral: str) -> int:
    return _NUMERALS.find(numeral) + 1
