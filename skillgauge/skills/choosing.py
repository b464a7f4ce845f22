"""Decides which numbered things in a skill are its steps.

The surest form is taken: what calls itself a step ("Step 1", "第一步"); then numbers under a heading such as
"Workflow", or numbered headings that give orders; then any other numbered list that is not a small part of a
long text; then the numbered comments of an only block of code, or bullets under "Steps".

Steps of the form "Term: meaning" can be taken for definitions, and lists under several equal headings are
taken for alternatives even where they are meant in sequence.
"""

import re
from collections.abc import Callable
from itertools import islice

from skillgauge.skills import vocabulary as words
from skillgauge.skills.outline import Item, Outline
from skillgauge.skills.runs import Run, bullet_runs, comment_runs, numbered_runs
from skillgauge.skills.snippets import Snippet, within

NONE, LIKELY, HEADED, NAMED = range(4)  # How sure it is that a run is a procedure.
MAX_STEPS = 100
_MOST_RUNS = 1000
_LABEL = re.compile(  # A term, alone or with its meaning.
    r"\*\*[^*]+(?:\*\*\s*[:：(（—–-]|[:：.。]\*\*)"
    r"|[^:：`]{1,30}(?:[:：]| [—–-] )\s*[^\s`]|\S{1,4}$|[a-zA-Z]+$"
)
_ANNOUNCES = words.Wording(r"(?:(?:these|following) steps|(?:以下|如下|下列)步[骤驟]\w{0,4})\W{0,3}[:：]\W*$")
_EXPLAINS = words.Wording(r"how (?:it|this) works|原理|机制")
_NARRATES = re.compile(  # What a program does: "`x` writes…", "Reads the…".
    r"`[^`]+` (?!as |plus )[a-z]+s |\W{0,4}[A-Z][a-z]+[^\Wsu]s\b[^:：]|(?:脚本|系统|程序|工具)(?:会|将|自动)"
)
_CALLED_STEPS = words.Wording(rf"\W*(?:{words.STEPS})\W*\Z")


def chosen_runs(outline: Outline, commands: list[Snippet]) -> list[Run]:
    """Several are alternatives."""
    rated = _rated(outline, commands) or _rated_comments(outline, commands)
    if not rated:
        return list(islice(filter(_is_called_steps, bullet_runs(outline)), 1))
    strongest = max(strength for strength, _ in rated)
    best = [run for strength, run in rated if strength == strongest]
    labelled = [run for _, run in rated if is_alternative(run)]
    if len(labelled) > 1 and (len(best) > 1 or best[0] in labelled):
        return labelled
    return _main_of(best, commands) if strongest == HEADED else best


def _rated(outline: Outline, commands: list[Snippet]) -> list[tuple[int, Run]]:
    """The runs that may be procedures, with their strength. One inside another is a part of its step."""
    rated: list[tuple[int, Run]] = []
    for run in numbered_runs(outline)[:_MOST_RUNS]:
        start = run.items[0].start
        if any(outer.items[0].start <= start < outer.items[-1].end for _, outer in rated[-3:]):
            continue
        if strength := _strength(run, outline, commands):
            rated.append((strength, run))
    return rated


def _rated_comments(outline: Outline, commands: list[Snippet]) -> list[tuple[int, Run]]:
    """Among several blocks of code, one with numbered comments is an example."""
    run = next(comment_runs(outline), None) if len(outline.fences) == 1 else None
    return [(LIKELY, run)] if run and _strength(run, outline, commands) else []


def _main_of(runs: list[Run], commands: list[Snippet]) -> list[Run]:
    """A plain "Workflow" outranks "Review process", unless it only sums up another of them."""
    plain = next(filter(_is_plainly_headed, runs), None)
    if not plain:
        return runs
    return [next((run for run in runs if _spells_out(run, plain, commands)), plain)]


def _is_plainly_headed(run: Run) -> bool:
    """Its heading says next to nothing but that it is a procedure."""
    return bool(run.under) and len("".join(words.PROCEDURE.split(run.under[-1].title)).strip()) < 3


def _is_called_steps(run: Run) -> bool:
    """Of bullets: their heading is "Steps", or the line before them announces steps."""
    if len(run.items) < 2:
        return False
    if run.under and _CALLED_STEPS.match(run.under[-1].title):
        return True
    is_announced = bool(_ANNOUNCES.search(run.lead_in))
    return is_announced and not any(_names_topic(heading.title) for heading in run.under[1:])


