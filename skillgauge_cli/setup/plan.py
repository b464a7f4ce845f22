"""Which parts belong where."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge.sources import find_homes
from skillgauge_cli.context import App
from skillgauge_cli.setup.chat_skill import ChatSkill
from skillgauge_cli.setup.cron import CronJob
from skillgauge_cli.setup.hermes import Hook, Plugin
from skillgauge_cli.setup.homes import Listing, installed_for
from skillgauge_cli.setup.part import Part
from skillgauge_cli.setup.turn_hook import TurnHook

NAMES = {"hermes": "Hermes", "claude-code": "Claude Code", "codex": "Codex"}
_USUAL = {"claude-code": ("CLAUDE_CONFIG_DIR", ".claude"), "codex": ("CODEX_HOME", ".codex")}


def home_parts(app: App, home: Path, agent: str = "hermes") -> list[Part]:
    """What every home gets. The cron job and the service are one each for all homes."""
    hooks: list[Part] = (
        [Hook(app, home), Plugin(app, home)] if agent == "hermes" else [TurnHook(app, home, agent)]
    )
    return [Listing(app, home, agent), *hooks, ChatSkill(app, home, agent)]


def hermes_histories(app: App) -> list[Path]:
    """All that a scan reads, also transcripts that were copied to a folder where no Hermes runs."""
    return [source.path.resolve() for source in find_homes(app.settings) if source.agent == "hermes"]


def hermes_homes(app: App) -> list[Path]:
    return [path for path in hermes_histories(app) if is_hermes_home(path)]


def agent_homes(app: App, agent: str) -> list[Path]:
    """Of Claude Code and Codex, only the home in use: any other that is listed may be an archive."""
    if agent == "hermes":
        return hermes_homes(app)
    variable, folder = _USUAL[agent]
    usual = Path(os.environ.get(variable) or Path.home() / folder).expanduser().resolve()
    return [home for home in dict.fromkeys([usual, *installed_for(app, agent)]) if home.is_dir()]


def is_hermes_home(path: Path) -> bool:
    return any((path / sign).exists() for sign in ("config.yaml", "state.db", "SOUL.md"))


def cron_home(app: App, homes: Iterable[Path]) -> Path | None:
    """The home that has the job. News is told once, so a second job would take half of it elsewhere."""
    for home in homes:
        with suppress(SkillgaugeError, OSError):  # The job's own check reports a broken file.
            if CronJob(app, home).job():
                return home
    return None
