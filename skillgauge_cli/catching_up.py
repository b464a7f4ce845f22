"""Brings the scores up to date, for a command that is about to read them."""

from daemon.once import catch_up
from skillgauge.sources import find_homes
from skillgauge_cli.context import App
from skillgauge_cli.output import MOST_WARNINGS, progress, warn
from store.database import Store


def score_first(app: App, store: Store) -> None:
    with progress(app.tr("Scoring")) as advance:
        done = catch_up(store, app.settings, find_homes(app.settings), advance=advance)
        for fault in done.faults[:MOST_WARNINGS]:
            warn(fault)
