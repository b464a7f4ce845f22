"""What each conversation held when it was last read, so that a later reading shows what has gone since.

Every prompt, answer, call and result leaves a small mark. Marks hold no text, and depend neither on the
rubric nor on a row's id or time, which Hermes changes when it rewrites a session.
"""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from skillgauge.session import Session, Turn

END = 0  # The mark of a last turn that is over. Whatever follows takes its place.


class Marked(NamedTuple):
    """One turn."""

    at: float
    marks: list[int]


Marks = dict[str, list[Marked]]  # By the id of each session of a family.


class Reading(Struct, omit_defaults=True):
    """`until` is the time up to which the conversation was read with nothing missing."""

    seen: Marks = {}
    lost: Marks = {}
    until: float = 0
    dropped_calls: int = 0
    fidelity: int = 0
    # For results that were stored with no marks: when something is missing, and which sessions are.
    inferred: list[float] = []
    awaited: list[str] = []


def marks_of(session: Session) -> Marks:
    return {member.id: _marked_turns(member) for member in session.family()}


def all_marks(turns: Iterable[Marked]) -> set[int]:
    return {mark for turn in turns for mark in turn.marks}


def missing(before: Marks, now: Marks) -> Marks:
    """The marks that are gone. A session that has gone on does not lack its `END`."""
    found = {}
    for member, turns in before.items():
        present = all_marks(now.get(member, ()))
        if present - all_marks(turns):
            present.add(END)
        if gone := _without(turns, present):
            found[member] = gone
    return found


def _without(turns: list[Marked], present: Container[int]) -> list[Marked]:
    left = (Marked(at, [mark for mark in marks if mark not in present]) for at, marks in turns)
    return [turn for turn in left if turn.marks]


def _marked_turns(member: Session) -> list[Marked]:
    """An event that comes again is counted, so that each time has a mark of its own."""
    counts: dict[str, int] = {}
    turns = []
    for turn in member.turns:
        marks = []
        for event in _events(turn):
            count = counts[event] = counts.get(event, 0) + 1
            marks.append(crc32(event.encode("utf-8", "replace"), count))
        turns.append(Marked(turn.at or member.started_at, marks))
    if turns and member.turns[-1].ending != "open":
        turns[-1].marks.append(END)
    return turns


def _events(turn: Turn) -> Iterator[str]:
    """A turn that grows keeps those that it had. Words are known by the prompt or call before them."""
    opening = turn.prompt.strip()[:80].partition("\n")[0]
    last = str(crc32(opening.encode("utf-8", "replace")) % 4096)  # Too few bits to give the words away.
    if turn.prompt:
        yield f"prompt {last}"
    for reply in turn.replies:
        if reply.text:
            yield f"words after {last}"
        for call in reply.calls:
            last = call.id
            yield f"call {call.id}"
            if call.status != "pending":
                yield f"result {call.id}"
