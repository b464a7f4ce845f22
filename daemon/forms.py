"""Chooses which stored form of a conversation is scored, and holds it against what was scored before."""

import os
from collections import Counter
from functools import cached_property

from msgspec import Struct

from skillgauge.readings import Reading
from skillgauge.results import Use
from skillgauge.scoring import losses
from skillgauge.scoring.losses import Loss
from skillgauge.session import Session
from store.database import Store
from store.forms import members_by_conversation, own_uses, scored_form, was_ever_stored
from store.readings import FIDELITY, last_reading


class Form(Struct):
    """One stored form of a conversation. `complete`: a use that is no longer in it was taken back."""

    agent: str
    conversation: str
    root: str  # Not the conversation's own id where its start is gone.
    members: list[str]
    home: str
    weight: int
    complete: bool
    oddities: dict[str, int]
    scored_weight: int  # 0 where it is new.
    reading: Reading | None = None
    loss: Loss | None = None


def _may_replace(weight: int, scored_weight: int, *, same_source: bool) -> bool:
    """Another kind of form must not be shorter than the scored one, and another source must weigh more."""
    fidelity, replies = divmod(weight, FIDELITY)
    scored_fidelity, scored_replies = divmod(scored_weight, FIDELITY)
    if fidelity != scored_fidelity and replies < scored_replies:
        return False
    return same_source or weight > scored_weight


def _awaited_have_come(last: Reading, form: Form) -> bool:
    """The last reading waited for some sessions, and all of them are members now."""
    return bool(last.awaited) and set(last.awaited) <= set(form.members)


def _has_gap(family: list[Session]) -> bool:
    return any(turn.gap for member in family for turn in member.turns)


class Forms:
    """For one batch."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def choose(self, session: Session, home: str, *, is_new: bool = False) -> Form | None:
        """None where a fuller form of the same conversation has been scored."""
        family = list(session.family())
        weight = session.fidelity * FIDELITY + losses.count_replies(session)
        known = None if is_new else scored_form(self._store, session.agent, session.id)
        conversation, scored_home, scored_weight = known or (session.id, home, 0)
        same_place = scored_home == home or not os.path.exists(scored_home)  # A home may have moved.
        same_source = same_place and scored_weight // FIDELITY <= session.fidelity
        if not _may_replace(weight, scored_weight, same_source=same_source):
            return None
        return Form(
            session.agent,
            conversation,
            session.id,
            members=[part for member in family for part in member.parts],
            home=home,
            weight=weight,
            complete=same_source and conversation == session.id and not _has_gap(family),
            oddities=sum((Counter(member.oddities) for member in family), Counter()),
            scored_weight=scored_weight,
        )

    def find_loss(self, form: Form, session: Session, uses: list[Use], copied_until: float) -> None:
        """Fills in `reading` and `loss`. `uses` are those found in the session now."""
        # Two forms differ in their times and in what they keep, so `choose` has gone by their length.
        same_form = bool(form.scored_weight) and form.scored_weight // FIDELITY == session.fidelity
        last = last_reading(self._store, form.agent, form.root) if same_form else None
        if form.root != form.conversation or copied_until:
            form.reading, form.loss = losses.orphaned(
                session, last, max(copied_until, self._scored_until(form))
            )
        elif not same_form:
            form.reading = losses.first_reading(session)
        elif last and not _awaited_have_come(last, form):
            form.reading, form.loss = losses.compare(session, last)
        else:
            members = self._members[form.agent, form.conversation]
            scored = losses.Scored(members, form.scored_weight % FIDELITY, self._uses(form))
            form.reading, form.loss = losses.compare_unmarked(session, scored, uses)
        if form.loss:
            form.weight = max(form.weight, form.scored_weight)

    def conversation_of(self, agent: str, session_id: str) -> str:
        known = scored_form(self._store, agent, session_id)
        conversation = known[0] if known else None
        return conversation or session_id

    def last_known(self, uses: list[Use]) -> float:
        """When the last began of those that are stored or were forgotten. 0 where none is."""
        return max((use.started_at for use in uses if was_ever_stored(self._store, use.id)), default=0)

    def _scored_until(self, form: Form) -> float:
        whole = last_reading(self._store, form.agent, form.conversation)
        return max([whole.until if whole else 0, *(use.started_at for use in self._uses(form))])

    def _uses(self, form: Form) -> list[Use]:
        return own_uses(self._store, form.agent, form.conversation)

    @cached_property
    def _members(self) -> dict[tuple[str, str], list[str]]:
        return members_by_conversation(self._store)
