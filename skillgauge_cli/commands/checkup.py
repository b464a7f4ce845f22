"""`checkup`."""

from pathlib import Path

import click

from skillgauge import labels
from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.judge import Judge
from skillgauge.lab.cases import CHECKUP, EVALS, FROM_USES, PLUGIN, TRIGGERS, Suite, usual_cases
from skillgauge.lab.checks.embedding import Embedder
from skillgauge.lab.checkup import layout
from skillgauge.lab.checkup.changes import worsened
from skillgauge.lab.checkup.examination import Examination
from skillgauge.lab.checkup.probes import probe
from skillgauge.lab.checkup.results import Checkup
from skillgauge.lab.drafts import Draft, first_drafts, save_drafts
from skillgauge.lab.trial import Bundle
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App, report_options, spoken
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_session import (
    CASES,
    LabFlags,
    drafted_from,
    find_suite,
    fitting,
    lab_options,
    open_lab,
    own_agent,
    queue_option,
    runnable,
    scorers_for,
    skill_on_disk,
    warn_of_prose,
)
from skillgauge_cli.lookup import find_skill, installed, use_or_finding
from skillgauge_cli.output import print_json, print_table, say, warn
from skillgauge_cli.setup.checkup_job import set_schedule
from store.checkups import past_checkups, save_checkup
from store.database import Store
from store.requests import own_history


@click.command()
@click.argument("skill", required=False)
@click.option("--init", is_flag=True, help="Draft evals/checkup.yaml from history.")
@click.option("--from", "origin", metavar="ID", help="Draft a case from this use or finding.")
@click.option("--cases", type=CASES, help="Default: those in the skill's evals/.")
@click.option("--compare", multiple=True, metavar="MODEL", help="Run on this model too; may be repeated.")
@click.option("--runs", type=click.IntRange(1, 20), default=3, help="Of each case. Default: 3.")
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
    lab: LabFlags,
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
        if skill or compare or lab.overrides or lab.queue or runs != 3:
            raise SkillgaugeError(
                app.tr("--schedule covers all skills, with the [lab] settings; give it alone.")
            )
        changes = list(set_schedule(app, on=schedule != "off"))
        print_json(schedule=schedule, changes=changes) if as_json else say("\n".join(changes))
    elif trend:
        _trend(app, skill, as_json)
    elif init:
        _show_drafts(app, _first_drafts(app, skill), as_json)
    elif skill and origin is not None:
        _show_drafts(app, [_draft_from(app, skill, origin)], as_json)
    else:
        reports = _run(app, lab, _prepare(app, skill, cases, runs, lab), compare, judge_for(app, use_judge))
        _show(app, reports, as_json=as_json, quiet=quiet)
        if not all(report.passed for report in reports):
            raise click.exceptions.Exit(1)


def _chosen(app: App, store: Store, typed: str | None) -> dict[str, SkillFile]:
    return dict([skill_on_disk(app, store, typed)]) if typed else installed(app, store)


def _suite(app: App, skill: SkillFile, given: Path | None, *, is_named: bool) -> Suite | None:
    """Unless the skill was named, only its checkup's own files count, and a draft stops nothing."""
    if is_named:
        return find_suite(app, skill, given, (*CHECKUP, *EVALS, *PLUGIN, *TRIGGERS))
    if not (suite := usual_cases(skill, CHECKUP)):
        return None
    if not skill.text:
        raise SourceError(skill.folder / "SKILL.md", "empty, or can't be read")
    try:
        return runnable(app, suite)
    except SkillgaugeError as draft:
        warn(str(draft))
        return None


def _prepare(app: App, typed: str | None, given: Path | None, runs: int, lab: LabFlags) -> list[Examination]:
    """Every file is read before anything is probed or run."""
    with Store(app.folder) as store:
        skills = _chosen(app, store, typed)
    found = {key: _suite(app, skill, given, is_named=bool(typed)) for key, skill in skills.items()}
    suites = {key: suite for key, suite in found.items() if suite}
    if not suites:
        command = f"skillgauge checkup {labels.shell_word(typed) if typed else 'SKILL'} --init"
        raise SkillgaugeError(
            app.tr("There are no cases to run. Draft some with: {command}", command=command)
        )
    if left := len(skills) - len(suites):
        warn(app.tr("{count} skill(s) have no cases to run, and are left out.", count=left))
    if lab.queue:
        warn(app.tr("What the skills need is not probed: the runs are made on other machines."))
    embedder = Embedder(app.settings.lab.embedding_model, app.folder / "models")
    return [
        Examination(
            key,
            skills[key],
            Bundle.of(skills[key]),
            fitting(app, suite, suite.cases),
            scorers_for(app, suite, embedder),
            [] if lab.queue else probe(skills[key], suite.needs, lab.applied_to(app)),
            runs,
        )
        for key, suite in suites.items()
    ]


