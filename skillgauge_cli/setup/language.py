"""The language that `install` was given, kept for the cron job and the daemon, which get no flags."""

from collections.abc import Iterator

import tomlkit

from skillgauge.settings import load_settings
from skillgauge_cli.context import App
from skillgauge_cli.setup.part import read_text, save_text


def keep_language(app: App) -> Iterator[str]:
    if app.lang == load_settings(app.folder).lang:
        return
    file = app.folder / "config.toml"
    settings = tomlkit.parse(read_text(app, file))
    settings["lang"] = app.lang
    notices = save_text(app, file, tomlkit.dumps(settings))
    yield app.tr("Set lang to {lang} in {path}, for chat and every command", lang=app.lang, path=file)
    yield from notices
