"""`skillgauge team`."""

import click

from daemon import sync
from skillgauge.team.server import connect
from skillgauge.wording import Lang
from skillgauge_cli.context import App, lang_option, report_options
from skillgauge_cli.output import print_json, say, warn
from store.database import Store


@click.group()
def team() -> None:
    """Share results and lab runs with other machines, through PostgreSQL."""


@team.command()
@report_options
def push(as_json: bool, lang: Lang | None) -> None:
    """Send this machine's new results and skill versions."""
    app = App.load(lang)
    with connect(app.settings.team.server_url()) as server, Store(app.folder) as store:
        sent = sync.push(store, server, app.settings.team)
    if as_json:
        print_json(pushed=sent)
    else:
        say(
            app.tr(
                "Pushed {count} use(s) as {machine}.", count=sent, machine=app.settings.team.machine_name()
            )
        )


@team.command()
@report_options
def pull(as_json: bool, lang: Lang | None) -> None:
    """Merge everyone's results into this machine's."""
    app = App.load(lang)
    with connect(app.settings.team.server_url()) as server, Store(app.folder) as store:
        changed, unread = sync.pull(store, server, app.settings.team)
    if as_json:
        print_json(pulled=changed, unreadable=unread)
    else:
        say(app.tr("Pulled {count} new or changed use(s).", count=changed))
    if unread:
        warn(app.tr("{count} use(s) could not be read; a newer skillgauge may have sent them.", count=unread))


@team.command()
@click.option("--jobs", type=click.IntRange(1, 64), help="Runs at a time. Default: `jobs` under [lab].")
@lang_option
def worker(jobs: int | None, lang: Lang | None) -> None:
    """Make the team's queued lab runs with this machine's agent.

    Whoever can write to the queue can run prompts on this machine, as you and with your keys.
    """
    from daemon.team_worker import work

    app = App.load(lang)
    work(app.settings, jobs or app.settings.lab.jobs, lambda news: warn(news.render(app.lang)))
