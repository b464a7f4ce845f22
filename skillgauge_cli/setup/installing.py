"""Puts the parts in place, in order, and says what is left for the user to do."""

from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.changes import Changes
from skillgauge_cli.setup.chat_skill import ChatSkill
from skillgauge_cli.setup.checkup_job import CheckupJob
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.hermes import older_hook
from skillgauge_cli.setup.homes import installed_for
from skillgauge_cli.setup.language import keep_language
from skillgauge_cli.setup.part import Check
from skillgauge_cli.setup.plan import NAMES, cron_home, home_parts
from skillgauge_cli.setup.push import check_push
from skillgauge_cli.setup.service import Service
from skillgauge_cli.setup.turn_hook import TurnHook
from store.database import Store


def set_up_hermes(
    app: App,
    changes: Changes,
    homes: list[Path],
    deliver: str | None,
    notify: str | None,
    *,
    no_service: bool,
) -> tuple[CronJob, Check]:
    """Returns the job that reports news, and how its delivery stands."""
    earlier = cron_home(app, [*installed_for(app, "hermes"), *homes])
    needs_restart = _set_up_homes(app, changes, homes, "hermes")
    cron, changed = _place_jobs(app, changes, homes, earlier, deliver, notify)
    _finish(app, changes, changed=changed or needs_restart, no_service=no_service)
    if not no_service and not Service(app).installed():
        changes.say(app.tr("No service manager is available, so scores wait for the cron job."))
        changes.say(app.tr("For scores at once, run: skillgauge daemon"))
    delivery = cron.check_delivery()
    changes.point_out(delivery)
    for home in homes:
        changes.point_out(older_hook(app, home))
        changes.point_out(ChatSkill(app, home).obstacle())
    if needs_restart:
        changes.say(app.tr("Restart the gateway to load the hook and the plugin: hermes gateway restart"))
    return cron, delivery


def set_up_without_cron(
    app: App, changes: Changes, homes: list[Path], agent: str, *, no_service: bool
) -> None:
    changed = _set_up_homes(app, changes, homes, agent)
    _finish(app, changes, changed=changed, no_service=no_service)
    for home in homes:
        changes.point_out(TurnHook(app, home, agent).obstacle())
        changes.point_out(ChatSkill(app, home, agent).obstacle())
    has_cron = cron_home(app, installed_for(app, "hermes"))
    if has_cron:
        changes.say(app.tr("News reaches you through Hermes's cron job."))
    else:
        changes.point_out(check_push(app))
    if not Service(app).installed():
        changes.point_out(next(Service(app, "hermes" if has_cron else agent).check()))
    if changed:
        changes.say(app.tr("Restart {agent} to load the hook.", agent=NAMES[agent]))


def _set_up_homes(app: App, changes: Changes, homes: list[Path], agent: str) -> bool:
    """Whether anything changed."""
    with Store(app.folder):  # The hook never creates the database.
        pass
    changes.make([keep_language(app)])
    return changes.make(part.install() for home in homes for part in home_parts(app, home, agent))


def _place_jobs(
    app: App,
    changes: Changes,
    homes: list[Path],
    earlier: Path | None,
    deliver: str | None,
    notify: str | None,
) -> tuple[CronJob, bool]:
    """They stay in the `earlier` home, unless a target is given for others. True if they changed."""
    if earlier is None:
        cron = CronJob(app, homes[0], deliver, notify)
        return cron, changes.make([cron.install()])
    moves = earlier not in homes and deliver is not None
    kept_notify = CronJob(app, earlier).chosen_notify()
    cron = CronJob(app, homes[0] if moves else earlier, deliver, notify or kept_notify)
    changed = changes.make([cron.install()])
    if moves and not changes.failed:
        changes.make([CronJob(app, earlier).remove()])
    if not changes.failed and CheckupJob(app, earlier).job():  # It follows the job above.
        target = (cron.job() or {}).get("deliver")
        changed |= changes.make([CheckupJob(app, cron.home, target).install()])
        if moves:
            changes.make([CheckupJob(app, earlier).remove()])
    return cron, changed


def _finish(app: App, changes: Changes, *, changed: bool, no_service: bool) -> None:
    """Starts the service, and raises if any part has failed."""
    started = not no_service and changes.make([Service(app).install()])
    if changes.failed:
        raise SkillgaugeError("The set-up is incomplete. Fix the above, then install again.")
    if not (changed or started):
        changes.say(app.tr("Already set up; nothing changed."))
    changes.say("")
