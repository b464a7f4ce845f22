"""`skillgauge improve`."""

from typing import Any

import click

from daemon.lab_history import scored_uses
from skillgauge.lab.drafts import History
from skillgauge.lab.improve import layout
from skillgauge.lab.improve.proposal import Shelf
from skillgauge.lab.improve.recipe import Request, find_change
from skillgauge.lab.laboratory import LabFlags
from skillgauge.labels import shell_word
from skillgauge.wording import Lang
from skillgauge_cli.catching_up import score_first
from skillgauge_cli.context import App, report_options
from skillgauge_cli.documents import print_blocks
from skillgauge_cli.judging import judge_for, judge_option
from skillgauge_cli.lab_flags import CASES, lab_options, laboratory
from skillgauge_cli.lookup import skill_on_disk
from skillgauge_cli.output import print_json, say
from store.database import Store
from store.evaluations import JudgeCache


@click.command()
@click.argument("skill")
@click.option("--cases", type=CASES, help="At least 20 trigger cases. Default: those in the skill's evals/.")
@click.option("--evals", type=CASES, help="Benchmark cases. Default: those in the skill's evals/.")
@click.option("--only", type=click.Choice(["description", "body"]), help="Leave the other part alone.")
@click.option("--rounds", type=click.IntRange(1, 10), default=2, help="Rounds of descriptions. Default: 2.")
@click.option("--candidates", type=click.IntRange(1, 10), default=2, help="Descriptions a round. Default: 2.")
@click.option(
    "--repeats", type=click.IntRange(1, 20), help="Runs of a trigger case (1) and of an eval (3 or more)."
)
@click.option("--unproven", is_flag=True, help="Keep body edits whose gain may be chance.")
@click.option("--apply", is_flag=True, help="Write the change last shown, or else one found now.")
@judge_option
@lab_options
@report_options
def improve(
    skill: str, use_judge: bool | None, flags: LabFlags, as_json: bool, lang: Lang | None, **options: Any
) -> None:
    """Find a better description or edit, and show it as a diff.

    SKILL is a name or a folder. Only --apply changes it. Exits with 1 if a part could not be measured.
    """
    app, asked = App.load(lang), Request(**options)
    with Store(app.folder) as store:
        key, file = skill_on_disk(app, store, skill)

        def uses() -> History:
            score_first(app, store)
            return scored_uses(store, key)

        lab = laboratory(app, flags, judge_for(app, use_judge, JudgeCache(store)))
        proposal, shelf = find_change(lab, key, file, asked, uses), Shelf(app.folder, file)
    if not as_json:
        print_blocks(app, layout.blocks(proposal, app.lang))
    backup = shelf.apply(proposal) if asked.apply and proposal.diff else None
    if as_json:
        fields = layout.record(proposal, app.lang)
        print_json(skill_name=file.name, **fields, applied=bool(backup), backup=backup)
    elif backup:
        say(app.tr("{file} was changed. Its old text is in {backup}", file=shelf.target, backup=backup))
    elif proposal.diff:
        typed = shell_word(skill)
        say(app.tr("Nothing was changed. To write this: skillgauge improve {skill} --apply", skill=typed))
    if not proposal.is_measured:
        raise click.exceptions.Exit(1)
