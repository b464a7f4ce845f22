"""What every command starts from: the data folder, the settings and the common flags."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct, structs

from skillgauge.errors import SkillgaugeError, message_of
from skillgauge.settings import Settings, data_folder, load_settings
from skillgauge.wording import Lang, tr

F = TypeVar("F", bound=Callable[..., Any])


def _keep_language(context: click.Context, _: click.Parameter, lang: str | None) -> str | None:
    """For an error, which may come before the settings are read, or from reading them."""
    context.meta["lang"] = lang
    return lang


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
lang_option = click.option(
    "--lang",
    type=click.Choice(["en", "zh"], case_sensitive=False),
    callback=_keep_language,
    help="Language of the report.",
)


def report_options(command: F) -> F:
    """`--json` and `--lang`, which arrive as `as_json` and `lang`."""
    return json_option(lang_option(command))


class App(Struct, frozen=True):
    folder: Path
    settings: Settings

    @classmethod
    def load(cls, lang: Lang | None = None) -> "App":
        folder = data_folder()
        settings = load_settings(folder)
        return cls(folder, structs.replace(settings, lang=lang or settings.lang))

    @property
    def lang(self) -> Lang:
        return self.settings.lang

    def tr(self, template: str, /, **values: object) -> str:
        return tr(self.lang, template, **values)


def spoken() -> Lang:
    """The running command's language: by `--lang`, or else by the settings if they can be read."""
    context = click.get_current_context(silent=True)
    chosen: Lang | None = context.meta.get("lang") if context else None
    try:
        return chosen or App.load().lang
    except (SkillgaugeError, OSError):
        return "en"


def error_text(error: BaseException) -> str:
    return message_of(error, spoken())
