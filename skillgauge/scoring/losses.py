"""Tells what a conversation has lost since it was scored, and which uses that reaches.

Claude Code and Codex only append, so whatever is missing there is lost. Hermes also removes turns on
purpose, by `/retry` or `/undo`, and those are taken back.
"""

from collections.abc import Collection, Iterator, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct

from skillgauge.readings import END, Marked, Reading, all_marks, marks_of, missing
from skillgauge.results import Use
from skillgauge.scoring.tasks import find_tasks
from skillgauge.session import Session, Turn
from skillgauge.sources.base import Rewritable


class Span(NamedTuple):
    start: float
    end: float

    def holds(self, at: float) -> bool:
        return self.start <= at < self.end or at == self.start


class Loss(Struct):
    """`times` are the starts of the turns that lack something; `spans` those of the tasks that are left."""

    times: list[float]
    until: float
    spans: list[Span] = []
    taken_back_from: float = inf

    def reaches(self, use: Use) -> bool:
        """Whether a part of the use may be among what is lost."""
        if own := [span for span in self.spans if span.holds(use.started_at)]:
            return any(span.holds(at) for span in own for at in self.times)
        return use.started_at <= max([self.until, *self.times])

    def lessens(self, old: Use, new: Use) -> bool:
        """Whether `new` was made from less than `old`. A task may end sooner for lack of a later turn."""
        if new.skipped in ("superseded", "opt_out"):  # The person said so, in what is left.
            return False
        cut_short = _has_shrunk(old, new) and any(at >= old.started_at for at in self.times)
        return cut_short or self.reaches(old)


class Scored(NamedTuple):
    """What is stored of a conversation that has no marks: its sessions, model calls and uses."""

    members: Collection[str]
    replies: int
    uses: list[Use]


def first_reading(session: Session) -> Reading:
    return Reading(
        marks_of(session),
        until=_last_at(session),
        dropped_calls=_dropped_calls(session) or 0,
        fidelity=session.fidelity,
    )


def compare(session: Session, last: Reading) -> tuple[Reading, Loss | None]:
    """What is lost stays on record, also after the conversation has gone on, until it is back."""
    reading = first_reading(session)
    gone = missing(last.seen, reading.seen)
    taken_back = gone.pop(session.id) if session.id in gone and _was_rewound(session, last, reading) else []
    earlier = missing(last.lost, reading.seen)
    reading.lost = {member: earlier.get(member, []) + gone.get(member, []) for member in earlier | gone}
    reading.inferred, reading.awaited = last.inferred, last.awaited
    times = [turn.at for turns in reading.lost.values() for turn in turns] + reading.inferred
    if not times:
        return reading, None
    reading.until = last.until
    root_is_whole = session.id not in reading.lost and (bool(last.awaited) or not last.inferred)
    loss = Loss(times, last.until, list(_spans(session, nested_too=root_is_whole)))
    loss.taken_back_from = min((turn.at for turn in taken_back), default=inf)
    return reading, loss


def compare_unmarked(session: Session, scored: Scored, uses: Sequence[Use]) -> tuple[Reading, Loss | None]:
    """For results of a release that kept no marks. `uses` are those found now."""
    present = {part for member in session.family() for part in member.parts}
    awaited = sorted(set(scored.members) - present)
    # That release took some echoes for model calls.
    echoes = sum(member.echoes for member in session.family() if isinstance(member, Rewritable))
    short_by = scored.replies - _replies_of(session, scored.members) - echoes
    if not (awaited or short_by):  # It is as long as it was, so what differs in its uses is the rules' doing.
        return first_reading(session), None
    dropped = _dropped_calls(session) or 0
    rewound = dropped > 0 and (bool(awaited) or dropped >= short_by) and not _has_gap(session)
    is_short = short_by > 0 and not rewound
    latest = max((use.started_at for use in scored.uses), default=0)
    times = [at for at in _unanswered_delegations(session) if awaited and at <= latest]
    if (awaited or is_short) and not times:  # Then it is the end that is missing.
        times.append(latest)
    found, taken_back = {use.id: use for use in uses}, []
    for old in (use for use in scored.uses if use.skipped != "superseded"):
        new = found.get(old.id)
        if not new and rewound and old.session_id == session.id:
            taken_back.append(old.started_at)
        elif not new or (new.started_at != old.started_at and not rewound):
            times += [] if _was_at_work(session, old.started_at) else [old.started_at]
        if new and _has_shrunk(old, new) and (awaited or is_short or _breaks_off(session, new)):
            times += [] if rewound and not awaited else [old.started_at]
    until = max([_last_at(session), *times])
    reading, loss = compare(session, Reading(until=until, inferred=times, awaited=awaited if times else []))
    if loss:
        loss.taken_back_from = min(taken_back, default=inf)
    return reading, loss


