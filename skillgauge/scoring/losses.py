"""Tells what a conversation has lost since it was scored, and which uses that reaches.

Claude Code and Codex only append, so whatever is missing there is lost. Hermes also removes turns on
purpose, by `/retry` or `/undo`, and those are taken back.
"""

from collections.abc import Sequence
from math import inf

from msgspec import Struct

from skillgauge.readings import END, Marked, Reading, all_marks, marks_of, missing
from skillgauge.results import Use
from skillgauge.scoring.remains import Span, dropped_calls, end_of, has_gap, has_shrunk, last_at, spans_of
from skillgauge.scoring.unmarked import Scored as Scored
from skillgauge.scoring.unmarked import infer_loss
from skillgauge.session import Session
from skillgauge.sources.base import Rewritable


class Loss(Struct):
    """`times` are the starts of the turns that lack something; `spans` those of the tasks that are left."""

    times: list[float]
    until: float
    spans: list[Span] = []
    taken_back_from: float = inf

    def reaches(self, use: Use) -> bool:
        """Whether a part of the use may be among what is lost."""
        if around := [span for span in self.spans if span.holds(use.started_at)]:
            return any(span.holds(time) for span in around for time in self.times)
        return use.started_at <= max([self.until, *self.times])

    def lessens(self, old: Use, new: Use) -> bool:
        """Whether `new` was made from less than `old`. A task may end sooner for lack of a later turn."""
        if new.skipped in ("superseded", "opt_out"):  # The person said so, in what is left.
            return False
        cut_short = has_shrunk(old, new) and any(time >= old.started_at for time in self.times)
        return cut_short or self.reaches(old)


def first_reading(session: Session) -> Reading:
    return Reading(
        marks_of(session),
        until=last_at(session),
        dropped_calls=dropped_calls(session) or 0,
        fidelity=session.fidelity,
    )


def compare(session: Session, last: Reading) -> tuple[Reading, Loss | None]:
    """What is lost stays on record, also after the conversation has gone on, until it is back."""
    reading = first_reading(session)
    gone = missing(last.seen, reading.seen)
    taken_back = []
    if session.id in gone and _was_rewound(session, last, reading):
        taken_back = gone.pop(session.id)
    earlier = missing(last.lost, reading.seen)
    reading.lost = {member: earlier.get(member, []) + gone.get(member, []) for member in earlier | gone}
    reading.inferred, reading.awaited = last.inferred, last.awaited
    times = [turn.at for turns in reading.lost.values() for turn in turns] + reading.inferred
    if not times:
        return reading, None
    reading.until = last.until
    # An inferred loss is the root's, unless a missing session explains it.
    root_is_whole = session.id not in reading.lost and (bool(last.awaited) or not last.inferred)
    loss = Loss(times, last.until, list(spans_of(session, nested_too=root_is_whole)))
    loss.taken_back_from = min((turn.at for turn in taken_back), default=inf)
    return reading, loss


def compare_unmarked(session: Session, scored: Scored, uses: Sequence[Use]) -> tuple[Reading, Loss | None]:
    """For results of a release that kept no marks. `uses` are those found now."""
    guess = infer_loss(session, scored, uses)
    if not guess.times:
        return first_reading(session), None
    until = max(last_at(session), *guess.times)
    reading, loss = compare(session, Reading(until=until, inferred=guess.times, awaited=guess.awaited))
    if loss:
        loss.taken_back_from = guess.taken_back_from
    return reading, loss


def orphaned(session: Session, last: Reading | None, scored_until: float) -> tuple[Reading, Loss]:
    """What is left of a conversation whose start is gone. Only what is said in it from now on is new."""
    reading, loss = compare(session, last or Reading())
    if last:
        reading.until = last.until
    elif any(turn.human for turn in session.turns):
        reading.until = max(scored_until, end_of(session.turns[0], session))
    else:
        reading.until = max(scored_until, last_at(session))
    if not loss:
        return reading, Loss([], reading.until)
    return reading, Loss(loss.times, reading.until, taken_back_from=loss.taken_back_from)


def count_replies(session: Session) -> int:
    return sum(len(turn.replies) for member in session.family() for turn in member.turns)


def _was_rewound(session: Session, last: Reading, now: Reading) -> bool:
    """The agent's bill still counts the calls that it took back, while an older copy's never did."""
    if not isinstance(session, Rewritable) or has_gap(session):
        return False
    if session.dropped_calls is not None:
        return session.dropped_calls > last.dropped_calls
    before, turns = last.seen[session.id], now.seen[session.id]
    if not all_marks(turns) - all_marks(before):
        return now.until > last.until  # Saved later, with less in it.
    return len(turns) >= len(before) and _is_second_try(before[-1], turns[len(before) - 1])


def _is_second_try(old: Marked, new: Marked) -> bool:
    """It has the same prompt, and something else came of it."""
    return old.marks[:1] == new.marks[:1] and bool({*new.marks} - {*old.marks, END})
