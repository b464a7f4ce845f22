"""`skillgauge rebuild`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from daemon import control
from daemon.once import catch_up
from daemon.rebuilding import restore_news
from skillgauge.sources import find_homes
from skillgauge.wording import Lang, note
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import progress, say, warn
from store.database import FILE_NAME, Store, hold_lock
from store.salvage import Salvage, lost_results, replace_database

_MOST_WARNINGS = 10
_OTHER_RECORDS = note("skills' earlier texts and the record of their edits")
# What reading the history again does not bring back.
_IRREPLACEABLE = {
    "meta": note("the record of what was read, pruned and synced"),
    "evidence": note("the evidence of uses whose transcripts are gone"),
    "spend": note("the spend of sessions whose transcripts are gone"),
    "versions": _OTHER_RECORDS,
    "edits": _OTHER_RECORDS,
    "inbox": note("the plugin's token counts"),
    "reported_turns": note("the plugin's token counts"),
    "evaluations": note("manual evaluations"),
    "checkups": note("past checkups"),
    "alerts": note("alerts of dangerous edits"),
    "muted": note("the list of muted skills"),
}


@click.command()
@lang_option
def rebuild(lang: Lang | None) -> None:
    """Replace a damaged database, keeping what can be read.

    The old file stays beside the new one, under a dated name. Exits with 1 if something was lost.
    """
    app = App.load(lang)
    folder = app.folder
    if not (folder / FILE_NAME).exists():
        say(app.tr("There is no database to rebuild. Run: skillgauge scan"))
        return
    with control.sole_instance(folder), hold_lock(folder, "announce"):
        for left_over in folder.glob("rebuild-*/"):  # Of one that was killed, with a copy of the database.
            shutil.rmtree(left_over, ignore_errors=True)
        with (
            hold_lock(folder, "worker"),
            TemporaryDirectory(prefix="rebuild-", dir=folder) as scratch,
        ):
            saved = replace_database(folder, Path(scratch))
        say(app.tr("The old database is kept as {path}", path=saved.kept_as))
        with Store(folder) as store, progress(app.tr("Scoring")) as advance:
            try:
                done = catch_up(store, app.settings, find_homes(app.settings), thorough=True, advance=advance)
            finally:
                restore_news(store, saved)
            losses = _losses(app, saved, lost_results(store, saved))
    say(
        app.tr(
            "Carried over {kept} result(s), and read {sessions} session(s) again.",
            kept=saved.uses,
            sessions=done.counts["sessions"],
        )
    )
    if "uses" in saved.damaged:
        warn(
            app.tr("Some results were unreadable. Those that were scored again have lost any mark of yours.")
        )
    for line in [*losses, *[*done.faults, *done.cautions][:_MOST_WARNINGS]]:
        warn(line)
    if done.faults or losses:
        raise click.exceptions.Exit(2 if done.faults else 1)


def _losses(app: App, saved: Salvage, results: int | None) -> list[str]:
    lines = []
    if saved.header_lost:
        lines.append(
            app.tr("The database's header was lost. What could be found without it was carried over.")
        )
    if results is None:
        lines.append(
            app.tr("Lost: an unknown number of results, whose transcripts are gone or that were imported.")
        )
    elif results:
        lines.append(app.tr("Lost: {count} result(s) whose transcripts are gone.", count=results))
    kinds = (
        kind.render(app.settings.lang) for table, kind in _IRREPLACEABLE.items() if table in saved.damaged
    )
    lines += [app.tr("Lost, wholly or in part: {what}", what=kind) for kind in dict.fromkeys(kinds)]
    if "forgotten" in saved.damaged:
        lines.append(
            app.tr(
                "Lost: the list of forgotten conversations. If you had any, "
                "run `skillgauge forget` on them again."
            )
        )
    return lines
