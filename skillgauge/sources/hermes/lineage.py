"""Finds which snapshots repeat others. They name no parent, so only what they hold can show it.

Compression starts a file that repeats the head and the tail of the one before. The background review
saves the whole conversation again, with its own prompt and work at the end.

So a review's copy that opens like another conversation is taken for a copy of that one.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from skillgauge.sources.hermes.records import Head, Message
from skillgauge.sources.hermes.replay import is_summary, signature

_REVIEW = "Review the conversation above"
DERIVED_SIGNS = (b'"' + _REVIEW.encode(), b'"[CONTEXT ', b'"[PRIOR CONTEXT')

KnownCalls = Callable[[Sequence[str]], set[str]]
"""Picks the ids of the calls that a home's database holds."""


class Outline(NamedTuple):
    """`marks` stand for the messages, and `opening` for those up to the first call."""

    head: Head
    marks: list[int]
    opening: list[int]
    first_call: str | None
    summary_at: int | None
    is_review: bool


def before_review(messages: list[Message]) -> list[Message]:
    for position, message in enumerate(messages):
        if position and message.role == "user" and message.content.startswith(_REVIEW):
            return messages[:position]
    return messages


def outline_of(head: Head, messages: list[Message], *, is_snapshot: bool) -> Outline:
    said = [message for message in messages if message.role in ("user", "assistant", "tool")]
    kept = before_review(said) if is_snapshot else said
    marks = [hash(signature(message)) for message in kept]
    opening, first_call = marks, None
    called_at = _first(kept, lambda message: bool(message.calls))
    if called_at is not None:
        opening, first_call = marks[: called_at + 1], kept[called_at].calls[0].id
    summary_at = _first(kept, is_summary) if is_snapshot else None
    return Outline(head, marks, opening, first_call, summary_at, is_review=len(kept) < len(said))


def _first(messages: list[Message], holds: Callable[[Message], bool]) -> int | None:
    return next((position for position, message in enumerate(messages) if holds(message)), None)


def link(snapshots: list[Head], outlines: list[Outline], known_calls: KnownCalls | None) -> set[str]:
    """Give each continuation its parent. Returns the ids of the copies whose original is stored."""
    for head in snapshots:
        head.parent, head.ended_at, head.end_reason = None, None, ""
    outlines = [outline for outline in outlines if outline.marks]
    outlines.sort(key=lambda outline: _order(outline.head))
    copies = _copies(outlines, known_calls)
    _link_by_start([head for head in snapshots if head.id not in copies])
    _link_by_content([outline for outline in outlines if outline.head.id not in copies])
    return copies


def _copies(outlines: list[Outline], known_calls: KnownCalls | None) -> set[str]:
    """A review's original is another of these files, or is in the database."""
    originals = defaultdict(list)  # By their first message.
    reviews = []
    for outline in outlines:
        if outline.is_review:
            reviews.append(outline)
        else:
            originals[outline.marks[0]].append(outline)
    alone = [review for review in reviews if not _opens_like_any(review, originals[review.marks[0]])]
    if alone and known_calls:
        alone = _not_in_database(alone, known_calls)
    return {review.head.id for review in reviews} - {review.head.id for review in alone}


def _not_in_database(reviews: list[Outline], known_calls: KnownCalls) -> list[Outline]:
    """One that has no call can't be looked up, and is taken to be there."""
    stored = known_calls([review.first_call for review in reviews if review.first_call])
    return [review for review in reviews if review.first_call and review.first_call not in stored]


def _opens_like_any(review: Outline, others: list[Outline]) -> bool:
    return any(other.marks[: len(review.opening)] == review.opening for other in others)


def _link_by_start(heads: list[Head]) -> None:
    """Some releases leave `session_start` the same to the microsecond when they compress."""
    last: dict[float, Head] = {}
    for head in sorted(heads, key=_order):
        has_fraction = head.started_at % 1  # Whole seconds may be the same by chance.
        if has_fraction and head.started_at in last:
            _continue(last[head.started_at], head)
        last[head.started_at] = head


def _link_by_content(outlines: list[Outline]) -> None:
    earlier: list[Outline] = []
    for outline in outlines:
        if not outline.head.parent and (parent := _continued(outline, earlier)):
            _continue(parent.head, outline.head)
        earlier.append(outline)


def _continued(child: Outline, earlier: list[Outline]) -> Outline | None:
    """Of those that it may go on from, the one that it has most in common with, and then the latest."""
    if child.summary_at is None and not child.is_review:
        return None
    marks = set(child.marks)
    fitting = [other for other in reversed(earlier) if _may_continue(child, other, marks)]
    return max(fitting, key=lambda other: len(marks.intersection(other.marks)), default=None)


def _may_continue(child: Outline, parent: Outline, marks: set[int]) -> bool:
    if child.head.platform != parent.head.platform:
        return False
    if child.is_review and parent.is_review and _opens_like_any(parent, [child]):
        return True
    if child.summary_at is None:
        return False
    head = child.marks[: child.summary_at]
    has_its_tail = len(parent.marks) > 1 and marks.issuperset(parent.marks[-2:])
    # One message in common at the start may be chance.
    return parent.marks[: len(head)] == head and (len(head) > 1 or has_its_tail)


def _continue(parent: Head, child: Head) -> None:
    child.parent = parent.id
    parent.ended_at, parent.end_reason = parent.ended_at or child.started_at, "compression"


def _order(head: Head) -> tuple[float, float, str]:
    return head.started_at, head.updated_at or 0, head.id
