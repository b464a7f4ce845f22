"""`install` and `uninstall`."""

import re
import sys
from contextlib import suppress
from pathlib import Path

import click

from skillgauge.errors import SkillgaugeError
from skillgauge.wording import Lang
from skillgauge_cli.context import App, error_text, lang_option
from skillgauge_cli.output import has_terminal, say, warn
from skillgauge_cli.setup.changes import Changes
from skillgauge_cli.setup.choosing import homes_to_clear, homes_to_set_up
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.installing import set_up_hermes, set_up_without_cron
from skillgauge_cli.setup.plan import NAMES
from skillgauge_cli.setup.uninstalling import clear

TARGET = re.compile(r"[A-Za-z][\w-]*(:[^,\n]+)?")

AGENT = click.Choice(list(NAMES), case_sensitive=False)

home_option = click.option(
    "--home",
    "chosen",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A home of the agent; may be repeated. Default: all of them.",
)


@click.command()
@click.option("--agent", type=AGENT, default="hermes", help="Default: hermes.")
@home_option
@click.option(
    "--deliver",
    metavar="TARGET",
    help="Where news goes: telegram, feishu, discord:CHAT_ID, local… Default: Hermes's home channel.",
)
@click.option(
    "--notify",
    type=click.Choice(["problems", "all"]),
    help="problems, the default: findings and alerts. all: also a notice of each use.",
)
@click.option("--no-service", is_flag=True, help="Don't run the daemon as a user service.")
@click.option("--test-message/--no-test-message", default=None, help="Default: ask, on a terminal.")
@lang_option
def install(
    agent: str,
    chosen: tuple[Path, ...],
    deliver: str | None,
    notify: str | None,
    no_service: bool,
    test_message: bool | None,
    lang: Lang | None,
) -> None:
    """Score each use as it happens, and report news to chat.

    Adds a hook, a plugin and a cron job to Hermes, or a turn-end hook to Claude Code or Codex, and runs the
    daemon as a user service. Run it again after an upgrade or to change an option; --deliver, --notify
    and --lang keep their values when left out.
    """
    app = App.load(lang)
    if agent != "hermes":
        if deliver is not None or notify or test_message:
            raise SkillgaugeError(
                app.tr(
                    "--deliver, --notify and --test-message are for Hermes. Set [notify] urls in {path}",
                    path=app.folder / "config.toml",
                )
            )
        set_up_without_cron(
            app, _changes(), homes_to_set_up(app, agent, chosen), agent, no_service=no_service
        )
        return
    if deliver is not None and not all(TARGET.fullmatch(target.strip()) for target in deliver.split(",")):
        raise SkillgaugeError(app.tr("--deliver takes a platform or platform:chat_id, such as telegram"))
    homes = homes_to_set_up(app, agent, chosen)
    cron, delivery = set_up_hermes(app, _changes(), homes, deliver, notify, no_service=no_service)
    _offer_test_message(app, cron, test_message, worth_asking=delivery.status != "warning")


@click.command()
@click.option("--agent", type=AGENT, help="Default: every agent.")
@home_option
@lang_option
def uninstall(agent: str | None, chosen: tuple[Path, ...], lang: Lang | None) -> None:
    """Undo install. Results are kept."""
    app = App.load(lang)
    clear(app, _changes(), homes_to_clear(app, agent, chosen))


def _changes() -> Changes:
    return Changes(_tell, lambda error: warn(error_text(error)))


def _tell(sentence: str) -> None:
    """A reader that has gone, as with `| head`, must not leave a part half made."""
    with suppress(BrokenPipeError):
        say(sentence)


def _offer_test_message(app: App, cron: CronJob, wanted: bool | None, *, worth_asking: bool) -> None:
    if wanted is None and worth_asking:
        if has_terminal() and sys.stdout.isatty():
            wanted = click.confirm(app.tr("Send a test message?"))
        else:
            say(app.tr("To get a test message, run: skillgauge install --test-message"))
    if wanted:
        cron.send_test_message()
        say(app.tr("A running gateway will send the test message within a minute."))
