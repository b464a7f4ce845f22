"""Decides which numbered things in a skill are its steps.

The surest form is taken: what calls itself a step ("Step 1", "第一步"); then numbers under a heading such as
"Workflow", or numbered headings that give orders; then any other numbered list that is not a small part of a
long text; then the numbered comments of an only block of code, or bullets under "Steps".

Steps of the form "Term: meaning" can be taken for definitions, and lists under several equal headings are
taken for alternatives even where they are meant in sequence.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from skillgauge.skills import vocabulary as words
from skillgauge.skills.outline import Item, Outline, Run
from skillgauge.skills.snippets import Prohibition, Snippet, prohibitions, snippets, tools_in
from skillgauge.skills.step import Step as Step
from skillgauge.skills.step import read_step

MAX_STEPS = 100
_CATALOGUE = 10  # Commands.
_MOST_RUNS = 1000
NONE, LIKELY, HEADED, NAMED = range(4)  # How sure it is that a run is a procedure.
_LABEL = re.compile(  # A term, alone or with its meaning.
    r"\*\*[^*]+(?:\*\*\s*[:：(（—–-]|[:：.。]\*\*)"
    r"|[^:：`]{1,30}(?:[:：]| [—–-] )\s*[^\s`]|\S{1,4}$|[a-zA-Z]+$"
)
_ANNOUNCES = words.caseless(
    r"(?:(?:these|following) steps|(?:以下|如下|下列)步[骤驟]\w{0,4})\W{0,3}[:：]\W*$"
)
_EXPLAINS = words.caseless(r"how (?:it|this) works|原理|机制")
_NARRATES = re.compile(  # What a program does: "`x` writes…", "Reads the…".
    r"`[^`]+` (?!as |plus )[a-z]+s |\W{0,4}[A-Z][a-z]+[^\Wsu]s\b[^:：]|(?:脚本|系统|程序|工具)(?:会|将|自动)"
)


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
    runs = _chosen(outline, commands)[:MAX_STEPS]
    procedures = tuple(_procedure(outline, run, commands) for run in runs)
    if _is_catalogue(procedures, commands):
        procedures = tuple(map(_unowed, procedures))
    modes = sum(bool(words.ALTERNATIVE.match(heading.title)) for heading in outline.headings) > 1
    offers_choice = len(runs) > 1 or (modes and any(map(_is_alternative, runs)))
    return Plan(procedures, tuple(prohibitions(outline)), tuple(commands), tools_in(text), offers_choice)


def _is_catalogue(procedures: tuple[Procedure, ...], commands: list[Snippet]) -> bool:
    """Most of its commands stand before its steps, which then only show one way to combine them."""
    start = min((procedure.steps[0].line for procedure in procedures if procedure.steps), default=0)
    before = sum(snippet.line < start for snippet in commands)
    return before >= _CATALOGUE and 2 * before > len(commands)


def _unowed(procedure: Procedure) -> Procedure:
    return replace(procedure, steps=tuple(replace(step, required=False) for step in procedure.steps))


def _chosen(outline: Outline, commands: list[Snippet]) -> list[Run]:
    rated: list[tuple[int, Run]] = []
    for run in outline.runs()[:_MOST_RUNS]:
        inside = any(
            outer.items[0].start <= run.items[0].start < outer.items[-1].end for _, outer in rated[-3:]
        )
        if not inside and (strength := _strength(run, outline, commands)):
            rated.append((strength, run))
    if not rated and len(outline.fences) == 1:  # Among several blocks, such a one is an example.
        rated = [(LIKELY, run) for run in islice(outline.commented(), 1) if _strength(run, outline, commands)]
    if not rated:
        return list(islice(filter(_is_called_steps, outline.bullets()), 1))
    strongest = max(strength for strength, _ in rated)
    best = [run for strength, run in rated if strength == strongest]
    labelled = [run for _, run in rated if _is_alternative(run)]
    if len(labelled) > 1 and (len(best) > 1 or best[0] in labelled):
        return labelled
    # A plain "Workflow" outranks "Review process".
    plain = [
        run for run in best if run.under and len(words.PROCEDURE.sub("", run.under[-1].title).strip()) < 3
    ]
    if not plain or strongest != HEADED:
        return best
    return [next((run for run in best if _spells_out(run, plain[0], commands)), plain[0])]


def _is_called_steps(run: Run) -> bool:
    title = "".join(heading.title for heading in run.under[-1:])
    called = re.fullmatch(rf"(?i)\W*(?:{words.STEPS})\W*", title) or (
        _ANNOUNCES.search(run.lead_in) and not any(_names_topic(heading.title) for heading in run.under[1:])
    )
    return len(run.items) > 1 and bool(called)


def _spells_out(run: Run, summary: Run, commands: list[Snippet]) -> bool:
    """It gives at length, and with commands, what the other only lists."""
    full, bare = (_share(one, lambda item: _within(item, commands)) for one in (run, summary))
    return len(run.items) >= len(summary.items) and full > 1 / 2 and not bare


def _is_alternative(run: Run) -> bool:
    titles = [*(heading.title for heading in run.under[-2:] if heading.level > 1), run.lead_in]
    return any(words.ALTERNATIVE.search(title) and len(title.split()) > title.isascii() for title in titles)


def _strength(run: Run, outline: Outline, commands: list[Snippet]) -> int:
    """Numbered things are steps unless their heading, their wording or their place speaks against it."""
    titles = [head.title for head in run.under if head.level > 1 or head is not outline.headings[0]]
    own = "".join(titles[-1:])
    headed = bool(words.PROCEDURE.search(own)) or _is_alternative(run)
    if len(run.items) < 2 and not (headed if run.form == "list" else run.named and run.form == "headings"):
        return NONE
    if run.named:
        prepares = words.SETUP.search(own) and outline.part_taken_by(run) < 1 / 2
        return NONE if prepares or any(map(words.ASIDE.search, titles)) else NAMED
    topics = [title for title in titles if _names_topic(title)]
    if topics and not (_is_alternative(run) and topics == [own]):
        return NONE
    if _share(run, _is_rule) > 1 / 2 or (not headed and _share(run, _is_no_order) >= 1 / 2):
        return NONE
    if _EXPLAINS.search(own) and _share(run, _describes) >= 1 / 2:
        return NONE
    if run.form == "headings":
        return _strength_of_headings(run, outline, commands, own, headed=headed)
    return HEADED if headed else _strength_of_unheaded(run, outline, commands, titles)


def _strength_of_headings(
    run: Run, outline: Outline, commands: list[Snippet], title: str, *, headed: bool
) -> int:
    """Numbered headings under `title` are steps if they give orders or each run a few commands."""
    instructs = _share(run, _instructs)
    is_catalogue = _share(run, lambda item: len(_within(item, commands)) > 3) > 1 / 2
    if headed and (instructs >= 1 / 3 or (words.PROCEDURE.search(title) and not is_catalogue)):
        return NAMED
    opens_with_order = _share(run, lambda item: words.is_instruction(_opening(item, outline)))
    orders = instructs >= 1 / 2 or (min(instructs, opens_with_order) >= 1 / 3 and not is_catalogue)
    return HEADED if orders or _share_running(run, commands) > 2 / 3 else NONE


def _strength_of_unheaded(run: Run, outline: Outline, commands: list[Snippet], titles: list[str]) -> int:
    """With no heading that calls them steps, their lead-in, wording and place decide."""
    lead_in = "" if run.lead_in.startswith("#") else run.lead_in[-60:]
    if words.PROCEDURE.search(lead_in) and not _names_topic(lead_in):
        return LIKELY
    defines = _share(run, lambda item: _LABEL.match(item.title)) > 1 / 2 or _names_topic(lead_in)
    if defines and max(_share(run, _instructs), _share_running(run, commands)) < 1 / 2:
        return NONE
    is_placed = not titles or any(
        words.PROCEDURE.search(title) or words.USAGE.search(title) for title in titles
    )
    return LIKELY if is_placed or outline.part_taken_by(run) > 1 / 15 else NONE


def _share(run: Run, holds: Callable[[Item], object]) -> float:
    items = run.items[:MAX_STEPS]
    return sum(bool(holds(item)) for item in items) / len(items)


def _share_running(run: Run, commands: list[Snippet]) -> float:
    """The share of its items that run a few commands."""
    return _share(run, lambda item: 0 < len(_within(item, commands)) <= 3)


def _instructs(item: Item) -> bool:
    """Its title is an order, before or after a colon."""
    return any(map(words.is_instruction, re.split("[:：]", item.title)[:2]))


def _first_sentence(item: Item) -> str:
    return re.split(r"(?<=[.?？。])[\s*]", item.title.strip()[:200])[0]


def _is_rule(item: Item) -> bool:
    return bool(words.RULE.search(_first_sentence(item)))


def _is_no_order(item: Item) -> bool:
    """A rule, a statement or a question."""
    opening = _first_sentence(item)
    return _is_rule(item) or bool(words.STATEMENT.search(opening) and not words.is_instruction(opening))


def _describes(item: Item) -> bool:
    return _is_no_order(item) or bool(_NARRATES.match(item.title))


def _opening(item: Item, outline: Outline) -> str:
    """The first line of text under a heading."""
    return next(filter(str.strip, islice(outline.prose_of(item).values(), 1, None)), "")


def _names_topic(title: str) -> bool:
    """ "Installation steps" are steps, "Process rules" are rules: the last word decides."""
    after = max((found.end() for found in words.PROCEDURE.finditer(title)), default=0)
    return bool(words.TOPIC.search(title, after) or words.ASIDE.search(title))


def _within(item: Item, commands: list[Snippet]) -> list[Snippet]:
    first, last = (
        bisect_left(commands, line + 1, key=lambda one: one.line) for line in (item.start, item.end)
    )
    return commands[first:last]


def _procedure(outline: Outline, run: Run, commands: list[Snippet]) -> Procedure:
    items = run.items[:MAX_STEPS]
    while run.form == "headings" and not run.named and len(items) > 2 and words.ASIDE.search(items[-1].title):
        items.pop()
    steps = (read_step(at, item, outline, _within(item, commands)) for at, item in enumerate(items, start=1))
    return Procedure(run.under[-1].title if run.under else "", tuple(steps))
