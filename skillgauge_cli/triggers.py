"""`skillgauge triggers`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from daemon.once import catch_up
from skillgauge.errors import SkillgaugeError
from skillgauge.files import save
from skillgauge.lab.agents import own_home
from skillgauge.lab.trial import Bundle
from skillgauge.lab.triggers import Rules, Suite, beside, find_cases, load_cases, try_cases
from skillgauge.lab.triggers.cases import LOAD_CHECKS
from skillgauge.lab.triggers.harvest import harvest, requests_without, save_cases
from skillgauge.lab.triggers.report import trigger_report
from skillgauge.redact import excerpt
from skillgauge.reports.labels import percent, shell_word
from skillgauge.skills.catalog import SkillFile, installed_skills
from skillgauge.sources import conversations, find_homes, open_home
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.lab_session import LabFlags, lab_options, open_lab, skill_on_disk
from skillgauge_cli.output import json_text, print_json, print_table, progress, say, warn
from store.database import Store
from store.registry import known_sources
from store.requests import off_limits, requests_of

FILE = click.Path(dir_okay=False, path_type=Path)
_RATES = ("recall", "precision", "false_trigger_rate", "protocol_adherence")


@click.command()
@click.argument("skill")
@click.option("--cases", type=FILE, help="CSV or JSON. Default: the skill's evals/trigger_cases.json.")
@click.option("--live", is_flag=True, help="Ask the real agent.")
@click.option("--repeats", type=click.IntRange(1, 20), default=1, help="Live runs of each case.")
@click.option("--contract", type=FILE, help="Holds the checks that expected_checks names.")
@click.option("--harvest", "from_history", is_flag=True, help="Draft cases from history, into a new file.")
@click.option("--output", "-o", type=FILE, help="Instead of the skill's reports/trigger-eval.json.")
@lab_options
@report_options
def triggers(
    skill: str,
    cases: Path | None,
    live: bool,
    repeats: int,
    contract: Path | None,
    from_history: bool,
    output: Path | None,
    lab: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Test that a skill is loaded for the right requests, and only those.

    SKILL is a name or a folder. Exits with 1 unless every case comes out as expected.
    """
    if from_history and (live or output):
        raise click.UsageError("--harvest goes alone: review its cases before running them")
    if not live and (contract or repeats > 1):
        raise click.UsageError("--contract and --repeats need --live")
    app = App.load(lang)
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)
        cases = cases or find_cases(file)
        suite = load_cases(cases, file.name) if cases else None
        if from_history:
            _harvest(app, store, key, file, suite, as_json)
            return
    if not suite:
        raise SkillgaugeError(
            f"{file.folder / 'evals'} has no trigger_cases.json; give --cases FILE, or draft some with "
            f"--harvest"
        )
    output = output or file.folder / "reports" / "trigger-eval.json"
    if output.exists() and output.samefile(suite.file):
        raise SkillgaugeError(f"{output} holds the cases; give another --output")
    verdicts = None
    if live:
        check_outputs = None
        if contract:
            from skillgauge.lab.triggers.checks import contract_checks

            check_outputs = contract_checks(contract, suite)
        elif lacking := {check for case in suite.cases for check in case.checks} - set(LOAD_CHECKS):
            warn(
                app.tr(
                    "Without --contract FILE, these checks are not measured: {ids}",
                    ids=", ".join(sorted(lacking)),
                )
            )
        bundle, others = Bundle.of(file), rivals(app, lab, file)
        with open_lab(app, lab, f"triggers {file.folder}", len(suite.cases) * repeats, skill=key) as runner:
            verdicts = try_cases(runner, suite.cases, bundle, others, repeats, check_outputs)
    report = trigger_report(file, suite, verdicts, app.lang)
    if as_json:
        print_json(**report)
    else:
        _show(app, report)
    if suite.for_other_skills:
        warn(app.tr("{count} row(s) name another skill, and were left out.", count=suite.for_other_skills))
    if (saved := save(output, (json_text(**report) + "\n").encode())).backup:
        warn(saved.message.render(app.lang))
    if not as_json:
        say(app.tr("The report is in {file}", file=output))
    if not report["passed"]:
        raise click.exceptions.Exit(1)


