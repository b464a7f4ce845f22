"""Prints or saves a report in the format that was asked for."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from skillgauge import files
from skillgauge.errors import SkillgaugeError
from skillgauge.redact import printable
from skillgauge.reports.blocks import Alignment, Block, Bullets, Diff, Heading, Table, Text
from skillgauge.reports.diagram import describe
from skillgauge.reports.markdown import to_markdown
from skillgauge.reports.page import to_html
from skillgauge_cli.context import App, F, report_options
from skillgauge_cli.output import json_text, print_json, print_table, say

_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".json": "json"}


def document_options(command: F) -> F:
    """Adds `form` and `output` to the report options."""
    forms = click.Choice(["terminal", "markdown", "html", "json"], case_sensitive=False)
    command = click.option(
        "--format", "form", type=forms, help="Default: by the ending of --output, or terminal."
    )(command)
    command = click.option(
        "--output", "-o", type=click.Path(path_type=Path, dir_okay=False), help="Write to this file."
    )(command)
    return report_options(command)


def chosen_form(form: str | None, output: Path | None, as_json: bool) -> str:
    chosen = "json" if as_json else form or (_SUFFIXES.get(output.suffix.lower()) if output else "terminal")
    if chosen is None or (output and chosen == "terminal"):
        raise SkillgaugeError(
            "{output}: end the name in .md, .html or .json, or give --format", output=output
        )
    return chosen


def deliver(
    app: App,
    form: str,
    output: Path | None,
    blocks: Callable[[], Sequence[Block]],
    fields: Callable[[], dict[str, Any]],
) -> None:
    if form == "terminal":
        print_blocks(app, blocks())
        return
    text = (
        json_text(**fields())
        if form == "json"
        else printable({"markdown": to_markdown, "html": to_html}[form](blocks(), app.lang))
    )
    if output:
        save_report(app, output, text)
    else:
        print(text)


def save_report(app: App, output: Path, text: str) -> None:
    if output.name.casefold() == "skill.md":
        raise SkillgaugeError(app.tr("{path} is a skill's name, not a report's; choose another", path=output))
    saved = files.save(output, text.encode(), report=True)
    click.echo(saved.message.render(app.lang), err=True)


def print_report(app: App, as_json: bool, fields: dict[str, Any], blocks: Iterable[Block]) -> None:
    if as_json:
        print_json(**fields)
    else:
        print_blocks(app, blocks)


def print_blocks(app: App, blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Heading(text, level):
                click.secho(f"\n{'#' * level} {printable(text)}", bold=True)
            case Text(text):
                say(text)
            case Bullets(items):
                say("\n".join("• " + item.replace("\n", "\n  ") for item in items))
            case Table(head, rows, right):
                print_table(head, rows, right=right)
            case Diff(text):
                for line in printable(text).split("\n"):
                    click.secho(f"  {line}", fg={"+": "green", "-": "red"}.get(line[:1]))
            case Alignment(rows):
                say("\n".join(f"  {describe(row, app.lang)}" for row in rows))
