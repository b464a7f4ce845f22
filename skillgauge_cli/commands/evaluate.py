"""`skillgauge evaluate`."""

from contextlib import suppress
from pathlib import Path

import click

from daemon.examining import examine
from daemon.health import all_skills, used_skills
from daemon.history import points_of
from daemon.marks import count_opinions
from daemon.once import catch_up
from daemon.standing import coverage, list_findings, open_findings
from skillgauge.errors import SkillgaugeError
from skillgauge.evaluation import report
from skillgauge.evaluation.comparison import lay_out_comparison, lay_out_overview
from skillgauge.evaluation.layout import lay_out
from skillgauge.reports import findings as wording
from skillgauge.reports.blocks import Block, Bullets, Diff, Heading, Text
from skillgauge.results import Finding
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources import find_homes
from skillgauge.trends.versions import diff, last_to_run, pick_version, versions
from skillgauge.wording import Lang, tr
from skillgauge_cli.context import App, spoken
from skillgauge_cli.documents import chosen_form, deliver, document_options
from skillgauge_cli.finding_list import print_findings
from skillgauge_cli.hindsight import Hindsight
from skillgauge_cli.judging import judge_for, judge_option, keep_opinions
from skillgauge_cli.lookup import find_skill, installed
from skillgauge_cli.output import progress, say, warn
from store.database import Store
from store.evaluations import JudgeCache, evaluation_scores, save_evaluation
from store.history import texts_of
from store.uses import evidence_of, get_use

_MOST_USES_READ = 200
_MOST_OFFERED = 10


@click.command()
@click.argument("skill", required=False)
@click.option("--use", "use_id", metavar="ID", help="Only this use.")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N uses. Default: all.")
@click.option("--all", "every", is_flag=True, help="Every skill.")
@click.option("--compare", metavar="OTHER", help="Set beside another skill, or another version of this one.")
@judge_option
@click.option(
    "--review", is_flag=True, help="Also send the uses shown to the judge, for outcome and unseen steps."
)
@document_options
def evaluate(
    skill: str | None,
    use_id: str | None,
    last: int | None,
    every: bool,
    compare: str | None,
    use_judge: bool | None,
    review: bool,
    form: str | None,
    output: Path | None,
    as_json: bool,
    lang: Lang | None,
) -> None:
    """Show which step goes wrong, whose fault it is, and what to change.

    SKILL is a name or a folder; NAME@VERSION takes one version. Without it, the findings are listed.
    """
    app, form = App.load(lang), chosen_form(form, output, as_json)
    if (every and (use_id or compare)) or (use_id and (last or compare)) or (compare and not skill):
        raise click.UsageError(
            tr(spoken(), "--use, --all and --compare don't go together, and --compare needs a SKILL")
        )
    with Store(app.folder, or_copy=True) as store:
        with progress(app.tr("Scoring")) as advance:
            for fault in catch_up(store, app.settings, find_homes(app.settings), advance=advance).faults[:10]:
                warn(fault)
        found = open_findings(store)
        if every and not skill:
            files = installed(app, store)
            subjects = [
                _subject(store, found, s.key, files.get(s.key), last=last) for s in all_skills(store, files)
            ]
        elif skill := skill or (get_use(store, use_id).skill if use_id else None):
            key, file, version = _target(app, store, skill)
            other = _target(app, store, compare, beside=key) if compare else None
            if other and other[0] == key and other[2] and not version:
                file, version = None, last_to_run(points_of(store, key))
                skill = f"{key}@{version}"
            subjects = [_subject(store, found, key, file, version, last, use_id)]
            subjects += [_subject(store, found, *other, last)] if other else []
        else:
            _give_findings(app, store, form, output)
            return
        judge = judge_for(app, use_judge, JudgeCache(store))
        done = [report.evaluate(subject, app.settings, judge, review_uses=review) for subject in subjects]
        fields = [report.as_json(evaluation, app.lang) for evaluation in done]
        for evaluation, stored in zip(done, fields, strict=True):
            save_evaluation(store, evaluation.subject.key, evaluation.at, stored)
            keep_opinions(store, evaluation.detailed, evaluation.reviews)
        if review:
            count_opinions(store, opinions_count=app.settings.judge.opinions_count)
            examine(store)
    if compare and skill:
        pair = {skill: done[0], compare if compare != skill else f"{compare} ": done[1]}
        change = diff(subjects[1].text, subjects[0].text) if subjects[0].key == subjects[1].key else ""
        blocks = [*lay_out_comparison(pair, app.lang), *([Diff(change)] if change else [])]
        deliver(app, form, output, lambda: blocks, lambda: {"compare": fields, "diff": change or None})
    elif skill:
        deliver(app, form, output, lambda: lay_out(done[0], app.lang), lambda: fields[0])
    else:
        blocks = [
            *lay_out_overview(done, app.lang),
            *(block for one in done for block in lay_out(one, app.lang)),
        ]
        deliver(app, form, output, lambda: blocks, lambda: {"skills": fields})


