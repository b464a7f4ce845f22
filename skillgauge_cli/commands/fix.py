"""`skillgauge fix`, `revert`, `retire` and `undo`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from msgspec import Struct

from daemon import fixing
from daemon.examining import examine
from daemon.notices import has_another_patch, was_offered
from daemon.standing import open_findings
from skillgauge.errors import SkillgaugeError
from skillgauge.fixes.journal import Journal, Record
from skillgauge.fixes.offers import can_be_fixed
from skillgauge.fixes.patching import as_read
from skillgauge.fixes.plan import FileEdit, Plan, RefusedError
from skillgauge.reports import findings as wording
from skillgauge.results import Finding
from skillgauge.skills.catalog import read_skill
from skillgauge.wording import Lang, Note, note
from skillgauge_cli.context import App, F, report_options
from skillgauge_cli.lookup import find_skill, get_finding
from skillgauge_cli.output import print_json, say, warn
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
        finding = get_finding(store, finding_id) if finding_id else _the_one_on_offer(app, store)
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


class Dialogue(Struct):
    """Shows a plan, asks, applies it, and says how that went. `more` are further fields for the JSON."""

    app: App
    store: Store
    plan: Plan
    yes: bool
    dry_run: bool
    as_json: bool
    differs_from_notice: bool = False
    more: dict[str, Any] = {}

    def hold(self, request: str, prove: Callable[[], None] | None = None) -> None:
        """`request` names what was asked for, so that a later `--yes` is held to what was shown for it."""
        journal, plan = Journal(self.app.folder), self.plan
        shown = journal.shown(request) if self.yes else None
        self._show()
        journal.note_shown(request, None if plan.refusal else plan)
        try:
            record = self._apply(shown, prove)
        except RefusedError as refused:
            self._report(None, refused.reason)
            raise SkillgaugeError(refused.reason.render(self.app.lang)) from None
        if record:
            journal.note_shown(request, None)
        self._report(record, None)

    def tell(self, text: str) -> None:
        """Beside JSON, it is only for a person who is about to be asked."""
        if not self.as_json:
            say(text)
        elif _has_terminal() and not (self.yes or self.dry_run):
            warn(text)

    def _show(self) -> None:
        app, plan = self.app, self.plan
        if plan.title == plan.refusal:
            return
        title = plan.title.render(app.lang)
        cautions = [caution.render(app.lang) for caution in plan.cautions]
        head = app.tr("Undo: {what}", what=title) if plan.undoes else title
        self.tell("\n".join([head, "", plan.diff, *cautions]))
        sys.stdout.flush()

    def _apply(self, shown: str | None, prove: Callable[[], None] | None) -> Record | None:
        if self.plan.refusal:
            raise RefusedError(self.plan.refusal)
        if self.dry_run:
            return None
        if self.store.is_copy:
            folder = str(self.app.folder)
            raise RefusedError(
                note(
                    "Nothing was changed: {folder} is read-only here. Run this outside the sandbox.",
                    folder=folder,
                )
            )
        if not (self.yes or _has_terminal()):
            raise RefusedError(
                note("Nothing was changed: there is no terminal to ask on. Give --yes to go ahead.")
            )
        if self.yes and self.differs_from_notice and not shown:
            raise RefusedError(note("Nothing was changed: the patch is no longer the one in the notice."))
        if prove:
            prove()
        if not (self.yes or click.confirm(self.app.tr("Make this change?"), err=True)):
            return None
        return fixing.apply_plan(self.store, self.app.settings, self.plan, shown=shown)

    def _report(self, record: Record | None, refusal: Note | None) -> None:
        app, plan = self.app, self.plan
        if self.as_json:
            print_json(
                applied=bool(record),
                diff=plan.diff or None,
                change=record and record.id,
                refusal=refusal and refusal.render(app.lang),
                cautions=[caution.render(app.lang) for caution in plan.cautions],
                **self.more,
            )
        elif record and plan.undoes:
            say(app.tr("Undone."))
        elif record:
            say(app.tr("Done. To take it back: skillgauge undo {id}", id=record.id))
            if record.watch:
                say(app.tr("It is being watched, and you will hear once whether it held."))
        elif not refusal:
            say(app.tr("Nothing was changed."))


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _the_one_on_offer(app: App, store: Store) -> Finding:
    fixable = list(filter(can_be_fixed, open_findings(store)))
    offered = [finding for finding in fixable if was_offered(store, finding)]
    if len(found := offered or fixable) == 1:
        return found[0]
    if not found:
        raise SkillgaugeError(app.tr("No open finding has a change that skillgauge can make."))
    lines = (f"  skillgauge fix {one.id}  {wording.headline(one, app.lang)}" for one in found)
    raise SkillgaugeError("\n".join([app.tr("Several findings can be fixed. Name one:"), *lines]))


def _prove(dialogue: Dialogue, finding: Finding) -> None:
    from skillgauge_cli.lab_session import LabFlags, own_agent, prove_change

    app, edit = dialogue.app, dialogue.plan.edits[0]
    if not (finding.change and isinstance(edit, FileEdit) and edit.after):
        raise RefusedError(note("--prove is for a finding that has a patch."))
    skill = read_skill(Path(edit.path).parent)
    agent = own_agent(app, skill) if app.settings.lab.agent != "command" else None
    flags = LabFlags({"agent": agent} if agent else {}, yes=dialogue.yes)
    proof = prove_change(app, flags, finding, skill, as_read(edit.after.data.decode()))
    dialogue.more["proof"] = proof.record(app.lang)
    dialogue.tell("\n".join(proof.lines(app.lang)))
    if proof.verdict != "proven":
        raise RefusedError(note("Nothing was changed, since the patch was not proven."))
