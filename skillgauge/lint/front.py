"""Rules about what the front matter holds: what agents need, and what the Agent Skills spec asks."""

import re
import unicodedata
from collections.abc import Iterator

from skillgauge.lint.finding import Problem
from skillgauge.lint.front_yaml import holds_secret
from skillgauge.lint.subject import Subject
from skillgauge.skills.document import field
from skillgauge.skills.document import front_matter as fields
from skillgauge.wording import Note, note

MAX_NAME = 64
MAX_DESCRIPTION = 1024
MAX_COMPATIBILITY = 500


def front_matter(skill: Subject) -> Iterator[Problem]:
    """Front matter must be YAML with a name and a description that every agent accepts."""
    fix = note("Start the file with `name:` and `description:` between two `---` lines.")
    if not skill.front:
        first = skill.text.lstrip().partition("\n")[0]
        unclosed = first.rstrip() == "---"
        yield Problem(
            note("Front matter is never closed") if unclosed else note("No front matter"), first, fix, 1
        )
        return
    if not skill.text.startswith("---"):
        summary = note("Agents don't find front matter after a blank line or a space")
        yield Problem(summary, "---", note("Make `---` the very start of the file."), 1)
    yield from skill.front.faults
    for key in ("name", "description"):
        if not field(skill.text, key) and not skill.front.faults and not skill.front.is_written(key):
            summary = note("Front matter has no {key}", key=key)
            yield Problem(summary, skill.front.source, fix, skill.line_of(key))
    yield from _beyond_limits(skill)


def _beyond_limits(skill: Subject) -> Iterator[Problem]:
    if len(name := field(skill.text, "name")) > MAX_NAME:
        summary = note("The name is over {limit} characters, so Codex skips the skill", limit=MAX_NAME)
        yield Problem(summary, name, note("Shorten the name and the folder's name."), skill.line_of("name"))
    if len(description := field(skill.text, "description")) > MAX_DESCRIPTION:
        yield Problem(
            note("The description is over {limit} characters", limit=MAX_DESCRIPTION),
            description,
            note("Keep what the skill does and when to use it, and move the rest into the body."),
            skill.line_of("description"),
        )
    metadata = fields(skill.text).get("metadata")
    if metadata and not isinstance(metadata, dict) and metadata not in ("null", "~"):
        yield Problem(
            note("metadata is not a map, so Codex skips the skill"),
            skill.text.split("\n")[skill.line_of("metadata") - 1],
            note("Write indented `key: value` lines under it."),
            skill.line_of("metadata"),
        )


def spec(skill: Subject) -> Iterator[Problem]:
    """Front matter should keep to the Agent Skills spec, also where agents are lenient."""
    name = fields(skill.text).get("name")
    if isinstance(name, str) and (name := name.strip()):
        for summary, fix in _name_faults(name, skill.folder.name if skill.folder else None):
            yield Problem(summary, f"name: {name}", fix, skill.line_of("name"))
    needs = fields(skill.text).get("compatibility")
    if needs is not None and not (isinstance(needs, str) and 0 < len(needs.strip()) <= MAX_COMPATIBILITY):
        yield Problem(
            note(
                "The Agent Skills spec wants compatibility to be a text of 1 to {limit} characters",
                limit=MAX_COMPATIBILITY,
            ),
            skill.text.split("\n")[skill.line_of("compatibility") - 1],
            note("Agents load it all the same. To publish it, say what it needs in one sentence."),
            skill.line_of("compatibility"),
        )


def _name_faults(name: str, folder: str | None) -> Iterator[tuple[Note, Note]]:
    slug = (
        "-".join(re.findall(r"[a-z0-9]+", name.lower())) if name.isascii() and not holds_secret(name) else ""
    )
    rename = note(
        "Agents load it all the same. To publish it, use a name such as {name}.", name=slug or "my-skill"
    )
    words = name.split("-")
    if name != name.lower() or not all(word.isalnum() for word in words if word):
        yield (
            note("The Agent Skills spec allows only lowercase letters, digits and hyphens in a name"),
            rename,
        )
    elif not all(words):
        yield (
            note("The Agent Skills spec allows no hyphen at either end of a name, and no two in a row"),
            rename,
        )
    elif not name.isascii():
        yield (
            note("Some validators of the Agent Skills spec allow only a-z, 0-9 and hyphens in a name"),
            rename,
        )
    if folder and unicodedata.normalize("NFKC", folder) != unicodedata.normalize("NFKC", name):
        yield (
            note("The Agent Skills spec wants the name to match its folder, {folder}", folder=folder),
            note("Agents load it all the same. To publish it, give both the same name."),
        )
