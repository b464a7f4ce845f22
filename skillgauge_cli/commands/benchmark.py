"""`skillgauge benchmark`."""

from pathlib import Path

import click
import msgspec

from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.lab.benchmark import formats, report
from skillgauge.lab.benchmark.running import comparable, run_benchmark
from skillgauge.lab.benchmark.workspace import choose_workspace, rounds
from skillgauge.lab.cases import CHECKUP, EVALS, PLUGIN, TRIGGERS
from skillgauge.lab.cases.formats import EXAMPLE
from skillgauge.lab.grading import Grader
from skillgauge.lab.statistics import too_few
from skillgauge.lab.trial import Bundle
from skillgauge.labels import shell_word
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources import find_homes
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.documents import print_blocks, save_report
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_session import (
    CASES,
    FILE,
    LabFlags,
    find_suite,
    fitting,
    lab_options,
    open_lab,
    queue_option,
    scorers_for,
    skill_on_disk,
    warn_of_prose,
)
from skillgauge_cli.older_skill import older_skill
from skillgauge_cli.output import print_json, warn
from skillgauge_cli.web.viewer.rounds import case_folders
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
    lab: LabFlags,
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
        _show(app, _last_round(app, skill, workspace), html, port)
        return
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)
        if not (suite := find_suite(app, file, evals_file, (*EVALS, *CHECKUP, *PLUGIN, *TRIGGERS))):
            raise SourceError(
                file.folder / "evals" / "evals.json",
                "no such file; write the cases as {example}",
                example=EXAMPLE,
            )
        evals, workspace = fitting(app, suite, comparable(suite.cases)), _workspace(app, file, workspace)
        configurations: dict[str, Bundle | None] = {"with_skill": Bundle.of(file)}
        if against:
            agent = lab.overrides.get("agent", app.settings.lab.agent)
            configurations["old_skill"] = older_skill(store, key, file, against, agent)
        else:
            configurations["without_skill"] = None
        grader = Grader(app.lang, judge_for(app, use_judge, JudgeCache(store)), scorers_for(app, suite))
        warn_of_prose(app, evals, grader.judge)
        if why := too_few(sum(map(grader.can_grade, evals)), repeats):
            warn(why.render(app.lang))
        with open_lab(app, lab, f"benchmark {key} {against}", len(evals) * repeats * 2, skill=key) as runner:
            done = run_benchmark(
                runner, grader, file.name, evals, configurations, repeats, workspace, skill_path=file.folder
            )
    document = formats.as_json(done, app.lang)
    if as_json:
        print_json(**document, folder=done.folder)
    else:
        print_blocks(app, list(report.blocks(msgspec.convert(document, report.Saved), app.lang)))
    warn(
        app.tr(
            "See the outputs with: skillgauge benchmark --view {folder}", folder=shell_word(str(done.folder))
        )
    )
    if html and done.folder:
        _show(app, done.folder, html, port)
    if all(outcome.run.status != "ok" for outcome in done.outcomes):
        raise click.exceptions.Exit(1)


def _workspace(app: App, file: SkillFile, given: Path | None) -> Path:
    roots = [root for home in find_homes(app.settings) for root in home.skill_roots()]
    return choose_workspace(file, given, roots, app.folder / "benchmarks")


def _last_round(app: App, typed: str, workspace: Path | None) -> Path:
    folder = Path(typed).expanduser()
    if not (rounds(folder) or case_folders(folder)):
        with Store(app.folder) as store:
            folder = _workspace(app, skill_on_disk(app, store, typed)[1], workspace)
    for candidate in [*reversed(rounds(folder).values()), folder]:
        if case_folders(candidate):
            return candidate.resolve()
    raise SkillgaugeError(
        "{folder}: no round has been run there; run `skillgauge benchmark` without --view", folder=folder
    )


def _show(app: App, folder: Path, html: Path | None, port: int) -> None:
    from skillgauge_cli.web.viewer.page import render
    from skillgauge_cli.web.viewer.server import serve_round

    page = render(folder, app.lang, served=False)  # A round that can't be read is reported here.
    if html:
        save_report(app, html, page)
    else:
        serve_round(app, folder, port)
