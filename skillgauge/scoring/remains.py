"""What is left of a conversation that may have lost a part: where its tasks lie, and the signs of a loss."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from skillgauge.results import Use
from skillgauge.scoring.tasks import find_tasks
from skillgauge.session import Session, Turn
from skillgauge.sources.base import Rewritable


class Span(NamedTuple):
    start: float
    end: float

    def holds(self, time: float) -> bool:
        return self.start <= time < self.end or time == self.start


def spans_of(session: Session, *, nested_too: bool) -> Iterator[Span]:
    """A task reaches up to the next prompt, which may correct it."""
    for task in find_tasks(session):
        start = task.turns[0].at or task.session.started_at
        if task.turns[0].superseded:
            yield Span(start, end_of(task.turns[-1], task.session))
        elif task.session is session:
            yield Span(start, (task.following and task.following.at) or inf)
        elif nested_too:
            yield Span(start, last_at(task.session))


def has_shrunk(old: Use, new: Use) -> bool:
    """Tokens that were apportioned move a little as a session grows, and say nothing."""
    exact = not (old.tokens_estimated or new.tokens_estimated)
    fewer_tokens = exact and (new.total_tokens or 0) < (old.total_tokens or 0)
    return fewer_tokens or (new.tool_calls or 0) < (old.tool_calls or 0)


def has_gap(session: Session) -> bool:
    return any(turn.gap for turn in session.turns)


def dropped_calls(session: Session) -> int | None:
    """The model calls that the agent billed and no longer shows. None where it keeps no such count."""
    return session.dropped_calls if isinstance(session, Rewritable) else None


def end_of(turn: Turn, member: Session) -> float:
    """The time of its last reply. `member` is the session that holds it."""
    return max([turn.at or member.started_at, *(reply.at or 0 for reply in turn.replies)])


def last_at(session: Session) -> float:
    return max(member.last_at for member in session.family())
