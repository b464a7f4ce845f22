"""`skillgauge fix`, `revert`, `retire` and `undo`."""

import click

from daemon import fixing
from daemon.examining import examine
from daemon.notices import has_another_patch
from daemon.offered import the_one_on_offer
from skillgauge.fixes.plan import RefusedError
from skillgauge.results import Finding
from skillgauge.wording import Lang, note
from skillgauge_cli.context import App, F, report_options
from skillgauge_cli.dialogue import Dialogue
from skillgauge_cli.lookup import find_skill, get_finding
from store.database import Store


def change_options(command: F) -> F:
    yes = click.option("--yes", "-y", is_flag=True, help="Make the change unasked. Needed with no terminal.")
    dry_run = click.option("--dry-run", is_flag=True, help="Only show the change.")
    return yes(dry_run(report_options(command)))


@click.command()
@click.argument("finding_id", metavar="[ID]", required=False)
@click.option("--prove", is_flag=True, help="First have the agent try the old text and the new, in the lab.")
@change_options
def fix(
    finding_id: str | None, prove: bool, yes: bool, dry_run: bool, as_json: bool, lang: Lang | None
) -> None:
    """Make the change that answers a finding, and watch it.

    ID may be left out where only one finding can be fixed, or the last notice offered only one.
    """
    app = App.load(lang)
    with Store(app.folder, or_copy=True) as store:
        examine(store)
        finding = get_finding(store, finding_id) if finding_id else the_one_on_offer(store, app.lang)
        dialogue = Dialogue(app, store, fixing.plan_fix(store, app.settings, finding), yes, dry_run, as_json)
        dialogue.differs_from_notice = has_another_patch(store, finding)
        dialogue.hold(f"fix {finding.id}", (lambda: _prove(dialogue, finding)) if prove else None)


@click.command()
@click.argument("skill")
@click.option("--to", "version", metavar="VERSION", help="As `history` names it. Default: the last good one.")
@change_options
def revert(
    skill: str, version: str | None, yes: bool, dry_run: bool, as_json: bool, lang: Lang | None
) -> None:
    """Take a skill back to its last good version, scripts included."""
    app = App.load(lang)
    with Store(app.folder, or_copy=True) as store:
        examine(store)
        key, _ = find_skill(app, store, skill)
        plan = fixing.plan_revert(store, key, version)
        Dialogue(app, store, plan, yes, dry_run, as_json).hold(f"revert {key} {version}")


@click.command()
@click.argument("skills", metavar="SKILL...", nargs=-1, required=True)
@change_options
def retire(skills: tuple[str, ...], yes: bool, dry_run: bool, as_json: bool, lang: Lang | None) -> None:
    """Switch skills off in the agent's own settings. Deletes nothing."""
    app = App.load(lang)
    with Store(app.folder, or_copy=True) as store:
        keys = sorted({find_skill(app, store, skill)[0] for skill in skills})
        plan = fixing.plan_retire(store, app.settings, keys)
        Dialogue(app, store, plan, yes, dry_run, as_json).hold(f"retire {keys}")


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
@change_options
def undo(wanted: str | None, yes: bool, dry_run: bool, as_json: bool, lang: Lang | None) -> None:
    """Take back the last fix, revert or retire, to the byte.

    ID picks an earlier one: its own id, its finding's, or its skill's name.
    """
    app = App.load(lang)
    with Store(app.folder, or_copy=True) as store:
        Dialogue(app, store, fixing.plan_undo(store, wanted), yes, dry_run, as_json).hold(f"undo {wanted}")


def _prove(dialogue: Dialogue, finding: Finding) -> None:
    from daemon.proving import prove_plan
    from skillgauge.lab.laboratory import LabFlags
    from skillgauge_cli.lab_flags import laboratory

    app = dialogue.app
    proof = prove_plan(laboratory(app, LabFlags(yes=dialogue.yes)), finding, dialogue.plan)
    dialogue.more["proof"] = proof.record(app.lang)
    dialogue.tell("\n".join(proof.lines(app.lang)))
    if proof.verdict != "proven":
        raise RefusedError(note("Nothing was changed, since the patch was not proven."))
