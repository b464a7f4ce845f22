"""Puts a finding's change into the real SKILL.md, and leaves every other byte as it is."""

import re
from collections.abc import Sequence
from pathlib import Path

from skillgauge.fixes.guards import objection_to_command, objection_to_text
from skillgauge.fixes.managed import managed
from skillgauge.fixes.plan import Content, FileEdit, Plan, RefusedError, text_of
from skillgauge.results import Change
from skillgauge.skills.catalog import SkillFile, read_skill
from skillgauge.skills.document import SKILL_DIR, canonical
from skillgauge.skills.procedure import read_plan
from skillgauge.wording import note

_ANY_FOLDER = r"""[^\s"'`=]+"""


def plan_patch(key: str, folders: Sequence[Path], change: Change) -> Plan:
    """`folders` hold the same skill, as in two homes."""
    plan = Plan(action="fix", title=note("Mend a command of {skill}", skill=key), skills=[key])
    for folder in folders:
        path, skill = folder / "SKILL.md", read_skill(folder)
        before = Content.of(path)
        old = text_of(before, path)
        if not before or (new := patched(old, skill, change)) == old:
            raise RefusedError(note("{path} no longer has that command as one of its own.", path=str(path)))
        plan.edits.append(FileEdit(str(path), before, Content(new.encode(), before.mode)))
        plan.refusal = (
            plan.refusal
            or objection_to_command(change, skill)
            or objection_to_text(skill, as_read(new))
            or managed(folder)
        )
    return plan


def as_read(text: str) -> str:
    """As `read_skill` gives it."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def patched(text: str, skill: SkillFile, change: Change) -> str:
    """Changes the command where the skill gives it whole: not in a rule against it, or where it is mended."""
    if not (change.old.strip() and change.new.strip()):
        return text
    lines = _lines_with_commands(as_read(text))
    mended = [found.span() for found in _pattern(change.new, skill).finditer(text)]
    newline = "\r\n" if "\r\n" in text else "\n"

    def replacement(found: re.Match[str]) -> str:
        is_same = canonical(found[0], skill.name, folder=str(skill.folder)).replace("\r", "") == canonical(
            change.old, skill.name, folder=str(skill.folder)
        )
        is_mended = any(start <= found.start() and found.end() <= end for start, end in mended)
        if is_mended or not is_same or text.count("\n", 0, found.start()) + 1 not in lines:
            return found[0]
        place = found[1] if found.groups() else str(skill.folder)
        return change.new.replace("\n", newline).replace(SKILL_DIR, place)

    return _pattern(change.old, skill).sub(replacement, text)


def _pattern(words: str, skill: SkillFile) -> re.Pattern[str]:
    """A finding has one name for the skill's folder, and one line end, however the file spells them."""
    folder = f"({re.escape(str(skill.folder))}|{_ANY_FOLDER})"
    parts = (r"\r?\n".join(map(re.escape, part.split("\n"))) for part in words.split(SKILL_DIR))
    return re.compile(rf"(?<![^\s`(;&|]){folder.join(parts)}(?![^\s`);&|])")


def _lines_with_commands(text: str) -> set[int]:
    plan = read_plan(text)
    numbers = {snippet.line for snippet in plan.snippets}
    for number, line in enumerate(text.split("\n"), 1):
        if number in numbers and line.endswith("\\"):
            numbers.add(number + 1)
    return numbers - {rule.line for rule in plan.prohibitions if rule.command}