def _give_findings(app: App, store: Store, form: str, output: Path | None) -> None:
    found, covered = list_findings(store), coverage(store)
    recent = sorted(used_skills(store).values(), key=lambda skill: -(skill.last_used or 0))[:_MOST_OFFERED]
    names = [skill.key for skill in recent]
    offer = [
        app.tr("Used lately: {skills}", skills=", ".join(names)),
        app.tr("Name one: skillgauge evaluate SKILL"),
    ]
    if form == "terminal":
        print_findings(app, found, covered)
        if names:
            say("\n".join(["", *offer]))
        return
    items = [
        "\n".join(wording.brief(one, app.lang)) + f" ({wording.command(one)})"
        for one in found
        if one.state == "open"
    ]
    blocks: list[Block] = [
        Heading(app.tr("What to change"), 1),
        Bullets(items) if items else Text(wording.all_clear(covered, app.lang)),
        *map(Text, offer if names else ()),
    ]
    fields = {"findings": [wording.as_json(one, app.lang) for one in found], "recent": names}
    deliver(app, form, output, lambda: blocks, lambda: fields)


def _target(
    app: App, store: Store, typed: str, beside: str | None = None
) -> tuple[str, SkillFile | None, str | None]:
    try:
        return (*find_skill(app, store, typed), None)
    except SkillgaugeError:
        name, _, version = typed.rpartition("@")
        if name:
            return find_skill(app, store, name)[0], None, version
        if beside:
            with suppress(SkillgaugeError):
                return beside, None, pick_version(versions(points_of(store, beside)), version).id
        raise


def _subject(
    store: Store,
    findings: list[Finding],
    key: str,
    file: SkillFile | None,
    version: str | None = None,
    last: int | None = None,
    use_id: str | None = None,
) -> report.Subject:
    points, texts, hindsight = points_of(store, key), texts_of(store, key), Hindsight(store)
    known = versions(points)
    if version:
        points = pick_version(known, version).points
    if use_id:
        use = get_use(store, use_id)
        if not (points := [point for point in points if point.id == use.id]):
            raise SkillgaugeError(
                "{id} is not a scored use of {key}; see `skillgauge show {id}`", id=use.id, key=key
            )
    points = points[-last:] if last else points
    latest = points[-1].skill_digest if points else next(reversed(texts), None)
    text = file.canonical_text if file else texts.get(latest or "", "")
    uses = [get_use(store, point.id) for point in reversed(points[-_MOST_USES_READ:])]
    pairs = [(use, evidence_of(store, use.id)) for use in uses]
    steps = list(hindsight.steps(key, latest).values())
    own = [finding for finding in findings if key in finding.skills]
    if version:
        shown = {point.id for point in points}
        own = [finding for finding in own if not finding.seen_in or not shown.isdisjoint(finding.seen_in)]
    earlier = evaluation_scores(store, key)
    return report.Subject(
        key, text, file, points, pairs, steps, known, texts, earlier, own, coverage(store, key)
    )
