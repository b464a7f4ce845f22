"""`--judge` and `--no-judge`, for every command that can call a model."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from msgspec import structs

from skillgauge.judge import Cache, Judge
from skillgauge_cli.context import App


def judge_option(command: Callable[..., None]) -> Callable[..., None]:
    """Both flags arrive as `use_judge`, which is None where the settings decide."""

    @click.option("--judge", is_flag=True, help="Call a model, as [judge] in the settings always does.")
    @click.option("--no-judge", is_flag=True, help="Call no model, whatever the settings say.")
    @wraps(command)
    def gathered(*, judge: bool, no_judge: bool, **options: Any) -> None:
        command(use_judge=False if no_judge else judge or None, **options)

    return gathered


def judge_for(app: App, use_judge: bool | None, cache: Cache | None = None) -> Judge | None:
    """None where it was switched off."""
    if use_judge is False:
        return None
    config = structs.replace(app.settings.judge, enabled=use_judge or app.settings.judge.enabled)
    return Judge.if_chosen(structs.replace(app.settings, judge=config), cache)
