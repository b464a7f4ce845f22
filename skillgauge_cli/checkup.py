"""`checkup`."""

import click

from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.files import save
from skillgauge.lab.checkup import layout
from skillgauge.lab.checkup.cases import CASES_FILE, read_suite
from skillgauge.lab.checkup.changes import worsened
from skillgauge.lab.checkup.drafts import draft_cases, draft_text
from skillgauge.lab.checkup.embedding import Embedder
from skillgauge.lab.checkup.examination import Examination
from skillgauge.lab.checkup.probes import probe
from skillgauge.lab.checkup.results import Checkup
from skillgauge.lab.checkup.scorers import Grader, scorer_names
from skillgauge.lab.trial import Bundle
from skillgauge.reports import labels
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.lab_session import LabFlags, lab_options, open_lab, queue_option, skill_on_disk
from skillgauge_cli.lookup import find_skill, installed
from skillgauge_cli.output import print_json, print_table, say, warn
from skillgauge_cli.setup.checkup_job import set_schedule
from store.checkups import past_checkups, save_checkup
from store.database import Store
from store.uses import evidence_of, latest_uses


@click.command()
@click.argument("skill", required=False)
@click.option("--init", is_flag=True, help="Draft evals/checkup.yaml from history.")
@click.option("--compare", multiple=True, metavar="MODEL", help="Run on this model too; may be repeated.")
@click.option("--runs", type=click.IntRange(1, 20), default=3, help="Of each case. Default: 3.")
@click.option("--trend", is_flag=True, help="Show past checkups and run nothing.")
@click.option("--quiet", is_flag=True, help="Print only what got worse.")
@click.option(
    "--schedule", type=click.Choice(["fortnightly", "off"]), help="Check all skills from Hermes's cron."
)
@queue_option
@lab_options
@report_options
def checkup(
    skill: str | None,
    init: bool,
    compare: tuple[str, ...],
    runs: int,
    trend: bool,
    quiet: bool,
    schedule: str | None,
    lab: LabFlags,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Run a skill's own cases, and trace each failure to its layer.

    SKILL is a name or a folder; without it, every skill that has evals/checkup.yaml. Exits 1 where a run
    failed or was not measured.
    """
    app = App.load(lang)
    if init + trend + bool(schedule) > 1:
        raise SkillgaugeError(app.tr("Give only one of --init, --trend and --schedule."))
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
        _draft(app, skill, as_json)
    else:
        reports = _run(app, lab, _prepare(app, skill, runs, lab), compare)
        _show(app, reports, as_json=as_json, quiet=quiet)
        if not all(report.passed for report in reports):
            raise click.exceptions.Exit(1)


def _chosen(app: App, store: Store, typed: str | None) -> dict[str, SkillFile]:
    return dict([skill_on_disk(app, store, typed)]) if typed else installed(app, store)


def _prepare(app: App, typed: str | None, runs: int, lab: LabFlags) -> list[Examination]:
    """Every file is read before anything is probed or run."""
    with Store(app.folder) as store:
        skills = _chosen(app, store, typed)
    suites, scorers = {}, scorer_names()
    for key, skill in skills.items():
        if (file := skill.folder / CASES_FILE).exists():
            if not skill.text:
                raise SourceError(skill.folder / "SKILL.md", "empty, or can't be read")
            if (suite := read_suite(file, scorers)).draft:
                advice = app.tr("{path} is a draft: read it, then delete its line `draft: true`.", path=file)
                if typed:
                    raise SkillgaugeError(advice)
                warn(advice)
            else:
                suites[key] = suite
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
            suite,
            Grader(suite.weights, embedder),
            [] if lab.queue else probe(skills[key], suite.needs, lab.applied_to(app)),
            runs,
        )
        for key, suite in suites.items()
    ]


def _run(app: App, lab: LabFlags, exams: list[Examination], compare: tuple[str, ...]) -> list[Checkup]:
    models = list(dict.fromkeys([lab.overrides.get("model") or app.settings.lab.model, *compare]))
    for exam in exams:
        for found in exam.probes:
            if found.ok is False:
                warn(f"{exam.key}: {found.evidence.render(app.lang)}")
    if any(exam.needs_embedding for exam in exams) and (fault := exams[0].grader.embedder.fault):
        warn(app.tr("Quality goes without similarity: {why}", why=fault.render(app.lang)))
    keys, size = [exam.key for exam in exams], len(models) * sum(exam.size for exam in exams)
    reports = []
    with open_lab(app, lab, f"checkup {keys}", size, skill=keys[0] if len(keys) == 1 else None) as runner:
        for exam in exams:
            for model in models:
                reports.append(report := exam.run(runner, model))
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


def _draft(app: App, typed: str | None, as_json: bool) -> None:
    """For all skills, only those with a history and no cases."""
    drafts = []
    with Store(app.folder) as store:
        recent = [(use, evidence_of(store, use.id)) for use in latest_uses(store, 300, scored=True)]
        for key, skill in _chosen(app, store, typed).items():
            file = skill.folder / CASES_FILE
            own = [
                (use, evidence_of(store, use.id)) for use in latest_uses(store, 100, skill=key, scored=True)
            ]
            if typed and file.exists():
                raise SkillgaugeError(app.tr("{path} exists already, and is left as it is.", path=file))
            if not file.exists() and (own or typed):
                cases = draft_cases(skill, own, [pair for pair in recent if pair[0].skill != key])
                save(file, draft_text(cases).encode())
                drafts.append({"skill": key, "path": str(file), "cases": len(cases), "uses": len(own)})
    if as_json:
        print_json(drafts=drafts)
        return
    for draft in drafts:
        say(app.tr("Drafted {cases} case(s) from {uses} use(s) in {path}", **draft))
    if drafts:
        say(app.tr("Read them, then delete the line `draft: true`."))
    else:
        say(app.tr("No skill without cases has a history. Run `skillgauge scan`, or name a skill."))
