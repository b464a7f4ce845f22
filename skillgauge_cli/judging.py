"""`--judge` and `--no-judge`, for every command that can call a model, and what is kept of its word."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

import click
from msgspec import structs

from daemon.marks import keep_opinion
from skillgauge.judge import Answer, Cache, Judge, UseReview
from skillgauge.redact import excerpt
from skillgauge.results import Evidence, Opinion, Use
from skillgauge.trends.opinions import is_doubtful
from skillgauge_cli.context import App
from store.database import Store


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


def keep_opinions(
    store: Store, uses: Iterable[tuple[Use, Evidence]], reviews: Mapping[str, Answer[UseReview]]
) -> None:
    """Where the facts decide a use's outcome, a model's word on it is only part of a report."""
    for use, _ in uses:
        if is_doubtful(use) and (answer := reviews.get(use.id)) and (review := answer.value):
            reason = excerpt(review.reason, 500)
            opinion = Opinion(review.achieved, reason, answer.model, review.saw_results, time.time())
            keep_opinion(store, use, opinion)
