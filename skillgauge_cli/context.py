"""What every command starts from: the data folder, the settings and the common flags."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct, structs

from skillgauge.settings import Settings, data_folder, load_settings
from skillgauge.wording import Lang, tr

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
lang_option = click.option(
    "--lang", type=click.Choice(["en", "zh"], case_sensitive=False), help="Language of the report."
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