def orphaned(session: Session, last: Reading | None, scored_until: float) -> tuple[Reading, Loss]:
    """What is left of a conversation whose start is gone. Only what is said in it from now on is new."""
    reading, own = compare(session, last or Reading())
    if not last:
        attended = any(turn.human for turn in session.turns)
        scored_until = max(scored_until, _end(session.turns[0], session) if attended else _last_at(session))
    reading.until = last.until if last else scored_until
    return reading, Loss(own.times if own else [], reading.until, [], own.taken_back_from if own else inf)


def count_replies(session: Session) -> int:
    return sum(len(turn.replies) for member in session.family() for turn in member.turns)


def _replies_of(session: Session, members: Collection[str]) -> int:
    """Leaves out a subagent that is new, or newly read, which would make up for what is missing."""
    known = [session, *(m for m in session.family() if m is not session and {*m.parts} & {*members})]
    return sum(len(turn.replies) for member in known for turn in member.turns)


def _was_rewound(session: Session, last: Reading, now: Reading) -> bool:
    """The agent's bill still counts the calls that it took back, while an older copy's never did."""
    if not isinstance(session, Rewritable) or _has_gap(session):
        return False
    if session.dropped_calls is not None:
        return session.dropped_calls > last.dropped_calls
    before, turns = last.seen[session.id], now.seen[session.id]
    if not all_marks(turns) - all_marks(before):
        return now.until > last.until  # Saved later, with less in it.
    return len(turns) >= len(before) and _is_second_try(before[-1], turns[len(before) - 1])


def _is_second_try(old: Marked, new: Marked) -> bool:
    return old.marks[:1] == new.marks[:1] and bool({*new.marks} - {*old.marks, END})


def _spans(session: Session, *, nested_too: bool) -> Iterator[Span]:
    """A task reaches up to the next prompt, which may correct it."""
    for task in find_tasks(session):
        start = task.turns[0].at or task.session.started_at
        if task.turns[0].superseded:
            yield Span(start, _end(task.turns[-1], task.session))
        elif task.session is session:
            yield Span(start, (task.following and task.following.at) or inf)
        elif nested_too:
            yield Span(start, _last_at(task.session))


def _unanswered_delegations(session: Session) -> Iterator[float]:
    for member in session.family():
        for turn in member.turns:
            if _lacks_a_subagent(turn):
                yield turn.at or member.started_at


def _lacks_a_subagent(turn: Turn) -> bool:
    return any(
        call.kind == "delegate" and not any(child.turns for child in call.children) for call in turn.calls()
    )


def _is_cut_off(turn: Turn) -> bool:
    return turn.ending in ("open", "interrupted") or not turn.replies


def _was_at_work(session: Session, at: float) -> bool:
    return any(
        (turn.at or member.started_at) <= at <= _end(turn, member) and not _is_cut_off(turn)
        for member in session.family()
        for turn in member.turns
    )


def _breaks_off(session: Session, use: Use) -> bool:
    """Whether a turn of the use stops before its end or lacks a subagent, as where a file was cut."""
    spans = [span for span in _spans(session, nested_too=True) if span.holds(use.started_at)]
    return any(
        (_is_cut_off(turn) or _lacks_a_subagent(turn)) and span.holds(turn.at or member.started_at)
        for member in session.family()
        for turn in member.turns
        for span in spans
    )


def _has_shrunk(old: Use, new: Use) -> bool:
    """Tokens that were apportioned move a little as a session grows, and say nothing."""
    exact = not (old.tokens_estimated or new.tokens_estimated)
    fewer_tokens = exact and (new.total_tokens or 0) < (old.total_tokens or 0)
    return fewer_tokens or (new.tool_calls or 0) < (old.tool_calls or 0)


def _has_gap(session: Session) -> bool:
    return any(turn.gap for turn in session.turns)


def _dropped_calls(session: Session) -> int | None:
    return session.dropped_calls if isinstance(session, Rewritable) else None


def _end(turn: Turn, member: Session) -> float:
    return max([turn.at or member.started_at, *(reply.at or 0 for reply in turn.replies)])


def _last_at(session: Session) -> float:
    return max(member.last_at for member in session.family())
