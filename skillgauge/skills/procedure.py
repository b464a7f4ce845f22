"""Decides which numbered things in a skill are its steps."""

import re
from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from skillgauge.redact import redact
from skillgauge.skills import vocabulary as words
from skillgauge.skills.outline import Item, Outline, Run
from skillgauge.skills.snippets import Prohibition, Snippet, files_in, prohibitions, snippets, tools_in

MAX_STEPS = 100
_MOST_RUNS = 1000
NONE, LIKELY, HEADED, NAMED = range(4)  # How sure it is that a run is a procedure.


class Step(Struct, frozen=True, dict=True):
    number: int
    title: str
    line: int
    optional: bool
    snippets: tuple[Snippet, ...]
    tools: frozenset[str]
    files: frozenset[str]

    @cached_property
    def required(self) -> bool:
        """It must be done, and doing it leaves a command in the transcript."""
        return not self.optional and any(snippet.certain for snippet in self.snippets)

    @property
    def tight(self) -> bool:
        """A step with many commands offers a choice, so one that fails or is missing says little."""
        return len(self.snippets) <= 3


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
        return "alternatives" if self.offers_choice else "procedure" if self.procedures else "reference"


@lru_cache(maxsize=256)
def read_plan(text: str) -> Plan:
    outline = Outline(text)
    commands = snippets(outline)
    runs = _chosen(outline)[:MAX_STEPS]
    procedures = tuple(_procedure(outline, run, commands) for run in runs)
    modes = sum(bool(words.ALTERNATIVE.match(heading.title)) for heading in outline.headings) > 1
    offers_choice = len(runs) > 1 or (modes and any(map(_is_alternative, runs)))
    return Plan(procedures, tuple(prohibitions(outline)), tuple(commands), tools_in(text), offers_choice)


def _chosen(outline: Outline) -> list[Run]:
    rated: list[tuple[int, Run]] = []
    for run in outline.runs()[:_MOST_RUNS]:
        inside = any(
            outer.items[0].start <= run.items[0].start < outer.items[-1].end for _, outer in rated[-3:]
        )
        if not inside and (strength := _strength(run, outline)):
            rated.append((strength, run))
    if not rated and len(outline.fences) == 1:  # Among several blocks, such a one is an example.
        rated = [(LIKELY, run) for run in islice(outline.commented(), 1) if _strength(run, outline)]
    if not rated:
        headed = (run for run in outline.bullets() if run.under and len(run.items) > 1)
        return [
            run
            for run in headed
            if re.fullmatch(r"(?i)\W*(?:steps|procedure|(?:操作|执行)?步骤)\W*", run.under[-1].title)
        ][:1]
    strongest = max(strength for strength, _ in rated)
    best = [run for strength, run in rated if strength == strongest]
    labelled = [run for _, run in rated if _is_alternative(run)]
    if len(labelled) > 1 and (len(best) > 1 or best[0] in labelled):
        return labelled
    if strongest == HEADED and len(best) > 1:  # A plain "Workflow" outranks "Review process".
        plain = [
            run for run in best if run.under and len(words.PROCEDURE.sub("", run.under[-1].title).strip()) < 3
        ]
        return plain[:1] or best
    return best


def _is_alternative(run: Run) -> bool:
    titles = [*(heading.title for heading in run.under[-2:] if heading.level > 1), run.lead_in]
    return any(words.ALTERNATIVE.search(title) and len(title.split()) > title.isascii() for title in titles)


def _strength(run: Run, outline: Outline) -> int:
    titles = [
        heading.title for heading in run.under if heading.level > 1 or heading is not outline.headings[0]
    ]
    own = titles[-1] if titles else ""
    if len(run.items) < 2 and not (words.PROCEDURE.search(own) and run.form == "list"):
        return NONE
    if run.named:
        return NONE if any(words.ASIDE.search(title) for title in titles) else NAMED
    alternative = _is_alternative(run)
    headed = bool(words.PROCEDURE.search(own)) or alternative
    against = [
        title for title in titles if words.NOT_PROCEDURE.search(title) and not _ends_as_procedure(title)
    ]
    if against and not (alternative and against == [own]):
        return NONE
    actions = sum(words.is_action(item.title) for item in run.items) / len(run.items)
    if sum(bool(words.RULE.match(item.title)) for item in run.items) * 2 >= len(run.items):
        return NONE
    if run.form == "headings":
        return NAMED if headed and actions >= 1 / 3 else HEADED if actions >= 1 / 2 else NONE
    if headed:
        return HEADED
    if actions < 1 / 2:
        return LIKELY if words.PROCEDURE.search(run.lead_in) and not run.lead_in.startswith("#") else NONE
    nested = len(titles) > 1 and not any(words.PROCEDURE.search(t) or words.USAGE.search(t) for t in titles)
    return NONE if nested else LIKELY


def _ends_as_procedure(title: str) -> bool:
    """ "Installation steps" are steps, "Process rules" are rules: the last word decides."""
    last = [*words.PROCEDURE.finditer(title)][-1:]
    return (
        bool(last) and not words.NOT_PROCEDURE.search(title, last[0].end()) and not words.ASIDE.search(title)
    )


def _procedure(outline: Outline, run: Run, commands: list[Snippet]) -> Procedure:
    items = run.items[:MAX_STEPS]
    while run.form == "headings" and not run.named and len(items) > 2 and words.ASIDE.search(items[-1].title):
        items.pop()
    steps = tuple(_step(outline, number, item, commands) for number, item in enumerate(items, start=1))
    return Procedure(run.under[-1].title if run.under else "", steps)


def _step(outline: Outline, number: int, item: Item, commands: list[Snippet]) -> Step:
    text = "\n".join(outline.lines[item.start : item.end])
    first, last = (
        bisect_left(commands, line + 1, key=lambda snippet: snippet.line) for line in (item.start, item.end)
    )
    heading = item.title.partition("\n")[0]
    opening = next((line for line in outline.lines[item.start + 1 : item.end] if line.strip()), "")
    follows_heading = outline.lines[item.start].startswith("#") and words.OPTIONAL.match(opening)
    optional = bool(
        words.OPTIONAL.search(re.split(r"(?<!\*)[.。;；](?!\S)|[。；]", heading)[0]) or follows_heading
    )
    title = _title(heading) or _title(opening) or str(number)
    return Step(
        number, title, item.start + 1, optional, tuple(commands[first:last]), tools_in(text), files_in(text)
    )


def _title(source: str) -> str:
    source = redact(source[:400]).strip().lstrip(":：.、—–-) ")
    if (bold := re.match(r"\*\*(.+?)\*\*(?!\s+[a-z`])|([^*]+?)\*\*(?:\s|$)", source)) and source.count(
        "**"
    ) in (1, 2):
        source = bold[1] or bold[2]
    words_only = re.split(r"[:：]\s*`", source)[0]
    title = re.sub(r"\*\*|`", "", words_only).strip(" :：.。—–-")
    return title if len(title) <= 80 else title[:79] + "…"
