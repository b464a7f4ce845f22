"""Findings as SARIF 2.1.0, which code-scanning services read."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from skillgauge.lint import RULES, Finding
from skillgauge.wording import Lang

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


def sarif(findings: Iterable[tuple[Path, Finding]], errors: list[str], lang: Lang) -> dict[str, Any]:
    """Each finding comes with its skill's folder. `errors` are the skills that couldn't be read."""
    rules = [
        {
            "id": name,
            "shortDescription": {"text": check.__doc__ or name},
            "defaultConfiguration": {"level": _LEVELS[severity]},
        }
        for name, (severity, check) in RULES.items()
    ]
    notices = [{"level": "error", "message": {"text": error}} for error in errors]
    run = {
        "tool": {"driver": {"name": "skillgauge", "version": version("skillgauge"), "rules": rules}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notices}],
        "results": [_result(folder, finding, lang) for folder, finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(folder: Path, finding: Finding, lang: Lang) -> dict[str, Any]:
    file, here = (folder / finding.file).absolute(), Path.cwd()
    uri = (
        quote(bytes(file.relative_to(here)).replace(b"\\", b"/"))
        if file.is_relative_to(here)
        else file.as_uri()
    )
    region = {"startLine": finding.line or 1, "snippet": {"text": finding.evidence}}
    text = f"{finding.summary.render(lang)}. {finding.fix.render(lang)}"
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": _LEVELS[finding.severity],
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},  # Brackets would make a link.
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "properties": {"severity": finding.severity},
    }
