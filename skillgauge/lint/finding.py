"""What a lint rule reports."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from skillgauge.wording import Lang, Note

Severity = Literal["critical", "high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = ("critical", "high", "medium", "low")


class Problem(NamedTuple):
    """A finding before it has its rule's name. `severity` is given where it is less than the rule's."""

    summary: Note
    evidence: str
    fix: Note
    line: int | None = None
    file: str = "SKILL.md"
    severity: Severity | None = None


class Finding(Struct, frozen=True):
    """`file` is relative to the skill's folder, and `evidence` has had its secrets removed."""

    rule: str
    severity: Severity
    summary: Note
    evidence: str
    fix: Note
    file: str = "SKILL.md"
    line: int | None = None

    @property
    def fails(self) -> bool:
        return self.severity in ("critical", "high")

    def as_json(self, lang: Lang = "en") -> dict[str, Any]:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "summary": self.summary.render(lang),
            "evidence": self.evidence,
            "suggestedFix": self.fix.render(lang),
            "file": self.file,
            "line": self.line,
        }
