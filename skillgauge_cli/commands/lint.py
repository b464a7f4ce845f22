"""`skillgauge lint`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillgauge.errors import SkillgaugeError
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, say, warn

if TYPE_CHECKING:
    from skillgauge.lint import Finding


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--disable", multiple=True, metavar="RULE", help="Switch a rule off. May be repeated.")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print SARIF 2.1.0, for code scanning.")
@click.option("--skip-other-files", is_flag=True, help="Pass over files that belong to no skill.")
@report_options
def lint(
    paths: tuple[Path, ...],
    disable: tuple[str, ...],
    as_sarif: bool,
    skip_other_files: bool,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Check skills without running them.

    PATHS are skills, files inside skills, or folders of skills. Exits 1 on a high or critical finding, and 2
    if a skill can't be read.
    """
    from skillgauge.lint import check_rules, lint_skill
    from skillgauge.lint.paths import skills_at
    from skillgauge.lint.sarif import sarif

    if as_json and as_sarif:
        raise SkillgaugeError("choose one of --json and --sarif")
    app = App.load(lang)
    off = _switched_off(app, disable)
    check_rules(off)
    skills, errors = skills_at(paths, app.lang, skip_other_files=skip_other_files)
    for error in errors:
        warn(error)
    linted = [
        (skill, lint_skill(skill, disable=off, namesakes=_namesakes(skill, skills))) for skill in skills
    ]
    findings = [(skill.folder, finding) for skill, found in linted for finding in found]
    failing = sum(finding.fails for _, finding in findings)
    if as_sarif:
        print(json.dumps(sarif(findings, errors, app.lang), indent=1, ensure_ascii=False))
    elif as_json:
        print_json(skills=[_record(skill, found, app.lang) for skill, found in linted], errors=errors)
    else:
        _print_findings(app, findings)
        say(
            app.tr(
                "Skills checked: {skills}. Findings: {count}, of which high or critical: {failing}.",
                skills=len(skills),
                count=len(findings),
                failing=failing,
            )
        )
    click.get_current_context().exit(2 if errors else 1 if failing else 0)


def _switched_off(app: App, disable: tuple[str, ...]) -> list[str]:
    """By the flag or the settings. One value may name several rules, with commas between."""
    return [rule.strip() for rules in (*disable, *app.settings.lint.disable) for rule in rules.split(",")]


def _namesakes(skill: SkillFile, skills: list[SkillFile]) -> list[Path]:
    return [other.folder for other in skills if other.name == skill.name and other is not skill]


def _print_findings(app: App, findings: list[tuple[Path, "Finding"]]) -> None:
    names = {
        "critical": app.tr("critical"),
        "high": app.tr("high"),
        "medium": app.tr("medium"),
        "low": app.tr("low"),
    }
    for folder, finding in findings:
        place = f"{folder / finding.file}:{finding.line or 1}"
        say(f"{place}: {names[finding.severity]}: {finding.summary.render(app.lang)} [{finding.rule}]")
        say(f"    {finding.evidence}\n    → {finding.fix.render(app.lang)}")


def _record(skill: SkillFile, found: list["Finding"], lang: Lang) -> dict[str, Any]:
    from skillgauge.skills.procedure import read_plan

    plan = read_plan(skill.text)
    steps = [excerpt(step.title) for procedure in plan.procedures for step in procedure.steps]
    return {
        "name": excerpt(skill.name),
        "path": str(skill.folder),
        "kind": plan.kind,
        "steps": steps,
        "issues": [finding.as_json(lang) for finding in found],
    }
