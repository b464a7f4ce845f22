"""`skillgauge triggers`."""

from pathlib import Path
from typing import Any

import click

from daemon.lab_history import harvest_cases
from skillgauge.files import save
from skillgauge.lab.cases import TRIGGERS
from skillgauge.lab.choosing import find_suite
from skillgauge.lab.laboratory import LabFlags
from skillgauge.lab.triggers import layout
from skillgauge.lab.triggers.recipe import measure_triggers
from skillgauge.wording import Lang, tr
from skillgauge_cli.catching_up import score_first
from skillgauge_cli.context import App, report_options, spoken
from skillgauge_cli.documents import print_report
from skillgauge_cli.lab_flags import CASES, FILE, lab_options, laboratory
from skillgauge_cli.lookup import skill_on_disk
from skillgauge_cli.output import json_text, say, warn
from store.database import Store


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
    flags: LabFlags,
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
    lab = laboratory(app, flags)
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)
        if from_history:
            suite = find_suite(lab, file, cases, TRIGGERS)
            score_first(app, store)
            found = harvest_cases(store, app.settings, key, file, suite)
            print_report(app, as_json, layout.harvest_fields(found), layout.harvest_blocks(found, app.lang))
            return
    output = output or file.folder / "reports" / "trigger-eval.json"
    report = measure_triggers(
        lab, key, file, cases=cases, output=output, live=live, repeats=repeats, contract=contract
    )
    _show_and_save(app, report, output, as_json)
    if not report["passed"]:
        raise click.exceptions.Exit(1)


def _show_and_save(app: App, report: dict[str, Any], output: Path, as_json: bool) -> None:
    print_report(app, as_json, report, layout.report_blocks(report, app.lang))
    if (saved := save(output, (json_text(**report) + "\n").encode())).backup:
        warn(saved.message.render(app.lang))
    if not as_json:
        say(app.tr("The report is in {file}", file=output))
