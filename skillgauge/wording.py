"""Sentences in English or Chinese.

The English template is the key of its translation in `locale/zh/*.toml`. A `Note` keeps template and
values apart, so that stored evidence can be shown later in either language.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

Lang = Literal["en", "zh"]


class Note(Struct, frozen=True, array_like=True):
    """A sentence that has no language yet."""

    template: str
    values: dict[str, Any] = {}

    def render(self, lang: Lang = "en") -> str:
        return tr(lang, self.template, **self.values)


def note(template: str, /, **values: str | float) -> Note:
    return Note(template, values)


def tr(lang: Lang, template: str, /, **values: object) -> str:
    """Translate a template and fill it in. Values are never read as templates."""
    return (chinese().get(template, template) if lang == "zh" else template).format(**values)


@cache
def chinese() -> dict[str, str]:
    catalogue: dict[str, str] = {}
    for file in sorted((Path(__file__).parent / "locale" / "zh").glob("*.toml")):
        catalogue |= tomllib.loads(file.read_text(encoding="utf-8"))
    return catalogue
