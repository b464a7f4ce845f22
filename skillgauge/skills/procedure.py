"""Reads a SKILL.md into all that it prescribes: steps, commands, tools and prohibitions."""

from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from skillgauge.skills import vocabulary as words
from skillgauge.skills.choosing import MAX_STEPS, chosen_runs, is_alternative
from skillgauge.skills.naming import tools_in
from skillgauge.skills.outline import Item, Outline
from skillgauge.skills.prohibitions import prohibitions
from skillgauge.skills.runs import Run
from skillgauge.skills.snippets import Prohibition, Snippet, snippets, within
from skillgauge.skills.step import Step as Step
from skillgauge.skills.step import read_step

_CATALOGUE = 10  # Commands.


class Procedure(Struct, frozen=True):
    title: str
    steps: tuple[Step, ...]


class Plan(Struct, frozen=True, eq=False):
    """All that a skill prescribes. `snippets` and `tools` cover its whole text."""

    procedures: tuple[Procedure, ...]
    prohibitions: tuple[Prohibition, ...]
    snippets: tuple[Snippet, ...]
    tools: frozenset[str]
    offers_choice: bool  # Also with one procedure, where that is "Mode 1" and the others have no steps.

    @property
    def kind(self) -> Literal["procedure", "alternatives", "reference"]:
        if self.offers_choice:
            return "alternatives"
        return "procedure" if self.procedures else "reference"


@lru_cache(maxsize=256)
def read_plan(text: str) -> Plan:
    outline = Outline(text)
    commands = snippets(outline)
    runs = chosen_runs(outline, commands)[:MAX_STEPS]
    procedures = tuple(_procedure(outline, run, commands) for run in runs)
    if _is_catalogue(procedures, commands):
        procedures = tuple(map(_unowed, procedures))
    offers_choice = len(runs) > 1 or (any(map(is_alternative, runs)) and _has_modes(outline))
    return Plan(procedures, tuple(prohibitions(outline)), tuple(commands), tools_in(text), offers_choice)


def _has_modes(outline: Outline) -> bool:
    """Several of its headings are such as "Option A" and "Option B"."""
    return sum(bool(words.ALTERNATIVE.match(heading.title)) for heading in outline.headings) > 1


def _is_catalogue(procedures: tuple[Procedure, ...], commands: list[Snippet]) -> bool:
    """Most of its commands stand before its steps, which then only show one way to combine them."""
    start = min((procedure.steps[0].line for procedure in procedures if procedure.steps), default=0)
    before = sum(snippet.line < start for snippet in commands)
    return before >= _CATALOGUE and 2 * before > len(commands)


def _unowed(procedure: Procedure) -> Procedure:
    return replace(procedure, steps=tuple(replace(step, required=False) for step in procedure.steps))


def _procedure(outline: Outline, run: Run, commands: list[Snippet]) -> Procedure:
    items = run.items[:MAX_STEPS]
    if run.form == "headings" and not run.named:
        items = _without_closing_asides(items)
    steps = tuple(
        read_step(number, item, outline, within(item, commands)) for number, item in enumerate(items, start=1)
    )
    return Procedure(run.under[-1].title if run.under else "", steps)


def _without_closing_asides(items: list[Item]) -> list[Item]:
    """An author who numbers every heading also numbers "Examples" and "Troubleshooting"."""
    end = len(items)
    while end > 2 and words.ASIDE.search(items[end - 1].title):
        end -= 1
    return items[:end]
