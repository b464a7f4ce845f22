"""`skillgauge daemon` and `skillgauge status`."""

from contextlib import nullcontext
from pathlib import Path

import click

from daemon import control
from daemon.log_file import open_log
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, say
from skillgauge_cli.setup.status import Status


@click.command()
@click.argument("action", required=False, type=click.Choice(["stop"]))
@click.option("--no-watch", is_flag=True, help="Go by the hook and the sweep alone.")
@click.option("--log-file", type=click.Path(path_type=Path, dir_okay=False), help="Log here, not to stderr.")
def daemon(action: str | None, no_watch: bool, log_file: Path | None) -> None:
    """Score each turn as it ends, until stopped."""
    app = App.load()
    if action == "stop":
        say(
            app.tr("The daemon has stopped.") if control.stop(app.folder) else app.tr("No daemon is running.")
        )
        return
    from daemon.service import serve

    with open_log(log_file) if log_file else nullcontext() as stream:
        serve(app.folder, app.settings, watch=not no_watch, stream=stream)


@click.command()
@report_options
def status(as_json: bool, lang: Lang | None) -> None:
    """Show the queue, its lag, and parked sessions."""
    now = Status.of(App.load(lang))
    if as_json:
        print_json(**now.fields())
    else:
        for line in now.lines():
            say(line)
