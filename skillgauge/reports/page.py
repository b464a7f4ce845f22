"""Blocks as one HTML file that loads nothing and runs no script."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from skillgauge.reports.blocks import Alignment, Block, Bullets, Diff, Heading, Table, Text
from skillgauge.reports.diagram import describe, mermaid, svg
from skillgauge.wording import Lang

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}


def to_html(blocks: Sequence[Block], lang: Lang) -> str:
    title = next((block.text for block in blocks if isinstance(block, Heading)), "")
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    body = "\n".join(block_html(block, lang) for block in blocks)
    return (
        f'<!doctype html>\n<html lang="{lang}"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)} · "
        f"skillgauge</title><style>{style}</style></head>\n<body><main>\n{body}\n</main></body></html>\n"
    )


def block_html(block: Block, lang: Lang) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{escape(text)}</h{level}>"
        case Text(text):
            return f"<p>{escape(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"
        case Table(head, rows, right):
            cells = (
                "".join(
                    f"<{tag}{' class=number' if at in right else ''}>{escape(cell)}</{tag}>"
                    for at, cell in enumerate(row)
                )
                for tag, row in [("th", head), *(("td", row) for row in rows)]
                if any(row)
            )
            return f'<div class="wide"><table>{"".join(f"<tr>{row}</tr>" for row in cells)}</table></div>'
        case Diff(text):
            lines = (
                f'<span class="{_DIFF_LINES.get(line[:1], "")}">{escape(line)}</span>'
                for line in text.split("\n")
            )
            return f'<pre class="diff">{"".join(lines)}</pre>'
        case Alignment(rows):
            notable = [describe(row, lang) for row in rows if row.status != "✅"]
            source = f"<details><summary>Mermaid</summary><pre>{escape(mermaid(rows, lang))}</pre></details>"
            listed = block_html(Bullets(notable), lang) if notable else ""
            return f'<div class="wide">{svg(rows, lang)}</div>{listed}{source}'
