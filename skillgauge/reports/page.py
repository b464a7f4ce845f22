"""Blocks as one HTML file that loads nothing and runs no script."""

from collections.abc import Sequence
from pathlib import Path

from skillgauge.reports.blocks import Block, Heading
from skillgauge.wording import Lang


def to_html(blocks: Sequence[Block], lang: Lang) -> str:
    """A heading with an anchor opens a part that is folded until a link or a click unfolds it."""
    from skillgauge.reports.templates import fill  # Most reports are not HTML, and need not wait for Jinja.

    parts: list[list[Block]] = []
    for block in blocks:
        if not parts or (isinstance(block, Heading) and block.anchor):
            parts.append([])
        parts[-1].append(block)
    values = {
        "title": next((block.text for block in blocks if isinstance(block, Heading)), ""),
        "style": Path(__file__).with_name("page.css").read_text(encoding="utf-8"),
        "parts": parts or [[]],
    }
    return fill("page.html", lang, values)
