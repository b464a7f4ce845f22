"""Reads and measures one claimed session, and writes nothing."""

import time
from typing import NamedTuple

from daemon.forms import Form, Forms
from skillgauge.scoring.measure import Measurement, measure
from skillgauge.session import Session
from skillgauge.settings import Settings
from skillgauge.skills.catalog import scripts_digest
from skillgauge.sources import Source
from skillgauge.sources.base import Reported, Rewritable
from store.database import Store
from store.registry import Claim, reported_turns

_CLOCK_SKEW = 60  # Seconds.


class Look(NamedTuple):
    form: Form
    measurement: Measurement
    calls: int  # Of the whole conversation.


class Looker:
    """For one batch, during which the store does not change."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._forms = Forms(store)
        self._reported: dict[str, Reported] = {}

    def look(self, source: Source, claim: Claim, *, is_new: bool) -> Look | None:
        """None where the session is gone, or a fuller form of it has been scored."""
        if claim.home not in self._reported:
            self._reported[claim.home] = reported_turns(self._store, claim.home)
        if not (session := source.read(claim.session_id, self._reported[claim.home], whole=True)):
            return None
        form = self._forms.choose(session, claim.home, is_new=is_new and session.id == claim.session_id)
        if not form:
            return None
        idle = _idle_seconds(session, claim)
        measurement = measure(session, self._settings, idle=idle, conversation=form.conversation)
        for measured in measurement.uses:
            if measured.folder and not measured.use.skipped:
                measured.use.scripts_digest = scripts_digest(measured.folder, measured.use.started_at)
        if measurement.uses or measurement.edits or form.scored_weight:  # Or a loss could reach no result.
            uses = [measured.use for measured in measurement.uses]
            self._forms.find_loss(form, session, uses, self._copied_until(session, idle))
        return Look(form, measurement, _count_calls(session))

    def _copied_until(self, session: Session, idle: float) -> float:
        """Of a branch whose origin is gone. Read as that origin, its copied uses get their old ids."""
        if not (isinstance(session, Rewritable) and session.lost_origin):
            return 0
        origin = self._forms.conversation_of(session.agent, session.lost_origin)
        copies = measure(session, self._settings, idle=idle, conversation=origin).uses
        return self._forms.last_known([measured.use for measured in copies])


def _idle_seconds(session: Session, claim: Claim) -> float:
    """A transcript from a clock that runs ahead goes quiet all the same, counted from when we saw it."""
    last_at, now = max(member.last_at for member in session.family()), time.time()
    runs_ahead = last_at > claim.asked_at + _CLOCK_SKEW
    return max(now - last_at, abs(now - claim.asked_at) if runs_ahead else 0)


def _count_calls(session: Session) -> int:
    turns = (turn for member in session.family() for turn in member.turns)
    return sum(len(reply.calls) for turn in turns for reply in turn.replies)
