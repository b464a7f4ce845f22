"""Infers what a conversation has lost from its stored results alone, where a release kept no marks of it."""

from collections.abc import Collection, Iterator, Sequence
from math import inf
from typing import NamedTuple

from skillgauge.results import Use
from skillgauge.scoring.remains import dropped_calls, end_of, has_gap, has_shrunk, spans_of
from skillgauge.session import Session, Turn
from skillgauge.sources.base import Rewritable


class Scored(NamedTuple):
    """What is stored of a conversation that has no marks: its sessions, model calls and uses."""

    members: Collection[str]
    replies: int
    uses: list[Use]


class Guess(NamedTuple):
    """When something is missing, which stored sessions are, and from when the person took turns back."""

    times: list[float]
    awaited: list[str]
    taken_back_from: float = inf


class _Shortfall(NamedTuple):
    """How a conversation differs from what was scored of it."""

    awaited: list[str]  # Stored sessions that are gone.
    was_rewound: bool  # The person took back turns, which explains the model calls that are gone.
    is_short: bool  # Model calls are gone, and nothing explains it.


def infer_loss(session: Session, scored: Scored, uses: Sequence[Use]) -> Guess:
    """`uses` are those found now."""
    shortfall = _shortfall(session, scored)
    if shortfall is None:
        return Guess([], [])
    times, taken_back = _missing_parts(session, scored, shortfall), []
    found = {use.id: use for use in uses}
    for old in scored.uses:
        if old.skipped == "superseded":
            continue
        new = found.get(old.id)
        if not new and shortfall.was_rewound and old.session_id == session.id:
            taken_back.append(old.started_at)
        elif _lost_its_start(session, old, new, shortfall):
            times.append(old.started_at)
        if new and _lost_a_part(session, old, new, shortfall):
            times.append(old.started_at)
    return Guess(times, shortfall.awaited, min(taken_back, default=inf))


def _shortfall(session: Session, scored: Scored) -> _Shortfall | None:
    """None if it is as long as it was, so that what differs in its uses is the rules' doing."""
    present = {part for member in session.family() for part in member.parts}
    awaited = sorted(set(scored.members) - present)
    short_by = scored.replies - _replies_as_counted(session, scored.members)
    if not (awaited or short_by):
        return None
    dropped = dropped_calls(session) or 0
    explains_it = bool(awaited) or dropped >= short_by
    was_rewound = dropped > 0 and explains_it and not has_gap(session)
    return _Shortfall(awaited, was_rewound, is_short=short_by > 0 and not was_rewound)


def _replies_as_counted(session: Session, members: Collection[str]) -> int:
    """That release took some echoes for model calls. A subagent that it never read makes up for nothing."""
    count = 0
    for member in session.family():
        if member is session or any(part in members for part in member.parts):
            count += sum(len(turn.replies) for turn in member.turns)
        if isinstance(member, Rewritable):
            count += member.echoes
    return count


def _missing_parts(session: Session, scored: Scored, shortfall: _Shortfall) -> list[float]:
    """The turns whose subagents are gone. Where none shows what is missing, it is the end."""
    latest = max((use.started_at for use in scored.uses), default=0)
    if shortfall.awaited:
        return [time for time in _unanswered_delegations(session) if time <= latest] or [latest]
    return [latest] if shortfall.is_short else []


def _lost_its_start(session: Session, old: Use, new: Use | None, shortfall: _Shortfall) -> bool:
    """The use is gone or has moved, and no whole turn is left from the time at which it began."""
    if new and (new.started_at == old.started_at or shortfall.was_rewound):
        return False
    return not _was_at_work(session, old.started_at)


def _lost_a_part(session: Session, old: Use, new: Use, shortfall: _Shortfall) -> bool:
    """The use is smaller than it was, and neither a rewind nor a change of the rules accounts for that."""
    if not has_shrunk(old, new):
        return False
    if shortfall.awaited or shortfall.is_short:
        return True
    return not shortfall.was_rewound and _breaks_off(session, new)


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


def _was_at_work(session: Session, time: float) -> bool:
    return any(
        (turn.at or member.started_at) <= time <= end_of(turn, member) and not _is_cut_off(turn)
        for member in session.family()
        for turn in member.turns
    )


def _breaks_off(session: Session, use: Use) -> bool:
    """Whether a turn of the use stops before its end or lacks a subagent, as where a file was cut."""
    spans = [span for span in spans_of(session, nested_too=True) if span.holds(use.started_at)]
    return any(
        (_is_cut_off(turn) or _lacks_a_subagent(turn)) and span.holds(turn.at or member.started_at)
        for member in session.family()
        for turn in member.turns
        for span in spans
    )
