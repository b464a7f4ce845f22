"""`skillgauge triggers`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from daemon.once import catch_up
from skillgauge.errors import SkillgaugeError
from skillgauge.files import save
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS, Case, Rules, Suite, load_cases
from skillgauge.lab.cases.table import take_checks
from skillgauge.lab.checks.base import Unmade
from skillgauge.lab.trial import Bundle
from skillgauge.lab.triggers.harvest import harvest, requests_without, save_cases
from skillgauge.lab.triggers.live import about_loading, try_cases
from skillgauge.lab.triggers.report import trigger_report
from skillgauge.labels import percent, shell_word
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources import conversations, find_homes, open_home
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App, report_options, spoken
from skillgauge_cli.lab_session import (
    CASES,
    FILE,
    LabFlags,
    find_suite,
    fitting,
    lab_options,
    open_lab,
    own_agent,
    rivals,
    skill_on_disk,
)
from skillgauge_cli.output import json_text, print_json, print_table, progress, say, warn
from store.database import Store
from store.registry import known_sources
from store.requests import off_limits, own_history

_RATES = ("recall", "precision", "false_trigger_rate", "protocol_adherence")


@click.command()
@click.argument("skill")
@click.option("--cases", type=CASES, help="Default: those in the skill's evals/.")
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
        raise click.UsageError(tr(spoken(), "--harvest goes alone: review its cases before running them"))
    if not live and (contract or repeats > 1):
        raise click.UsageError(tr(spoken(), "--contract and --repeats need --live"))
    app = App.load(lang)
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)
        if from_history:
            _harvest(app, store, key, file, find_suite(app, file, cases, TRIGGERS), as_json)
            return
    suite = find_suite(app, file, cases, (*TRIGGERS, *CHECKUP, *PLUGIN, *EVALS))
    if not suite:
        raise SkillgaugeError(
            "{path} has no trigger_cases.json; give --cases FILE, or draft some with --harvest",
            path=file.folder / "evals",
        )
    suite.cases = fitting(app, suite, about_loading(suite.cases))
    output = output or file.folder / "reports" / "trigger-eval.json"
    if output.exists() and output.samefile(suite.file):
        raise SkillgaugeError("{output} holds the cases; give another --output", output=output)
    verdicts = None
    if live:
        _take_contract(app, suite, file, contract)
        bundle, others = Bundle.of(file), rivals(app, lab, file)
        with open_lab(app, lab, f"triggers {file.folder}", len(suite.cases) * repeats, skill=key) as runner:
            verdicts = try_cases(runner, suite.cases, bundle, others, repeats)
    report = trigger_report(file, suite, verdicts, app.lang)
    _show_and_save(app, report, output, as_json)
    if not report["passed"]:
        raise click.exceptions.Exit(1)


def _take_contract(app: App, suite: Suite, file: SkillFile, contract: Path | None) -> None:
    """Gives the cases the checks that they name, or says which of those go unmeasured."""
    if contract:
        take_checks(suite, load_cases(contract, file))
    elif lacking := {c.id for case in suite.cases if case.line for c in case.checks if isinstance(c, Unmade)}:
        warn(
            app.tr(
                "Without --contract FILE, these checks are not measured: {ids}",
                ids=", ".join(sorted(lacking)),
            )
        )


def _show_and_save(app: App, report: dict[str, Any], output: Path, as_json: bool) -> None:
    if as_json:
        print_json(**report)
    else:
        _show(app, report)
    if (saved := save(output, (json_text(**report) + "\n").encode())).backup:
        warn(saved.message.render(app.lang))
    if not as_json:
        say(app.tr("The report is in {file}", file=output))


def _harvest(app: App, store: Store, key: str, file: SkillFile, suite: Suite | None, as_json: bool) -> None:
    homes = find_homes(app.settings)
    with progress(app.tr("Scoring")) as advance:
        for fault in catch_up(store, app.settings, homes, advance=advance).faults[:10]:
            warn(fault)
    scanned = [open_home(Path(home)) for home in known_sources(store) if Path(home).is_dir()]
    agent = own_agent(app, file)
    sources = {home.path: home for home in [*homes, *scanned] if agent in (None, home.agent)}.values()
    sessions = (session for source in sources for session in conversations(source, whole=True))
    known = list(suite.cases) if suite else []
    for earlier in sorted((file.folder / "evals").glob("harvested*.csv")):
        known += load_cases(earlier, file, named=False).cases
    others = requests_without(file.name, sessions, *off_limits(store))
    own = [(use, evidence.request) for use, evidence in own_history(store, key, agent) if evidence.request]
    cases = harvest(file, suite.rules if suite else Rules(), own, others, known, app.lang)
    saved = save_cases(file.folder / "evals", file.name, cases) if cases else None
    if as_json:
        print_json(skill_name=file.name, file=saved, cases=list(map(_harvested, cases)))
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


def _harvested(case: Case) -> dict[str, Any]:
    fields = case.model_dump(include={"id", "prompt", "family", "notes", "guessed"})
    return fields | {"should_trigger": case.wants_load}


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
