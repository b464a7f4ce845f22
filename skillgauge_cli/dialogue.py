"""How `fix`, `revert`, `retire` and `undo` put a change to the person."""

import sys
from collections.abc import Callable
from typing import Any

import click
from msgspec import Struct

from daemon import fixing
from skillgauge.errors import SkillgaugeError
from skillgauge.fixes.journal import Journal, Record
from skillgauge.fixes.plan import Plan, RefusedError
from skillgauge.wording import Note, note
from skillgauge_cli.context import App
from skillgauge_cli.output import has_terminal, print_json, say, warn
from store.database import Store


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
        elif has_terminal() and not (self.yes or self.dry_run):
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
        if not (self.yes or has_terminal()):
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