def rivals(app: App, lab: LabFlags, skill: SkillFile) -> tuple[Bundle, ...]:
    """The other skills of the home that has this one, or else of all the homes of the agent under test."""
    agent = lab.overrides.get("agent", app.settings.lab.agent)
    named = app.settings.lab.home
    homes = [open_home(own_home(lab.applied_to(app)))] if named else find_homes(app.settings)
    found = [
        installed_skills(home.skill_roots()) for home in homes if named or agent in (home.agent, "command")
    ]
    own = [skills for skills in found if any(s.folder.resolve() == skill.folder.resolve() for s in skills)]
    return beside(skill, (other for skills in own[:1] or found for other in skills))


def _harvest(app: App, store: Store, key: str, file: SkillFile, suite: Suite | None, as_json: bool) -> None:
    homes = find_homes(app.settings)
    with progress(app.tr("Scoring")) as advance:
        for fault in catch_up(store, app.settings, homes, advance=advance).faults[:10]:
            warn(fault)
    scanned = [open_home(Path(home)) for home in known_sources(store) if Path(home).is_dir()]
    sources = {home.path: home for home in [*homes, *scanned]}.values()
    sessions = (session for source in sources for session in conversations(source, whole=True))
    known = list(suite.cases) if suite else []
    for earlier in sorted((file.folder / "evals").glob("harvested*.csv")):
        known += load_cases(earlier, file.name).cases
    others = requests_without(file.name, sessions, *off_limits(store))
    cases = harvest(file, suite.rules if suite else Rules(), requests_of(store, key), others, known, app.lang)
    saved = save_cases(file.folder / "evals", file.name, cases) if cases else None
    if as_json:
        print_json(skill_name=file.name, file=saved, cases=cases)
    elif saved:
        print_table(
            ("", ""),
            ((f or "", str(n)) for f, n in Counter(case.family for case in cases).items()),
            right={1},
        )
        say(
            app.tr(
                "{count} case(s), all guesses from your own requests. Correct should_trigger, clear "
                "guessed, then:",
                count=len(cases),
            )
        )
        say(f"  skillgauge triggers {shell_word(str(file.folder))} --cases {shell_word(str(saved))}")
    else:
        say(app.tr("History holds no request that is not a case already."))


def _show(app: App, report: dict[str, Any]) -> None:
    def row(name: str, figures: dict[str, Any]) -> list[str]:
        size = sum(count for kind, count in figures["counts"].items() if not kind.startswith("checks"))
        return [name, str(size), *(percent(figures[rate]) for rate in _RATES)]

    say(
        f"{report['skill_name']} · "
        f"{app.tr('live test') if report['live'] else app.tr('smoke test, by wording alone')}\n"
    )
    head = [
        app.tr("Family"),
        app.tr("Cases"),
        app.tr("Recall"),
        app.tr("Precision"),
        app.tr("False triggers"),
        app.tr("Protocol adherence"),
    ]
    rows = [row(app.tr("all cases"), report), *(row(*family) for family in report["families"].items())]
    print_table(head, rows, right=range(1, 6))
    say()
    wrong = {
        "false_negative": app.tr("missed"),
        "false_positive": app.tr("false trigger"),
        "not_measured": app.tr("not measured"),
    }
    for case in report["cases"]:
        failed = [check for check in case["checks"] if check["passed"] is False]
        if case["conclusion"] in wrong or failed:
            say(
                f"{wrong.get(case['conclusion'], app.tr('check failed'))} [{case['id']}] "
                f"{excerpt(case['prompt'], 100)}"
            )
            say(f"  {case['reason']}")
            if case["taken_by"]:
                say("  " + app.tr("loaded instead: {skills}", skills=", ".join(case["taken_by"])))
            for check in failed:
                say(f"  {check['id']}: {check['evidence']}")
    if report["guessed"]:
        say(app.tr("{count} case(s) rest on a guess from history.", count=report["guessed"]))
    say(report["evidence"])
