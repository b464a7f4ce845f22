"""Which parts belong where."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge.sources import find_homes
from skillgauge_cli.context import App
from skillgauge_cli.setup.chat_skill import ChatSkill
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.hermes import Hook, Plugin
from skillgauge_cli.setup.homes import Listing
from skillgauge_cli.setup.part import Part


def home_parts(app: App, home: Path) -> list[Part]:
    """What every home gets. The cron job and the service are one each for all homes."""
    return [Listing(app, home, "hermes"), Hook(app, home), Plugin(app, home), ChatSkill(app, home)]


def hermes_homes(app: App) -> list[Path]:
    found = (source.path.resolve() for source in find_homes(app.settings) if source.agent == "hermes")
    return [path for path in found if is_hermes_home(path)]


def is_hermes_home(path: Path) -> bool:
    return any((path / sign).exists() for sign in ("config.yaml", "state.db", "SOUL.md"))


def cron_home(app: App, homes: Iterable[Path]) -> Path | None:
    """The home that has the job. News is told once, so a second job would take half of it elsewhere."""
    for home in homes:
        with suppress(SkillgaugeError, OSError):  # The job's own check reports a broken file.
            if CronJob(app, home).job():
                return home
    return None
