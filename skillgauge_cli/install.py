"""`install` and `uninstall`."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from skillgauge.errors import SkillgaugeError
from skillgauge.wording import Lang
from skillgauge_cli.context import App, lang_option
from skillgauge_cli.output import say, warn
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.hermes import older_hook
from skillgauge_cli.setup.homes import installed_homes
from skillgauge_cli.setup.part import Check
from skillgauge_cli.setup.plan import cron_home, hermes_homes, home_parts, is_hermes_home
from skillgauge_cli.setup.service import Service
from store.database import Store

TARGET = re.compile(r"[A-Za-z][\w-]*(:[^,\n]+)?")

home_option = click.option(
    "--home",
    "chosen",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A Hermes home; may be repeated. Default: all of them.",
)


class Changes:
    """Tells each change as it is made. A part that fails holds up no other."""

    def __init__(self) -> None:
        self.failed = False

    def make(self, steps: Iterable[Iterator[str]]) -> bool:
        changed = False
        for step in steps:
            try:
                for sentence in step:
                    say(sentence)
                    changed = True
            except (SkillgaugeError, OSError) as error:
                warn(str(error))
                self.failed = True
        return changed


@click.command()
@home_option
@click.option(
    "--deliver",
    metavar="TARGET",
    help="Where news goes: telegram, feishu, discord:CHAT_ID, local… Default: Hermes's home channel.",
)
@click.option("--notify", type=click.Choice(["problems", "all"]), help="What is sent. Default: problems.")
@click.option("--no-service", is_flag=True, help="Don't run the daemon as a user service.")
@click.option("--test-message/--no-test-message", default=None, help="Default: ask, on a terminal.")
@lang_option
def install(
    chosen: tuple[Path, ...],
    deliver: str | None,
    notify: str | None,
    no_service: bool,
    test_message: bool | None,
    lang: Lang | None,
) -> None:
    """Score each use as it happens, and report news to chat.

    Adds a hook, a plugin and a cron job to Hermes, and runs the daemon as a user service. Run it again
    after an upgrade or to change an option; --deliver and --notify keep their values when left out.
    """
    app, changes = App.load(lang), Changes()
    if deliver is not None and not all(TARGET.fullmatch(target.strip()) for target in deliver.split(",")):
        raise SkillgaugeError(app.tr("--deliver takes a platform or platform:chat_id, such as telegram"))
    homes = _homes_to_set_up(app, chosen)
    earlier = cron_home(app, [*installed_homes(app), *homes])
    with Store(app.folder):  # The hook never creates the database.
        pass

    needs_restart = changes.make(part.install() for home in homes for part in home_parts(app, home))
    moves = earlier is not None and earlier not in homes and deliver is not None
    kept_notify = CronJob(app, earlier).chosen_notify() if earlier else None
    cron = CronJob(app, earlier if earlier and not moves else homes[0], deliver, notify or kept_notify)
    changed = changes.make([cron.install()])
    if earlier and moves and not changes.failed:
        changes.make([CronJob(app, earlier).remove()])
    if not no_service:
        changed |= changes.make([Service(app).install()])
    if changes.failed:
        raise SkillgaugeError(app.tr("The set-up is incomplete. Fix the above, then install again."))

    if not (changed or needs_restart):
        say(app.tr("Already set up; nothing changed."))
    say()
    if not no_service and not Service(app).installed():
        say(app.tr("No service manager is available, so scores wait for the cron job."))
        say(app.tr("For scores at once, run: skillgauge daemon"))
    delivery = cron.check_delivery()
    for check in (delivery, *(older_hook(app, home) for home in homes)):
        _point_out(check)
    if needs_restart:
        say(app.tr("Restart the gateway to load the hook and the plugin: hermes gateway restart"))
    _offer_test_message(app, cron, test_message, worth_asking=delivery.status != "warning")


@click.command()
@home_option
@lang_option
def uninstall(chosen: tuple[Path, ...], lang: Lang | None) -> None:
    """Undo install. Results are kept."""
    app, changes = App.load(lang), Changes()
    installed = installed_homes(app)
    homes = _resolved(chosen) or list(dict.fromkeys([*installed, *hermes_homes(app)]))
    others = [home for home in installed if home not in homes]
    changed = not others and changes.make([Service(app).remove()])
    for home in homes:
        listing, *parts = home_parts(app, home)
        changed |= changes.make(part.remove() for part in (CronJob(app, home), *parts))
        if not changes.failed:  # Otherwise the next uninstall must still find this home.
            changed |= changes.make([listing.remove()])
    if changes.failed:
        raise SkillgaugeError(app.tr("Some parts remain. Fix the above, then uninstall again."))
    if not changed:
        say(app.tr("Nothing was installed."))
        return
    say()
    say(app.tr("Results are kept in {path}. Restart the gateway to unload the hook.", path=app.folder))
    if others and not cron_home(app, others):
        say(app.tr("The other homes now have no cron job. Run: skillgauge install --home HOME"))


def _resolved(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.expanduser().resolve() for path in paths))


def _homes_to_set_up(app: App, chosen: tuple[Path, ...]) -> list[Path]:
    homes = _resolved(chosen) or hermes_homes(app)
    if not homes:
        raise SkillgaugeError(
            app.tr("Found no Hermes home. Run Hermes once, or name its folder with --home.")
        )
    for home in homes:
        if not is_hermes_home(home):
            raise SkillgaugeError(app.tr("{path} is not a Hermes home: it has no config.yaml", path=home))
    return homes


def _point_out(check: Check | None) -> None:
    if check:
        say(f"{check.detail} {check.fix or ''}".rstrip())


def _offer_test_message(app: App, cron: CronJob, wanted: bool | None, *, worth_asking: bool) -> None:
    if wanted is None and worth_asking:
        if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
            wanted = click.confirm(app.tr("Send a test message?"))
        else:
            say(app.tr("To get a test message, run: skillgauge install --test-message"))
    if wanted:
        cron.send_test_message()
        say(app.tr("A running gateway will send the test message within a minute."))
