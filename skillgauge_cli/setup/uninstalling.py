"""Takes the parts away again. Results are kept."""

from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.changes import Changes
from skillgauge_cli.setup.checkup_job import CheckupJob
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.homes import installed_for, installed_homes
from skillgauge_cli.setup.plan import cron_home, home_parts
from skillgauge_cli.setup.push import check_push
from skillgauge_cli.setup.service import Service


def clear(app: App, changes: Changes, homes: dict[Path, str]) -> None:
    """`homes` each have their agent. The service goes with the last home."""
    others = [home for home in installed_homes(app) if home not in homes]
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
    if changed:
        _say_what_remains(app, changes, others, had_hermes="hermes" in homes.values())
    else:
        changes.say(app.tr("Nothing was installed."))


def _say_what_remains(app: App, changes: Changes, others: list[Path], *, had_hermes: bool) -> None:
    changes.say("")
    if not had_hermes:
        changes.say(app.tr("Results are kept in {path}.", path=app.folder))
        return
    changes.say(
        app.tr("Results are kept in {path}. Restart the gateway to unload the hook.", path=app.folder)
    )
    if others and not cron_home(app, others):
        if installed_for(app, "hermes"):
            changes.say(app.tr("The other homes now have no cron job. Run: skillgauge install --home HOME"))
        else:
            changes.point_out(check_push(app))
