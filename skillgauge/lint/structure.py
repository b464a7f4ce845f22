"""Rules about the description and the shape of SKILL.md."""

import re
from collections.abc import Iterator

from skillgauge.lint.finding import Problem
from skillgauge.lint.subject import Subject
from skillgauge.skills.document import field
from skillgauge.wording import note

MAX_LINES = 500
HERMES_LIMIT, HERMES_KEEPS = 60, 57

_SIGNAL = re.compile(
    r"\b(?:when(?:ever)?|triggers?|triggered|if (?:the |a )?users?|if (?:you|asked)"
    r"|(?:use|used|invoke|activates?)(?: (?:this|it))?(?: skill)? (?:for|to|if|on|after|before|during"
    r"|proactively))\b"
    r"|[当當在][^。\n]{1,80}?[时時]|[时時]候?，?(?:使用|调用|启用)|触发|觸發|适用|適用|用于|用於|用来|使用场景|用户(?:说|要|想|提|问|需)",
    re.IGNORECASE,
)


def structure(skill: Subject) -> Iterator[Problem]:
    """The body must hold instructions, and close its code blocks."""
    outline = skill.outline
    if len(outline.prose) <= len(outline.headings) and not outline.fences:
        fix = note("Write the steps or the knowledge that the agent needs.")
        yield Problem(note("The skill has no instructions"), skill.text.strip().rpartition("\n")[2], fix)
    for fence in outline.fences[-1:]:
        opening = outline.lines[fence.start - 1]
        rest = "".join(
            outline.lines[fence.start + len(fence.text.removesuffix("\n").split("\n")) - (not fence.text) :]
        )
        if opening.lstrip().startswith(("```", "~~~")) and not rest.strip():
            fix = note("Close it; an example that holds code blocks needs a longer fence.")
            yield Problem(note("A code block is never closed"), opening, fix, fence.start)


def duplicate_name(skill: Subject) -> Iterator[Problem]:
    """Two skills must not share a name."""
    for other in skill.namesakes[:5]:
        yield Problem(
            note("{folder} and {other} have the same name", folder=str(skill.folder), other=str(other)),
            f"name: {field(skill.text, 'name') or other.name}",
            note("Rename or remove one: an agent may load either."),
            skill.line_of("name"),
        )


def description_signal(skill: Subject) -> Iterator[Problem]:
    """The description should say when to use the skill."""
    description = field(skill.text, "description")
    if description and not _SIGNAL.search(description) and not field(skill.text, "when_to_use"):
        yield Problem(
            note("The description doesn't say when to use the skill"),
            description,
            note('Add "Use when …" with the words that a user would say.'),
            skill.line_of("description"),
        )


def description_cut(skill: Subject) -> Iterator[Problem]:
    """The description should say when to use the skill before Hermes cuts it."""
    description = field(skill.text, "description")
    signal = _SIGNAL.search(description)
    if signal and len(description) > HERMES_LIMIT and min(signal.end(), signal.start() + 4) > HERMES_KEEPS:
        yield Problem(
            note("Hermes cuts the description before it says when to use the skill"),
            description[:HERMES_KEEPS] + "...",
            note("Say when to use it within the first {count} characters.", count=HERMES_KEEPS),
            skill.line_of("description"),
        )


def too_long(skill: Subject) -> Iterator[Problem]:
    """SKILL.md should stay under 500 lines."""
    lines = skill.text.removesuffix("\n").split("\n")
    if len(lines) >= MAX_LINES:
        yield Problem(
            note("SKILL.md has {count} lines", count=len(lines)),
            f"{len(lines)} ≥ {MAX_LINES}",
            note("Move details into references/, which the agent reads only when it needs them."),
            MAX_LINES,
        )
