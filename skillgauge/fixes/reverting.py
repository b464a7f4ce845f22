"""Takes a skill back to an earlier version: its text, its code, and what these read."""

import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from skillgauge.fixes.guards import objection_to_text
from skillgauge.fixes.managed import managed
from skillgauge.fixes.patching import as_read
from skillgauge.fixes.plan import Content, FileEdit, Plan, RefusedError, text_of
from skillgauge.lint import lint_text
from skillgauge.redact import MASK
from skillgauge.results import DECIDED, SUCCEEDED
from skillgauge.skills.catalog import SkillFile, scripts_digest
from skillgauge.skills.copies import Copies
from skillgauge.skills.document import MAX_SKILL_CHARS, SKILL_DIR, split_front
from skillgauge.skills.snapshot import Copy, list_files
from skillgauge.trends.versions import Version
from skillgauge.wording import note

_GOOD_SHARE = 0.8
_SUPPORT = ("references/", "templates/")


def last_good(earlier: Sequence[Version], faulty: Collection[str]) -> Version | None:
    """The one that ran last, of those whose uses mostly went well. `faulty` uses show a finding."""
    good = [version for version in earlier if _is_good(version, faulty)]
    return max(good, key=lambda version: version.points[-1].started_at, default=None)


def _is_good(version: Version, faulty: Collection[str]) -> bool:
    telling = [p for p in version.points if p.outcome in DECIDED and p.blame != "environment"]
    clean = sum(p.outcome in SUCCEEDED and p.blame != "skill" and p.id not in faulty for p in telling)
    return bool(clean) and clean >= _GOOD_SHARE * len(telling)


def plan_from_copy(
    key: str, skill: SkillFile, version: Version, scripts: str | None, copies: Copies, copy: Copy
) -> Plan:
    """`scripts` is the digest of those that the version ran with. Half a version is not put back."""
    plan = _plan(key, skill, version)
    same_scripts = (scripts or copy.scripts) == scripts_digest(str(skill.folder), math.inf)
    if not same_scripts and not _holds_scripts(copy, scripts):
        raise _no_scripts(version)
    plan.edits += _edits(skill.folder, copies, copy, with_scripts=not same_scripts)
    plan.cautions += [
        note("There is no copy of {name} from then, so it stays as it is.", name=name)
        for name in copy.left_out
        if not name.startswith("scripts/") and not _is_a_note(name)
    ]
    if dangers := _new_dangers(skill.text, as_read(copies.read(copy, "SKILL.md").decode())):
        plan.refusal = note("That version has a dangerous command: {evidence}", evidence=dangers[-1])
    return plan


def plan_from_history(key: str, skill: SkillFile, version: Version, scripts: str | None, text: str) -> Plan:
    """With no exact copy, from the text that a transcript holds, which is as untrusted as a patch."""
    is_whole = split_front(text)[0] is not None and MASK not in text and len(text) < MAX_SKILL_CHARS
    if not is_whole or "!`" in skill.text:  # The agent records that syntax's output in its place.
        raise RefusedError(
            note(
                "There is no exact copy of version {version}, and history holds only part of its text. "
                "`skillgauge history` shows what changed.",
                version=version.id,
            )
        )
    if scripts not in (None, scripts_digest(str(skill.folder), math.inf)):
        raise _no_scripts(version)
    path, plan = skill.folder / "SKILL.md", _plan(key, skill, version)
    before = Content.of(path)
    old = text_of(before, path)
    spelling = next((one for one in (SKILL_DIR, "${CLAUDE_SKILL_DIR}") if one in old), str(skill.folder))
    new = text.replace(SKILL_DIR, spelling) + "\n"
    saved = "\ufeff" * old.startswith("\ufeff") + (new.replace("\n", "\r\n") if "\r\n" in old else new)
    if before and as_read(old).strip() != new.strip():
        plan.edits.append(FileEdit(str(path), before, Content(saved.encode(), before.mode)))
    plan.refusal = objection_to_text(skill, new) or plan.refusal
    plan.cautions.append(note("No exact copy was kept, so only SKILL.md goes back, as a transcript has it."))
    return plan


def _plan(key: str, skill: SkillFile, version: Version) -> Plan:
    title = note("Take {skill} back to version {version}", skill=key, version=version.id)
    return Plan(action="revert", title=title, skills=[key], refusal=managed(skill.folder))


def _holds_scripts(copy: Copy, scripts: str | None) -> bool:
    """Whether the copy has all of its scripts, and they are those of this digest, if one is known."""
    is_whole = copy.listed_all and not any(name.startswith("scripts/") for name in copy.left_out)
    return is_whole and scripts in (None, copy.scripts)


def _new_dangers(present: str, restored: str) -> list[str]:
    """The dangerous commands that going back would bring in."""
    known = {one.evidence for one in lint_text(present)}
    dangers = (one for one in lint_text(restored) if one.rule == "dangerous-command" and one.fails)
    return [one.evidence for one in dangers if one.evidence not in known]


def _no_scripts(version: Version) -> RefusedError:
    return RefusedError(
        note("Version {version} ran with other scripts, of which there is no whole copy.", version=version.id)
    )


def _is_a_note(name: str) -> bool:
    """Agents keep notes beside a skill, and those belong to no version."""
    return (
        name != "SKILL.md" and name.lower().endswith(".md") and not name.startswith(("scripts/", *_SUPPORT))
    )


def _edits(folder: Path, copies: Copies, copy: Copy, *, with_scripts: bool) -> Iterator[FileEdit]:
    """Of the files that came later only scripts go, since nothing else of them is run unasked."""
    listing = list_files(str(folder))
    later = [name for name in (listing.files if listing and with_scripts else ()) if name not in copy.files]
    for name in [*copy.files, *(name for name in later if name.startswith("scripts/"))]:
        path, kept = folder / name, copy.files.get(name)
        if _is_a_note(name) or (not kept and path.is_symlink()):
            continue
        before, after = Content.of(path), Content(copies.read(copy, name), kept.mode) if kept else None
        if before != after:
            yield FileEdit(str(path), before, after)
