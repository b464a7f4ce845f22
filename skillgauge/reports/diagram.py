"""Expected against actual: in Mermaid, and as SVG for pages that load no script."""

import re
from collections.abc import Sequence
from html import escape
from unicodedata import east_asian_width

from skillgauge.results import Row
from skillgauge.wording import Lang, tr

KINDS = {"✅": "done", "⚠️": "deviated", "⭕": "skipped", "❌": "extra", "❔": "unseen"}
_COLOURS = {
    "done": "#2f9e5f",
    "deviated": "#d9930d",
    "skipped": "#d1495b",
    "extra": "#d1495b",
    "unseen": "#8a94a3",
}
_BOX, _GAP, _HEIGHT, _PITCH, _TOP, _COLUMNS = 320, 70, 30, 40, 28, 40


def _sides(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The steps in the skill's order, and the calls in the order in which they ran."""
    calls = sorted((row for row in rows if row.call), key=lambda row: row.order or 0)
    return [row for row in rows if row.number is not None], calls


def _cut(text: str, columns: int) -> str:
    width = 0
    for position, character in enumerate(text):
        width += 1 + (east_asian_width(character) in "WF")
        if width > columns:
            return text[: position - 1] + "…"
    return text


def _label(text: str) -> str:
    """Every ASCII sign becomes an entity code, so that nothing in a label is Mermaid, Markdown or HTML."""
    return re.sub(r"[^A-Za-z0-9 \u00a1-\U0010ffff]", lambda sign: f"#{ord(sign[0])};", _cut(text, 60))


def mermaid(rows: Sequence[Row], lang: Lang = "en") -> str:
    steps, calls = _sides(rows)
    lines = ["flowchart TB"]
    for side, title, nodes in (("s", tr(lang, "Expected"), steps), ("c", tr(lang, "Actual"), calls)):
        if nodes:
            lines.append(f'  subgraph {side}["{_label(title)}"]')
            for at, row in enumerate(nodes):
                lines.append(f'    {side}{at}["{_label(_caption(row, side))}"]:::{KINDS[row.status]}')
            if len(nodes) > 1:
                lines.append("    " + " --> ".join(f"{side}{at}" for at in range(len(nodes))))
            lines.append("  end")
    lines += [f"  s{at} -.- c{calls.index(row)}" for at, row in enumerate(steps) if row.call]
    lines += [f"  classDef {kind} stroke:{colour},stroke-width:2px" for kind, colour in _COLOURS.items()]
    return "\n".join(lines)


def _caption(row: Row, side: str) -> str:
    if side == "s":
        return f"{row.status} {row.number}. {row.step}"
    return f"{row.status} {row.call}" if row.number is None else row.call or ""


def svg(rows: Sequence[Row], lang: Lang = "en") -> str:
    steps, calls = _sides(rows)
    right, parts = _BOX + _GAP, []
    for at, row in enumerate(steps):
        if row.call:
            start, end = (_TOP + place * _PITCH + _HEIGHT / 2 for place in (at, calls.index(row)))
            path = f"M{_BOX},{start} C{_BOX + _GAP / 2},{start} {_BOX + _GAP / 2},{end} {right},{end}"
            parts.append(
                f'<path d="{path}" fill="none" stroke="{_COLOURS[KINDS[row.status]]}" stroke-width="1.5"/>'
            )
    for side, x, title, nodes in (
        ("s", 0, tr(lang, "Expected"), steps),
        ("c", right, tr(lang, "Actual"), calls),
    ):
        parts.append(f'<text x="{x + 2}" y="16" font-weight="600">{escape(title)}</text>')
        for at, row in enumerate(nodes):
            y, colour, caption = _TOP + at * _PITCH, _COLOURS[KINDS[row.status]], _caption(row, side)
            parts.append(
                f"<g><title>{escape(caption)}</title>"
                f'<rect x="{x}" y="{y}" width="{_BOX}" height="{_HEIGHT}" rx="6" '
                f'fill="{colour}" fill-opacity=".12" stroke="{colour}"/>'
                f'<text x="{x + 10}" y="{y + 20}">{escape(_cut(caption, _COLUMNS))}</text></g>'
            )
    width, height = right + _BOX + 2, _TOP + _PITCH * max(len(steps), len(calls))
    size = f'viewBox="-1 0 {width} {height}" width="{width}"'
    return f'<svg role="img" {size} font-size="13" fill="currentColor">{"".join(parts)}</svg>'


def describe(row: Row, lang: Lang) -> str:
    """A row of an alignment as one line of text."""
    number = f"{row.number}. " if row.number else ""
    call = f" ({row.call})" if row.call and row.call != row.step else ""
    return f"{row.status} {number}{row.step}: {row.detail.render(lang)}{call}"
