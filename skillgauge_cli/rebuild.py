"""`skillgauge rebuild`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from daemon import control
from daemon.once import catch_up
from skillgauge.sources import find_homes
from skillgauge.wording import Lang
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import progress, say, warn
from store import outbox
from store.database import FILE_NAME, Store, hold_lock
from store.salvage import replace_database

_MOST_WARNINGS = 10


@click.command()
@lang_option
def rebuild(lang: Lang | None) -> None:
    """Replace a damaged database, keeping what can be read.

    The old file stays beside the new one, under a dated name.
    """
    app = App.load(lang)
    folder = app.folder
    if not (folder / FILE_NAME).exists():
        say(app.tr("There is no database to rebuild. Run: skillgauge scan"))
        return
    with control.sole_instance(folder), hold_lock(folder, "announce"):
        with (
            hold_lock(folder, "worker"),
            TemporaryDirectory(prefix="rebuild-", dir=folder) as scratch,
            Store(Path(scratch)) as fresh,
        ):
            saved = replace_database(fresh, folder)
        say(app.tr("The old database is kept as {path}", path=saved.kept_as))
        with Store(folder) as store, progress(app.tr("Scoring")) as advance:
            try:
                done = catch_up(store, app.settings, find_homes(app.settings), thorough=True, advance=advance)
            finally:
                outbox.drop_told(store, saved.last_news, saved.told_until)
    say(
        app.tr(
            "Carried over {kept} result(s), and read {sessions} session(s) again.",
            kept=saved.uses,
            sessions=done.counts["sessions"],
        )
    )
    for line in [*done.faults, *done.cautions][:_MOST_WARNINGS]:
        warn(line)
    if done.faults:
        raise click.exceptions.Exit(2)