def _spells_out(run: Run, summary: Run, commands: list[Snippet]) -> bool:
    """It gives at length, and with commands, what the other only lists."""

    def has_command(item: Item) -> bool:
        return bool(within(item, commands))

    is_as_long = len(run.items) >= len(summary.items)
    return is_as_long and _share(run, has_command) > 1 / 2 and not _share(summary, has_command)


def is_alternative(run: Run) -> bool:
    """One of its two nearest headings, or the line before it, marks it as one way among several."""
    titles = [heading.title for heading in run.under[-2:] if heading.level > 1]
    return any(map(_labels_alternative, (*titles, run.lead_in)))


def _labels_alternative(title: str) -> bool:
    """ "Quick mode" does, and a bare "Workflow" doesn't. Chinese has no spaces to count words by."""
    says_more = not title.isascii() or len(title.split()) > 1
    return says_more and bool(words.ALTERNATIVE.search(title))


def _strength(run: Run, outline: Outline, commands: list[Snippet]) -> int:
    """Numbered things are steps unless their heading, their wording or their place speaks against it."""
    titles = _section_titles(run, outline)
    nearest = titles[-1] if titles else ""
    headed = bool(words.PROCEDURE.search(nearest)) or is_alternative(run)
    if len(run.items) < 2 and not _may_have_one_step(run, headed=headed):
        return NONE
    if run.named:
        return NONE if _is_beside_the_work(run, outline, titles, nearest) else NAMED
    if _is_under_topic(run, titles) or _reads_as_no_steps(run, nearest, headed=headed):
        return NONE
    if run.form == "headings":
        return _strength_of_headings(run, outline, commands, nearest, headed=headed)
    return HEADED if headed else _strength_of_unheaded(run, outline, commands, titles)


def _section_titles(run: Run, outline: Outline) -> list[str]:
    """Those above it, without the title of the whole skill."""
    return [heading.title for heading in run.under if heading.level > 1 or heading is not outline.headings[0]]


def _may_have_one_step(run: Run, *, headed: bool) -> bool:
    """Only a list under a procedure's heading, or a heading that calls itself a step."""
    if run.form == "list":
        return headed
    return run.named and run.form == "headings"


def _is_beside_the_work(run: Run, outline: Outline, titles: list[str], nearest: str) -> bool:
    """Steps of an example or of troubleshooting, or of a set-up that is the lesser part of the skill."""
    prepares = bool(words.SETUP.search(nearest)) and _part_taken_by(run, outline) < 1 / 2
    return prepares or any(map(words.ASIDE.search, titles))


def _is_under_topic(run: Run, titles: list[str]) -> bool:
    """Such as "Rules". An alternative's own heading may name one, as "Mode 2: errors" does."""
    topics = [title for title in titles if _names_topic(title)]
    return bool(topics) and not (topics == [titles[-1]] and is_alternative(run))


def _reads_as_no_steps(run: Run, title: str, *, headed: bool) -> bool:
    """Its items are mostly rules, or statements, or tell how a program works."""
    if _share(run, _is_rule) > 1 / 2:
        return True
    if not headed and _share(run, _is_no_order) >= 1 / 2:
        return True
    return bool(_EXPLAINS.search(title)) and _share(run, _describes) >= 1 / 2


def _part_taken_by(run: Run, outline: Outline) -> float:
    """Of the lines that follow the front matter."""
    first = outline.prose[0].start if outline.prose else 0
    return (run.items[-1].end - run.items[0].start) / max(len(outline.lines) - first, 1)


def _strength_of_headings(
    run: Run, outline: Outline, commands: list[Snippet], title: str, *, headed: bool
) -> int:
    """Numbered headings under `title` are steps if they give orders or each run a few commands."""
    instructs = _share(run, _instructs)
    is_catalogue = _share(run, lambda item: len(within(item, commands)) > 3) > 1 / 2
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
    is_placed = not titles or any(map(_introduces_work, titles))
    return LIKELY if is_placed or _part_taken_by(run, outline) > 1 / 15 else NONE


def _introduces_work(title: str) -> bool:
    return bool(words.PROCEDURE.search(title) or words.USAGE.search(title))


def _share(run: Run, holds: Callable[[Item], object]) -> float:
    items = run.items[:MAX_STEPS]
    return sum(bool(holds(item)) for item in items) / len(items)


def _share_running(run: Run, commands: list[Snippet]) -> float:
    """The share of its items that run a few commands."""
    return _share(run, lambda item: 0 < len(within(item, commands)) <= 3)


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
    after = words.PROCEDURE.last_end(title)
    return bool(words.TOPIC.search(title, after) or words.ASIDE.search(title))
