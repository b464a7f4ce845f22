"""`skillgauge checkup`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click

from daemon.lab_history import drafted_from, history_of, keep_checkup
from skillgauge.errors import SkillgaugeError
from skillgauge.lab.checkup import layout
from skillgauge.lab.checkup.drafting import add_drafts, draft_first
from skillgauge.lab.checkup.recipe import check_up
from skillgauge.lab.checkup.results import Checkup
from skillgauge.lab.laboratory import LabFlags
from skillgauge.reports.blocks import Block, Text
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App, report_options, spoken
from skillgauge_cli.documents import print_report
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_flags import CASES, lab_options, laboratory, queue_option
from skillgauge_cli.lookup import find_skill, named_or_all, skill_on_disk, use_or_finding
from skillgauge_cli.setup.checkup_job import set_schedule
from store.checkups import past_checkups
from store.database import Store

_RUNS = 3


@click.command()
@click.argument("skill", required=False)
@click.option("--init", is_flag=True, help="Draft evals/checkup.yaml from history.")
@click.option("--from", "origin", metavar="ID", help="Draft a case from this use or finding.")
@click.option("--cases", type=CASES, help="Default: those in the skill's evals/.")
@click.option("--compare", multiple=True, metavar="MODEL", help="Run on this model too; may be repeated.")
@click.option("--runs", type=click.IntRange(1, 20), default=_RUNS, help="Of each case. Default: 3.")
@click.option("--trend", is_flag=True, help="Show past checkups and run nothing.")
@click.option("--quiet", is_flag=True, help="Print only what got worse.")
@click.option(
    "--schedule", type=click.Choice(["fortnightly", "off"]), help="Check all skills from Hermes's cron."
)
@judge_option
@queue_option
@lab_options
@report_options
def checkup(
    skill: str | None,
    init: bool,
    origin: str | None,
    cases: Path | None,
    compare: tuple[str, ...],
    runs: int,
    trend: bool,
    quiet: bool,
    schedule: str | None,
    use_judge: bool | None,
    flags: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Run a skill's own cases, and trace each failure to its layer.

    SKILL is a name or a folder; without it, every skill that has evals/checkup.yaml. Exits 1 where a run
    failed or was not measured.
    """
    app = App.load(lang)
    if init + trend + bool(schedule) + (origin is not None) + bool(cases) > 1:
        raise SkillgaugeError(app.tr("Give only one of --init, --from, --cases, --trend and --schedule."))
    if (origin is not None or cases) and not skill:
        raise click.UsageError(tr(spoken(), "--from and --cases need a SKILL"))
    if schedule:
        if skill or _has_run_options(compare, runs, flags):
            raise SkillgaugeError(
                app.tr("--schedule covers all skills, with the [lab] settings; give it alone.")
            )
        _schedule(app, schedule, as_json)
    elif trend:
        _trend(app, skill, as_json)
    elif init or origin is not None:
        _draft(app, skill, origin, as_json)
    else:
        with Store(app.folder) as store:
            skills = named_or_all(app, store, skill)
        lab, keep = laboratory(app, flags, judge_for(app, use_judge)), partial(keep_checkup, app.folder)
        reports = check_up(lab, skills, named=skill, cases=cases, runs=runs, compare=compare, keep=keep)
        _show(app, reports, layout.blocks(reports, app.lang, quiet=quiet), as_json)
        if not all(report.passed for report in reports):
            raise click.exceptions.Exit(1)


def _has_run_options(compare: tuple[str, ...], runs: int, flags: LabFlags) -> bool:
    """Whether a flag says how to run the cases, which a scheduled checkup would not follow."""
    return bool(compare or flags.overrides or flags.queue or runs != _RUNS)


def _schedule(app: App, schedule: str, as_json: bool) -> None:
    changes = list(set_schedule(app, on=schedule != "off"))
    print_report(app, as_json, {"schedule": schedule, "changes": changes}, map(Text, changes))


def _trend(app: App, typed: str | None, as_json: bool) -> None:
    with Store(app.folder) as store:
        reports = past_checkups(store, Checkup, find_skill(app, store, typed)[0] if typed else None)
    reports.sort(key=lambda report: (report.skill, report.model))
    shown = layout.table(reports, app.lang) if reports else Text(app.tr("No checkup has been run yet."))
    _show(app, reports, [shown], as_json)


def _draft(app: App, typed: str | None, prefix: str | None, as_json: bool) -> None:
    with Store(app.folder) as store:
        if typed and prefix is not None:
            (key, skill), origin = skill_on_disk(app, store, typed), use_or_finding(store, prefix)
            saved = [add_drafts(key, skill, origin.id, drafted_from(store, app.settings, key, skill, origin))]
        else:
            history = partial(history_of, store, app.settings)
            saved = list(draft_first(named_or_all(app, store, typed), history, is_named=bool(typed)))
    print_report(app, as_json, {"drafts": saved}, map(Text, layout.drafted(saved, app.lang)))


def _show(app: App, reports: list[Checkup], blocks: Iterable[Block], as_json: bool) -> None:
    print_report(app, as_json, {"checkups": [layout.record(report, app.lang) for report in reports]}, blocks)
