"""The parts that run inside Hermes: the gateway hook and the plugin."""

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, structs

from skillgauge_cli.context import App
from skillgauge_cli.setup.hermes_config import HermesConfig
from skillgauge_cli.setup.homes import RECORD, installed_homes
from skillgauge_cli.setup.owned import Owned
from skillgauge_cli.setup.part import Check, Files, bundled, check_files, run_install


class Hook(Struct, frozen=True):
    app: App
    home: Path
    name = "hook"

    @property
    def folder(self) -> Path:
        return self.home / "hooks" / "skillgauge"

    def files(self) -> Files:
        return _files(self.app, self.folder, {"HOOK.yaml": "HOOK.yaml"})

    def owned(self) -> Owned:
        return Owned(self.app, self.files(), b'skillgauge.db"}')

    def install(self) -> Iterator[str]:
        yield from self.owned().put(self.app.tr("Wrote the gateway hook to {path}", path=self.folder))

    def remove(self) -> Iterator[str]:
        yield from self.owned().take_with(self.folder)

    def check(self) -> Iterator[Check]:
        fault = check_files(self.app, self.name, self.files(), run_install(self.app, self.home))
        yield fault or Check(self.name, "ok", str(self.folder))


class Plugin(Struct, frozen=True):
    app: App
    home: Path
    name = "plugin"

    @property
    def folder(self) -> Path:
        return self.home / "plugins" / "skillgauge"

    def files(self) -> Files:
        return _files(self.app, self.folder, {"__init__.py": "plugin.py", "plugin.yaml": "plugin.yaml"})

    def owned(self) -> Owned:
        return Owned(self.app, self.files(), b'skillgauge.db"}')

    def install(self) -> Iterator[str]:
        config = HermesConfig(self.app, self.home)
        yield from self.owned().put(self.app.tr("Wrote the plugin to {path}", path=self.folder))
        yield from config.enable()

    def remove(self) -> Iterator[str]:
        if not self.owned().is_foreign():
            yield from self.owned().take_with(self.folder)
            yield from HermesConfig(self.app, self.home).disable()

    def check(self) -> Iterator[Check]:
        fix = run_install(self.app, self.home)
        config = HermesConfig(self.app, self.home)
        if fault := check_files(self.app, self.name, self.files(), fix):
            yield fault
        elif not config.enabled:
            yield Check(self.name, "failed", self.app.tr("not enabled in {path}", path=config.path), fix)
        else:
            yield Check(self.name, "ok", str(self.folder))


def older_hook(app: App, home: Path) -> Check | None:
    """The hook of the older skill-evaluator scripts. It is the user's, so it is only pointed out."""
    folder = home / "hooks" / "skill-eval"
    if not folder.is_dir():
        return None
    detail = app.tr("The older skill-eval hook is in {path}, so each turn is evaluated twice.", path=folder)
    return Check("hook", "warning", detail, app.tr("Remove it and its cron job if you no longer want them."))


def in_container(app: App, home: Path) -> Check | None:
    """For a home seen from outside the container that has our set-up. No path of ours holds in there."""
    root = home.parents[1] if home.parent.name == "profiles" else home
    own = root / "skillgauge" / "data"
    if not (own / RECORD).is_file() or own.resolve() == app.folder.resolve():
        return None
    if not installed_homes(structs.replace(app, folder=own)):
        return None
    detail = app.tr("{home} is set up from inside a container.", home=home)
    return Check("set-up", "warning", detail, app.tr("Run skillgauge in there: see docs/setup.md."))


def _files(app: App, folder: Path, sources: dict[str, str]) -> Files:
    """The manifest goes last: Hermes loads no folder without it."""
    link = json.dumps({"database": str(app.folder / "skillgauge.db")}).encode()
    copies = {"handler.py": "handler.py", **sources}
    return {folder / "link.json": link} | {
        folder / to: bundled("hermes_hook", at) for to, at in copies.items()
    }
