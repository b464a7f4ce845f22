"""`skillgauge benchmark`."""

from functools import partial
from pathlib import Path

import click

from daemon.older_skill import older_skill
from skillgauge.errors import SkillgaugeError
from skillgauge.lab.benchmark import formats, report
from skillgauge.lab.benchmark.recipe import benchmark_skill, workspace_of
from skillgauge.lab.laboratory import LabFlags
from skillgauge.labels import shell_word
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.documents import print_report, save_report
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_flags import CASES, FILE, lab_options, laboratory, queue_option
from skillgauge_cli.lookup import skill_on_disk
from skillgauge_cli.output import warn
from skillgauge_cli.web.viewer.rounds import holds_rounds, last_round
from store.database import Store
from store.evaluations import JudgeCache


@click.command()
@click.argument("skill")
@click.option("--evals", "--cases", "evals_file", type=CASES, help="Default: those in the skill's evals/.")
@click.option(
    "--against",
    metavar="VERSION",
    help="An older version: a folder, or its id, declared version or #N in `history`.",
)
@click.option(
    "--repeats", default=3, show_default=True, type=click.IntRange(1, 100), help="Runs a case, each way."
)
@click.option("--workspace", type=click.Path(path_type=Path, file_okay=False), help="Where rounds are kept.")
@judge_option
@click.option(
    "--view", is_flag=True, help="Run nothing; show the last round. SKILL may be a round or a workspace."
)
@click.option("--html", type=FILE, help="Write the viewer as one file, instead of serving it.")
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="For --view. Default: any free one.")
@queue_option
@lab_options
@report_options
def benchmark(
    skill: str,
    evals_file: Path | None,
    against: str | None,
    repeats: int,
    workspace: Path | None,
    use_judge: bool | None,
    view: bool,
    html: Path | None,
    port: int,
    flags: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Run cases with a skill and without it, or against an older version."""
    app = App.load(lang)
    if html and not html.parent.is_dir():
        raise SkillgaugeError("{html}: there is no folder {parent}", html=html, parent=html.parent)
    if view and as_json:
        raise SkillgaugeError("--view shows a page; the figures of a round are in its benchmark.json")
    if view:
        _show(app, last_round(_rounds_of(app, flags, skill, workspace)), html, port)
        return
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)
        lab = laboratory(app, flags, judge_for(app, use_judge, JudgeCache(store)))
        older = partial(older_skill, store, key, file, agent=lab.settings.lab.agent)
        done = benchmark_skill(
            lab,
            key,
            file,
            cases=evals_file,
            against=against,
            older=older,
            repeats=repeats,
            workspace=workspace,
        )
    document = formats.as_json(done, app.lang)
    print_report(app, as_json, document | {"folder": done.folder}, report.blocks_of(document, app.lang))
    folder = shell_word(str(done.folder))
    warn(app.tr("See the outputs with: skillgauge benchmark --view {folder}", folder=folder))
    if html and done.folder:
        _show(app, done.folder, html, port)
    if all(outcome.run.status != "ok" for outcome in done.outcomes):
        raise click.exceptions.Exit(1)


def _rounds_of(app: App, flags: LabFlags, typed: str, workspace: Path | None) -> Path:
    """The folder that was typed, or else the workspace of the skill that was."""
    if holds_rounds(folder := Path(typed).expanduser()):
        return folder
    with Store(app.folder) as store:
        return workspace_of(laboratory(app, flags), skill_on_disk(app, store, typed)[1], workspace)


def _show(app: App, folder: Path, html: Path | None, port: int) -> None:
    from skillgauge_cli.web.viewer.page import render
    from skillgauge_cli.web.viewer.server import serve_round

    page = render(folder, app.lang, served=False)  # A round that can't be read is reported here.
    if html:
        save_report(app, html, page)
    else:
        serve_round(app, folder, port)
