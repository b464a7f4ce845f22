"""`skillgauge rebuild`."""

import click

from daemon.recovery import rebuild_database
from skillgauge.wording import Lang
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import MOST_WARNINGS, progress, say, warn
from store.database import FILE_NAME


@click.command()
@lang_option
def rebuild(lang: Lang | None) -> None:
    """Replace a damaged database, keeping what can be read.

    The old file stays beside the new one, under a dated name. Exits with 1 if something was lost.
    """
    app = App.load(lang)
    if not (app.folder / FILE_NAME).exists():
        say(app.tr("There is no database to rebuild. Run: skillgauge scan"))
        return
    rebuilt = rebuild_database(
        app.folder, app.settings, lambda news: say(news.render(app.lang)), progress(app.tr("Scoring"))
    )
    saved, done, losses = rebuilt.saved, rebuilt.read_again, rebuilt.losses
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
    for line in [*losses, *[*done.faults, *done.cautions][:MOST_WARNINGS]]:
        warn(line)
    if done.faults or losses:
        raise click.exceptions.Exit(2 if done.faults else 1)
