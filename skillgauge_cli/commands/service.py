"""`skillgauge daemon` and `skillgauge status`."""

import time
from contextlib import ExitStack
from pathlib import Path

import click
from msgspec import structs

from daemon import control
from skillgauge import labels
from skillgauge.sources import find_homes
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, say
from store import registry
from store.database import Store

_LONGEST_LOG = 5 * 2**20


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

    with ExitStack() as stack:
        stream = None
        if log_file:
            log_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            log_file.touch(mode=0o600)
            mode = "w" if log_file.stat().st_size > _LONGEST_LOG else "a"
            stream = stack.enter_context(click.open_file(log_file, mode, encoding="utf-8"))
        serve(app.folder, app.settings, watch=not no_watch, stream=stream)


@click.command()
@report_options
def status(as_json: bool, lang: Lang | None) -> None:
    """Show the queue, its lag, and parked sessions."""
    app = App.load(lang)
    homes = find_homes(app.settings)
    with Store(app.folder) as store:
        queue = registry.queue_health(store, time.time())
        problems = [
            p.said(app.lang) for home in homes for p in registry.source_problems(store, str(home.path))
        ]
    running = control.is_running(app.folder)
    if as_json:
        listed = [{"agent": home.agent, "path": home.path} for home in homes]
        print_json(
            folder=app.folder, daemon=running, homes=listed, problems=problems, **structs.asdict(queue)
        )
        return
    tr = app.tr
    say(tr("Data: {folder}", folder=app.folder))
    say(tr("Daemon: running") if running else tr("Daemon: not running"))
    for home in homes:
        say(tr("Home: {path} ({agent})", path=home.path, agent=home.agent))
    say(
        tr(
            "Sessions: {sessions} known, {waiting} waiting, {watching} running or settling",
            sessions=queue.sessions,
            waiting=queue.waiting,
            watching=queue.watching,
        )
    )
    say(
        tr(
            "Lag: {lag}",
            lag=tr("none") if queue.lag_seconds is None else labels.duration(queue.lag_seconds * 1000),
        )
    )
    for name, at in {"sweep": queue.last_sweep, "tick": queue.last_tick, **queue.last_heard}.items():
        say(tr("Last {inlet}: {time}", inlet=name, time=labels.local_time(at) if at else tr("never")))
    say(tr("Parked: {count}", count=len(queue.parked)))
    for session in queue.parked[:20]:
        say(f"  {session.session_id}: {session.error}")
    for problem in problems:
        say(f"! {problem}")
