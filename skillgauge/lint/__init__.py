"""Static checks of a skill. A rule is one function, listed in `RULES`; nothing of the skill is run."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge.lint import danger, front, misread, references, structure, syntax
from skillgauge.lint.finding import SEVERITIES, Finding, Problem, Severity
from skillgauge.lint.subject import Subject
from skillgauge.redact import excerpt, printable, redact
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Note

__all__ = ["RULES", "Finding", "Severity", "check_rules", "lint_skill", "lint_text"]

RULES: dict[str, tuple[Severity, Callable[[Subject], Iterator[Problem]]]] = {
    "dangerous-command": ("critical", danger.dangerous_command),
    "script-syntax": ("high", syntax.script_syntax),
    "missing-file": ("high", references.missing_file),
    "front-matter": ("medium", front.front_matter),
    "yaml-misread": ("medium", misread.yaml_misread),
    "structure": ("medium", structure.structure),
    "duplicate-name": ("medium", structure.duplicate_name),
    "unreadable-file": ("medium", syntax.unreadable_file),
    "skill-spec": ("low", front.spec),
    "description-signal": ("low", structure.description_signal),
    "description-cut": ("low", structure.description_cut),
    "too-long": ("low", structure.too_long),
}
_SWITCH = re.compile(r"(?:<!--|#|--|//) ?skillgauge-disable(-line|-next-line)?:? ([a-z][a-z, -]{0,200})")


def lint_skill(
    skill: SkillFile, *, disable: Collection[str] = (), namesakes: Sequence[Path] = ()
) -> list[Finding]:
    """Most severe first. `namesakes` are the folders of other skills with this one's name."""
    return _lint(Subject(skill.text, skill.folder, namesakes), disable)


def lint_text(text: str, *, disable: Collection[str] = ()) -> list[Finding]:
    """Only the rules that need no folder."""
    return _lint(Subject(text), disable)


def check_rules(names: Collection[str]) -> None:
    if unknown := sorted(set(names) - set(RULES)):
        raise SkillgaugeError(
            "unknown lint rule {names}; the rules are {other_names}",
            names=", ".join(unknown),
            other_names=", ".join(RULES),
        )


def _lint(skill: Subject, disable: Collection[str]) -> list[Finding]:
    check_rules(disable)
    off = set(_switches(skill))
    findings = [
        Finding(
            rule,
            found.severity or severity,
            _safe(found.summary, 400),
            excerpt(found.evidence),
            _safe(found.fix, 1200),
            redact(printable(found.file)),
            found.line,
        )
        for rule, (severity, check) in RULES.items()
        if rule not in disable and (rule, "SKILL.md", None) not in off
        for found in check(skill)
        if not {(rule, found.file, None), (rule, found.file, found.line)} & off
    ]
    return sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.file, f.line or 0))


def _safe(said: Note, limit: int) -> Note:
    return Note(
        said.template, {k: excerpt(v, limit) if isinstance(v, str) else v for k, v in said.values.items()}
    )


def _switches(skill: Subject) -> Iterator[tuple[str, str, int | None]]:
    """Rule, file and line of what comments switch off."""
    for file, text in [("SKILL.md", skill.text), *((source.name, source.text) for source in skill.bundled)]:
        for number, line in enumerate(text.split("\n"), 1):
            if found := _SWITCH.search(line):
                at = {"-line": number, "-next-line": number + 1}.get(found[1])
                yield from ((rule, file, at) for rule in re.findall(r"[a-z]+(?:-[a-z]+)*", found[2]))
