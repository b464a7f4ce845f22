"""`skillgauge evaluate`."""

from pathlib import Path

import click

from daemon.evaluating import evaluate_all, subject_of, used_lately
from daemon.standing import coverage, list_findings, open_findings
from skillgauge.evaluation import documents
from skillgauge.evaluation.layout import lay_out
from skillgauge.wording import Lang, tr
from skillgauge_cli.catching_up import score_first
from skillgauge_cli.context import App, spoken
from skillgauge_cli.documents import chosen_form, deliver, document_options
from skillgauge_cli.finding_list import print_findings
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.output import say
from skillgauge_cli.targets import every_target, named_targets
from store.database import Store
from store.evaluations import JudgeCache
from store.uses import get_use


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
    _refuse_clashes(skill, use_id, last, compare, every=every)
    with Store(app.folder, or_copy=True) as store:
        score_first(app, store)
        skill = skill or (get_use(store, use_id).skill if use_id else None)
        if not (skill or every):
            _give_findings(app, store, form, output)
            return
        targets = named_targets(app, store, skill, compare) if skill else every_target(app, store)
        found = open_findings(store)
        subjects = [subject_of(store, found, target, last, use_id) for target in targets.values()]
        judge = judge_for(app, use_judge, JudgeCache(store))
        done, each = evaluate_all(store, app.settings, subjects, judge, review=review)
    if compare:
        blocks, fields = documents.of_pair(dict(zip(targets, done, strict=True)), each, app.lang)
    elif skill:
        blocks, fields = lay_out(done[0], app.lang), each[0]
    else:
        blocks, fields = documents.of_all(done, each, app.lang)
    deliver(app, form, output, lambda: blocks, lambda: fields)


def _refuse_clashes(
    skill: str | None, use_id: str | None, last: int | None, compare: str | None, *, every: bool
) -> None:
    """--use is one use of one skill, and --compare sets one named skill beside another."""
    use_clashes = use_id and (every or last or compare)
    compare_clashes = compare and (every or not skill)
    if use_clashes or compare_clashes:
        raise click.UsageError(
            tr(spoken(), "--use, --all and --compare don't go together, and --compare needs a SKILL")
        )


def _give_findings(app: App, store: Store, form: str, output: Path | None) -> None:
    found, covered, recent = list_findings(store), coverage(store), used_lately(store)
    if form == "terminal":
        print_findings(app, found, covered)
        if recent:
            say("\n".join(["", *documents.offer(recent, app.lang)]))
    else:
        blocks, fields = documents.of_findings(found, covered, recent, app.lang)
        deliver(app, form, output, lambda: blocks, lambda: fields)
