"""The second cron job, for the fortnightly checkup. It has the first one's script, with another command."""

import sys
from collections.abc import Iterator
from typing import ClassVar

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.homes import installed_for
from skillgauge_cli.setup.plan import cron_home, hermes_homes


class CheckupJob(CronJob, frozen=True):
    script_name: ClassVar[str] = "skillgauge_checkup.py"
    title: ClassVar[str] = "skillgauge checkup"
    minutes: ClassVar[int] = 60

    def command(self) -> list[str]:
        return [sys.executable, "-E", "-P", "-m", "skillgauge_cli.setup.checkup_due", str(self.home)]


def set_schedule(app: App, *, on: bool) -> Iterator[str]:
    """The job stands beside the one that carries news, and delivers where that does."""
    homes = list(dict.fromkeys([*installed_for(app, "hermes"), *hermes_homes(app)]))
    home = cron_home(app, homes) if on else None
    if on and not home:
        raise SkillgaugeError(app.tr("The schedule needs Hermes's cron job. Run: skillgauge install"))
    for other in homes:
        if other != home:
            yield from CheckupJob(app, other).remove()
    if home:
        yield from CheckupJob(app, home, (CronJob(app, home).job() or {}).get("deliver")).install()
        yield app.tr(
            "It starts a checkup of all skills every 14 days, the first within an hour, with a budget of "
            "${usd:.2f} each. You hear of it only when something got worse.",
            usd=app.settings.lab.budget,
        )
    else:
        yield app.tr("No checkup is scheduled.")
