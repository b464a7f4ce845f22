"""`skillgauge team worker`: makes the runs that others queue, with this machine's agent."""

import signal

import click

from skillgauge.lab.scratch import ENDING_SIGNALS
from skillgauge.wording import Lang
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import warn


@click.command()
@click.option("--jobs", type=click.IntRange(1, 64), help="Runs at a time. Default: `jobs` under [lab].")
@lang_option
def worker(jobs: int | None, lang: Lang | None) -> None:
    """Make the team's queued lab runs with this machine's agent.

    Whoever can write to the queue can run prompts on this machine, as you and with your keys.
    """
    from skillgauge.lab.queue.server import run_loop
    from skillgauge.lab.queue.worker import Taker

    app = App.load(lang)
    slots = jobs or app.settings.lab.jobs
    taker = Taker(app.settings, slots, lambda news: warn(news.render(app.lang)))
    for number in (signal.SIGINT, *ENDING_SIGNALS):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda *_: taker.leaving.set())
    warn(
        app.tr(
            "Taking runs of {agent}, {jobs} at a time. Whoever can write to the queue can run prompts on "
            "this machine.",
            agent=app.settings.lab.agent,
            jobs=slots,
        )
    )
    run_loop(taker.serve())
