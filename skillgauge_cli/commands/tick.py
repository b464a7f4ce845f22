"""`skillgauge tick`. Its stdout goes to chat word for word."""

import sys
from pathlib import Path

import click

from daemon.announce import Wanted, announce, breakdown_is_news, clear_breakdown, note_breakdown
from daemon.once import catch_up
from skillgauge.errors import SkillgaugeError
from skillgauge.redact import excerpt
from skillgauge.reports.news import inert
from skillgauge.settings import data_folder
from skillgauge.sources import find_homes
from skillgauge.wording import Lang
from skillgauge_cli.context import App, error_text, lang_option
from skillgauge_cli.output import MOST_WARNINGS, warn
from store.database import Store, scratch_store

_ONCE_SESSIONS = 5


@click.command()
@click.option(
    "--mode",
    type=click.Choice(["incremental", "once"]),
    default="incremental",
    help=f"incremental: what is new. "
    f"once: the latest sessions ({_ONCE_SESSIONS}, or --recent), even if told before.",
)
@click.option(
    "--recent", type=click.IntRange(1), metavar="N", help="Only news of the latest N sessions with a use."
)
@click.option("--skill", help="Only news of this skill.")
@click.option("--quiet", is_flag=True, help="Findings, alerts and faults only: no notices of single uses.")
@click.option("--dry-run", is_flag=True, help="Print what would be said, and change nothing.")
@lang_option
def tick(
    mode: str, recent: int | None, skill: str | None, quiet: bool, dry_run: bool, lang: Lang | None
) -> None:
    """Sweep, score, and print the news or nothing. Made for cron."""
    folder, preview = data_folder(), dry_run or sys.stdout.isatty()
    if mode == "once":
        wanted = Wanted(quiet, again=True, skill=skill, recent=recent or _ONCE_SESSIONS)
    else:
        wanted = Wanted(quiet, skill=skill, recent=recent)
    try:
        app = App.load(lang)
        with scratch_store(folder) if dry_run else Store(folder) as store:
            done = catch_up(store, app.settings, find_homes(app.settings), thorough=wanted.again)
            announce(store, _send, done.faults, app.settings, wanted, preview=preview)
    except BrokenPipeError:
        raise
    except Exception as error:  # Whatever broke, it must not look like a quiet day.
        _report_breakdown(folder, error, preview=preview)
        return
    for line in [*done.faults, *done.cautions][:MOST_WARNINGS]:
        warn(line)
    if not preview:
        clear_breakdown(folder)
    elif not dry_run:
        warn(app.tr("On a terminal this is a preview: any news still waits for the scheduled tick."))


def _report_breakdown(folder: Path, error: Exception, *, preview: bool) -> None:
    """Always on stderr. Once a day it also goes to chat, and the command then exits with 1."""
    said = error_text(error) if isinstance(error, SkillgaugeError | OSError) else repr(error)
    message = excerpt(said, 400)
    warn(message)
    if preview or breakdown_is_news(folder, message):
        _send(f"skillgauge: {inert(message)} → skillgauge doctor")
        if not preview:
            note_breakdown(folder, message)
        raise click.exceptions.Exit(1) from None


def _send(message: str) -> None:
    print(message, flush=True)
