"""`install` and `uninstall`."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from skillgauge.errors import SkillgaugeError
from skillgauge.wording import Lang
from skillgauge_cli.context import App, error_text, lang_option
from skillgauge_cli.output import say, warn
from skillgauge_cli.setup.chat_skill import ChatSkill
from skillgauge_cli.setup.checkup_job import CheckupJob
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.hermes import in_container, older_hook
from skillgauge_cli.setup.homes import installed_for, installed_homes
from skillgauge_cli.setup.part import Check
from skillgauge_cli.setup.plan import NAMES, agent_homes, cron_home, home_parts, is_hermes_home
from skillgauge_cli.setup.push import check_push
from skillgauge_cli.setup.service import Service
from skillgauge_cli.setup.turn_hook import TurnHook
from store.database import Store

TARGET = re.compile(r"[A-Za-z][\w-]*(:[^,\n]+)?")

AGENT = click.Choice(list(NAMES), case_sensitive=False)

home_option = click.option(
    "--home",
    "chosen",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A home of the agent; may be repeated. Default: all of them.",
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
                warn(error_text(error))
                self.failed = True
        return changed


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
    daemon as a user service. Run it again after an upgrade or to change an option; --deliver and --notify
    keep their values when left out.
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
        _install_without_cron(app, agent, _homes_to_set_up(app, agent, chosen), no_service=no_service)
        return
    if deliver is not None and not all(TARGET.fullmatch(target.strip()) for target in deliver.split(",")):
        raise SkillgaugeError(app.tr("--deliver takes a platform or platform:chat_id, such as telegram"))
    homes = _homes_to_set_up(app, agent, chosen)
    cron, needs_restart = _install_with_cron(app, homes, deliver, notify, no_service=no_service)
    say()
    if not no_service and not Service(app).installed():
        say(app.tr("No service manager is available, so scores wait for the cron job."))
        say(app.tr("For scores at once, run: skillgauge daemon"))
    delivery = cron.check_delivery()
    _point_out(delivery)
    for home in homes:
        _point_out(older_hook(app, home))
        _point_out(ChatSkill(app, home).obstacle())
    if needs_restart:
        say(app.tr("Restart the gateway to load the hook and the plugin: hermes gateway restart"))
    _offer_test_message(app, cron, test_message, worth_asking=delivery.status != "warning")


def _install_with_cron(
    app: App, homes: list[Path], deliver: str | None, notify: str | None, *, no_service: bool
) -> tuple[CronJob, bool]:
    """Sets Hermes up. Returns the job that reports news, and whether the gateway needs a restart."""
    changes = Changes()
    earlier = cron_home(app, [*installed_for(app, "hermes"), *homes])
    with Store(app.folder):  # The hook never creates the database.
        pass

    needs_restart = changes.make(part.install() for home in homes for part in home_parts(app, home))
    moves = earlier is not None and earlier not in homes and deliver is not None
    kept_notify = CronJob(app, earlier).chosen_notify() if earlier else None
    cron = CronJob(app, earlier if earlier and not moves else homes[0], deliver, notify or kept_notify)
    changed = changes.make([cron.install()])
    if earlier and moves and not changes.failed:
        changes.make([CronJob(app, earlier).remove()])
    if earlier and not changes.failed and CheckupJob(app, earlier).job():  # It follows the job above.
        target = (cron.job() or {}).get("deliver")
        changed |= changes.make([CheckupJob(app, cron.home, target).install()])
        if moves:
            changes.make([CheckupJob(app, earlier).remove()])
    if not no_service:
        changed |= changes.make([Service(app).install()])
    if changes.failed:
        raise SkillgaugeError(app.tr("The set-up is incomplete. Fix the above, then install again."))
    if not (changed or needs_restart):
        say(app.tr("Already set up; nothing changed."))
    return cron, needs_restart


def _install_without_cron(app: App, agent: str, homes: list[Path], *, no_service: bool) -> None:
    changes = Changes()
    with Store(app.folder):  # The hook never creates the database.
        pass
    changed = changes.make(part.install() for home in homes for part in home_parts(app, home, agent))
    started = not no_service and changes.make([Service(app).install()])
    if changes.failed:
        raise SkillgaugeError(app.tr("The set-up is incomplete. Fix the above, then install again."))
    if not (changed or started):
        say(app.tr("Already set up; nothing changed."))
    say()
    for home in homes:
        _point_out(TurnHook(app, home, agent).obstacle())
        _point_out(ChatSkill(app, home, agent).obstacle())
    has_cron = cron_home(app, installed_for(app, "hermes"))
    if has_cron:
        say(app.tr("News reaches you through Hermes's cron job."))
    else:
        _point_out(check_push(app))
    if not Service(app).installed():
        _point_out(next(Service(app, "hermes" if has_cron else agent).check()))
    if changed:
        say(app.tr("Restart {agent} to load the hook.", agent=NAMES[agent]))


@click.command()
@click.option("--agent", type=AGENT, help="Default: every agent.")
@home_option
@lang_option
def uninstall(agent: str | None, chosen: tuple[Path, ...], lang: Lang | None) -> None:
    """Undo install. Results are kept."""
    app, changes = App.load(lang), Changes()
    installed = {home: entry.agent for home, entry in installed_homes(app).items()}
    known = {
        home: name
        for name in NAMES
        for home in agent_homes(app, name)
        if name == "hermes" or TurnHook(app, home, name).script.exists()
    } | installed
    _refuse_containers(app, _resolved(chosen))
    known = {home: name for home, name in known.items() if not in_container(app, home)}
    homes = {home: known.get(home, agent or "hermes") for home in _resolved(chosen)} or known
    homes = {home: name for home, name in homes.items() if agent in (None, name)}
    others = [home for home in installed if home not in homes]
    changed = not others and changes.make([Service(app).remove()])
    for home, name in homes.items():
        listing, *parts = home_parts(app, home, name)
        if name == "hermes":
            parts[:0] = [CronJob(app, home), CheckupJob(app, home)]
        changed |= changes.make(part.remove() for part in parts)
        if not changes.failed:  # Otherwise the next uninstall must still find this home.
            changed |= changes.make([listing.remove()])
    if changes.failed:
        raise SkillgaugeError(app.tr("Some parts remain. Fix the above, then uninstall again."))
    if not changed:
        say(app.tr("Nothing was installed."))
        return
    say()
    if "hermes" not in homes.values():
        say(app.tr("Results are kept in {path}.", path=app.folder))
        return
    say(app.tr("Results are kept in {path}. Restart the gateway to unload the hook.", path=app.folder))
    if others and not cron_home(app, others):
        if installed_for(app, "hermes"):
            say(app.tr("The other homes now have no cron job. Run: skillgauge install --home HOME"))
        else:
            _point_out(check_push(app))


def _resolved(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.expanduser().resolve() for path in paths))


def _homes_to_set_up(app: App, agent: str, chosen: tuple[Path, ...]) -> list[Path]:
    tr, found = app.tr, agent_homes(app, agent)
    homes = _resolved(chosen) or [home for home in found if not in_container(app, home)] or found
    if not homes and agent == "hermes":
        raise SkillgaugeError(
            tr(
                "Found no Hermes home. Run Hermes once, name its folder with --home, or choose --agent "
                "claude-code or --agent codex."
            )
        )
    if not homes:
        raise SkillgaugeError(
            tr("Found no {agent} home. Run {agent} once, or name its folder with --home.", agent=NAMES[agent])
        )
    _refuse_containers(app, homes)
    owners = {home: name for name in NAMES for home in agent_homes(app, name)}
    for home in homes:
        owner = "hermes" if is_hermes_home(home) and home not in owners else owners.get(home, agent)
        if owner != agent:
            raise SkillgaugeError(
                tr(
                    "{path} is a {agent} home; use --agent {option}",
                    path=home,
                    agent=NAMES[owner],
                    option=owner,
                )
            )
        if agent == "hermes" and not is_hermes_home(home):
            raise SkillgaugeError(tr("{path} is not a Hermes home: it has no config.yaml", path=home))
        if not home.is_dir():
            raise SkillgaugeError(tr("{path} is missing", path=home))
    return homes


def _refuse_containers(app: App, homes: list[Path]) -> None:
    for home in homes:
        if check := in_container(app, home):
            raise SkillgaugeError("{detail} {fix}", detail=check.detail, fix=check.fix)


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
