"""Blocks as Markdown."""

import re
from collections.abc import Iterable

from skillgauge.reports.blocks import Alignment, Block, Bullets, Diff, Heading, Table, Text
from skillgauge.reports.diagram import describe, mermaid
from skillgauge.wording import Lang

_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]")


def to_markdown(blocks: Iterable[Block], lang: Lang) -> str:
    return "\n\n".join(_block(block, lang) for block in blocks) + "\n"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _block(block: Block, lang: Lang) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_plain(text)}"
        case Text(text):
            return _plain(text)
        case Bullets(items):
            return "\n".join("- " + "  \n  ".join(map(_plain, item.split("\n"))) for item in items)
        case Table(head, rows, right):
            rule = ["--:" if at in right else "---" for at in range(len(head))]
            lines = [map(_plain, head), rule, *(map(_plain, row) for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Diff(text):
            return _fenced(text, "diff")
        case Alignment(rows):
            return (
                _block(Bullets([describe(row, lang) for row in rows]), lang)
                + "\n\n"
                + _fenced(mermaid(rows, lang), "mermaid")
            )
