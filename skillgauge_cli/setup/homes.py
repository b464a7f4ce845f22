"""Which homes are set up, and their entries in our `config.toml`, where the service and cron find them."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import tomlkit
from msgspec import Struct

from skillgauge.errors import SkillgaugeError
from skillgauge.files import write
from skillgauge_cli.context import App
from skillgauge_cli.setup.part import Check, read_text, run_install, save_text

RECORD = "installed.json"


class Installed(Struct, frozen=True):
    agent: str
    listed_by_us: bool
    """False if the user had the home in `homes` already, where it then stays after uninstall."""


def installed_homes(app: App) -> dict[Path, Installed]:
    file = app.folder / RECORD
    try:
        record = msgspec.json.decode(read_text(app, file) or "{}", type=dict[str, Installed])
    except msgspec.DecodeError as error:
        message = app.tr("{path} is damaged ({cause}); delete it and install again", path=file, cause=error)
        raise SkillgaugeError(message) from None
    return {Path(home): entry for home, entry in record.items()}


def installed_for(app: App, agent: str) -> list[Path]:
    return [home for home, entry in installed_homes(app).items() if entry.agent == agent]


class Listing(Struct, frozen=True):
    app: App
    home: Path
    agent: str
    name = "settings"

    @property
    def file(self) -> Path:
        return self.app.folder / "config.toml"

    def install(self) -> Iterator[str]:
        record, settings = installed_homes(self.app), self._settings()
        missing = not self._entries(settings)
        if missing or self.home not in record:
            self._save(record | {self.home: Installed(self.agent, listed_by_us=missing)})
        if missing:
            settings.setdefault("homes", tomlkit.array()).append(str(self.home))
            notices = save_text(self.app, self.file, tomlkit.dumps(settings))
            yield self.app.tr("Added {home} to homes in {path}", home=self.home, path=self.file)
            yield from notices

    def remove(self) -> Iterator[str]:
        record, settings = installed_homes(self.app), self._settings()
        if (entry := record.pop(self.home, None)) is None:
            return
        if entry.listed_by_us and (entries := self._entries(settings)):
            settings.get("homes", []).remove(entries[0])
            notices = save_text(self.app, self.file, tomlkit.dumps(settings))
            yield self.app.tr("Took {home} out of homes in {path}", home=self.home, path=self.file)
            yield from notices
        self._save(record)

    def check(self) -> Iterator[Check]:
        if not self._entries(self._settings()):
            detail = self.app.tr("{home} is not among the homes in {path}", home=self.home, path=self.file)
            yield Check(self.name, "failed", detail, run_install(self.app, self.home, self.agent))

    def _settings(self) -> tomlkit.TOMLDocument:
        return tomlkit.parse(read_text(self.app, self.file))

    def _entries(self, settings: tomlkit.TOMLDocument) -> list[str]:
        return [
            entry for entry in settings.get("homes", []) if Path(entry).expanduser().resolve() == self.home
        ]

    def _save(self, record: dict[Path, Installed]) -> None:
        write(self.app.folder / RECORD, msgspec.json.encode({str(home): e for home, e in record.items()}))