def _run(
    app: App, lab: LabFlags, exams: list[Examination], compare: tuple[str, ...], judge: Judge | None
) -> list[Checkup]:
    models = list(dict.fromkeys([lab.overrides.get("model") or app.settings.lab.model, *compare]))
    for exam in exams:
        warn_of_prose(app, exam.cases, judge)
        for found in exam.probes:
            if found.ok is False:
                warn(f"{exam.key}: {found.evidence.render(app.lang)}")
    if any(exam.needs_embedding for exam in exams) and (fault := exams[0].scorers.embedder.fault):
        warn(app.tr("Quality goes without similarity: {why}", why=fault.render(app.lang)))
    keys, size = [exam.key for exam in exams], len(models) * sum(len(exam.slots()) for exam in exams)
    reports = []
    with open_lab(app, lab, f"checkup {keys}", size, skill=keys[0] if len(keys) == 1 else None) as runner:
        for exam in exams:
            for model in models:
                reports.append(report := exam.run(runner, model, judge))
                with Store(app.folder) as store:
                    report.worse = list(worsened(report, past_checkups(store, exam.key)))
                    save_checkup(store, report)
    return reports


def _show(app: App, reports: list[Checkup], *, as_json: bool, quiet: bool) -> None:
    if as_json:
        print_json(checkups=[layout.record(report, app.lang) for report in reports])
        return
    blocks = ("\n".join((layout.news if quiet else layout.details)(report, app.lang)) for report in reports)
    if text := "\n\n".join(filter(None, blocks)):
        say(text)
    if len(reports) > 1 and not quiet:
        say()
        _table(app, reports)


def _table(app: App, reports: list[Checkup]) -> None:
    figures = [title.render(app.lang) for title in layout.DIMENSIONS.values()]
    rows = (
        [
            report.skill,
            layout.model_of(report),
            labels.local_time(report.at),
            *(labels.percent(report.dimensions[name].value) for name in layout.DIMENSIONS),
            labels.usd(report.cost_usd),
            layout.verdict(report, app.lang),
        ]
        for report in reports
    )
    head = [app.tr("Skill"), app.tr("Model"), app.tr("When"), *figures, app.tr("Cost"), ""]
    print_table(head, rows, right=range(3, 9))


def _trend(app: App, typed: str | None, as_json: bool) -> None:
    with Store(app.folder) as store:
        reports = past_checkups(store, find_skill(app, store, typed)[0] if typed else None)
    if reports or as_json:
        reports.sort(key=lambda report: (report.skill, report.model))
        _show(app, reports, as_json=True, quiet=False) if as_json else _table(app, reports)
    else:
        say(app.tr("No checkup has been run yet."))


def _first_drafts(app: App, typed: str | None) -> list[dict[str, object]]:
    """For all skills, only those with a history and no cases."""
    saved = []
    with Store(app.folder) as store:
        for key, skill in _chosen(app, store, typed).items():
            file = skill.folder / "evals" / CHECKUP[0]
            own = own_history(store, key, own_agent(app, skill))
            uses = sum(not use.skipped for use, _ in own)
            if typed or (uses and not file.exists()):
                saved.append(_save(app, key, file, first_drafts(skill, own), uses))
    return saved


def _draft_from(app: App, typed: str, prefix: str) -> dict[str, object]:
    with Store(app.folder) as store:
        (key, skill), origin = skill_on_disk(app, store, typed), use_or_finding(store, prefix)
        drafts = drafted_from(app, store, key, skill, origin)
    if (file := skill.folder / "evals" / CHECKUP[0]).exists():
        file = file.with_name(FROM_USES.format(origin.id))
    return _save(app, key, file, drafts, len(drafts))


def _save(app: App, key: str, file: Path, drafts: list[Draft], uses: int) -> dict[str, object]:
    if file.exists():
        raise SkillgaugeError(app.tr("{path} exists already, and is left as it is.", path=file))
    save_drafts(file, drafts)
    return {"skill": key, "path": str(file), "cases": len(drafts), "uses": uses}


def _show_drafts(app: App, drafts: list[dict[str, object]], as_json: bool) -> None:
    if as_json:
        print_json(drafts=drafts)
        return
    for draft in drafts:
        say(app.tr("Drafted {cases} case(s) from {uses} use(s) in {path}", **draft))
    if drafts:
        say(app.tr("Read them, then delete the line `draft: true`."))
    else:
        say(app.tr("No skill without cases has a history. Run `skillgauge scan`, or name a skill."))
