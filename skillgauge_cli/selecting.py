"""`--since`, `--until`, `--agent` and `--sort`, which work alike on every listing."""

import functools
import time
from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any, TypeVar

import click

from skillgauge.errors import SkillgaugeError
from skillgauge.selection import Selection, span_of

T = TypeVar("T")
Command = Callable[..., Any]
AGENTS = {"hermes": "hermes", "claude-code": "claude-code", "claude": "claude-code", "codex": "codex"}


def selection_options(*orders: str) -> Callable[[Command], Command]:
    """They arrive as `within` and `sort`, which is one of `orders` or None."""

    def decorate(command: Command) -> Command:
        @click.option("--since", metavar="WHEN", help="From this date, or this long ago, as in 7d.")
        @click.option("--until", metavar="WHEN", help="Up to and including this date, or this long ago.")
        @click.option("--agent", type=click.Choice([*AGENTS], case_sensitive=False), help="Only this agent.")
        @click.option(
            "--sort",
            type=click.Choice(orders, case_sensitive=False),
            help="Names from A, scores from the worst, and otherwise the largest or latest first.",
        )
        @functools.wraps(command)
        def selecting(since: str | None, until: str | None, agent: str | None, **options: Any) -> Any:
            return command(within=_selection(since, until, agent), **options)

        return selecting

    return decorate


def _selection(since: str | None, until: str | None, agent: str | None) -> Selection:
    now = time.time()
    start = -inf if since is None else span_of(since, now)[0]
    end = inf if until is None else span_of(until, now)[1]
    if start >= end:
        raise SkillgaugeError("--since {since} is not before --until {until}", since=since, until=until)
    return Selection(start, end, agent and AGENTS[agent])


def ordered(items: Iterable[T], sort: str | None, keys: Mapping[str, Callable[[T], Any]]) -> list[T]:
    """What is unknown comes last."""
    if sort is None:
        return list(items)
    keyed = [(keys[sort](item), item) for item in items]
    known = [pair for pair in keyed if pair[0] is not None]
    known.sort(key=lambda pair: pair[0], reverse=sort not in ("name", "score"))
    return [item for _, item in known] + [item for key, item in keyed if key is None]
