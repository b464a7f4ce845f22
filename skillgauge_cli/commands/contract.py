"""`skillgauge contract`."""

from pathlib import Path

import click

from skillgauge.lab.contract import layout
from skillgauge.lab.contract.recipe import check_contract
from skillgauge.lab.laboratory import LabFlags
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.documents import print_report
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_flags import lab_options, laboratory
from skillgauge_cli.lookup import skill_on_disk
from store.database import Store


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--workdir",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder that holds the work.",
)
@click.option(
    "--run", is_flag=True, help="Have the agent do the task there, and send it back until it passes."
)
@click.option("--skill", help="With --run: a name or folder, instead of the contract's skill.")
@click.option("--case", "case_id", metavar="ID", help="Which one, where FILE holds several cases.")
@judge_option
@lab_options
@report_options
def contract(
    file: Path,
    workdir: Path,
    run: bool,
    skill: str | None,
    case_id: str | None,
    use_judge: bool | None,
    flags: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Check a task's result against its contract."""
    app = App.load(lang)

    def look_up(typed: str) -> tuple[str, SkillFile]:
        with Store(app.folder) as store:
            return skill_on_disk(app, store, typed)

    lab = laboratory(app, flags, judge_for(app, use_judge))
    rounds = check_contract(lab, file, workdir, case_id=case_id, run=run, skill=skill, look_up=look_up)
    print_report(app, as_json, layout.record(rounds, app.lang), layout.blocks(rounds, app.lang))
    if not rounds[-1].passed:
        raise click.exceptions.Exit(1)
