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


class Outline(NamedTuple):
    """`marks` stand for the messages, and `opening` for those up to the first call."""

    head: Head
    marks: list[int]
    opening: list[int]
    first_call: str | None
    summary_at: int | None
    is_review: bool


def before_review(messages: list[Message]) -> list[Message]:
    asked = (at for at, m in enumerate(messages) if at and m.role == "user" and m.content.startswith(_REVIEW))
    return messages[: next(asked, None)]


def outline_of(head: Head, messages: list[Message], *, is_snapshot: bool) -> Outline:
    said = [message for message in messages if message.role in ("user", "assistant", "tool")]
    own = before_review(said) if is_snapshot else said
    marks = [hash(signature(message)) for message in own]
    called_at = next((at for at, message in enumerate(own) if message.calls), None)
    return Outline(
        head,
        marks,
        marks if called_at is None else marks[: called_at + 1],
        None if called_at is None else own[called_at].calls[0].id,
        next((at for at, message in enumerate(own) if is_snapshot and is_summary(message)), None),
        len(own) < len(said),
    )


def link(
    snapshots: list[Head], outlines: list[Outline], known_calls: Callable[[Sequence[str]], set[str]] | None
) -> set[str]:
    """Give each continuation its parent. Returns the ids of the copies whose original is stored."""
    for head in snapshots:
        head.parent, head.ended_at, head.end_reason = None, None, ""
    outlines = sorted((outline for outline in outlines if outline.marks), key=lambda one: _order(one.head))
    copies = _copies(outlines, known_calls)
    _link_by_start([head for head in snapshots if head.id not in copies])
    earlier: list[Outline] = []
    for outline in (outline for outline in outlines if outline.head.id not in copies):
        if not outline.head.parent and (parent := _continued(outline, earlier)):
            _continue(parent.head, outline.head)
        earlier.append(outline)
    return copies


def _copies(outlines: list[Outline], known_calls: Callable[[Sequence[str]], set[str]] | None) -> set[str]:
    originals = defaultdict(list)
    for outline in outlines:
        if not outline.is_review:
            originals[outline.marks[0]].append(outline)
    reviews = [outline for outline in outlines if outline.is_review]
    alone = [r for r in reviews if not any(_opens_like(r, other) for other in originals[r.marks[0]])]
    if alone and known_calls:
        stored = known_calls([review.first_call for review in alone if review.first_call])
        alone = [review for review in alone if review.first_call and review.first_call not in stored]
    return {review.head.id for review in reviews} - {review.head.id for review in alone}


def _opens_like(one: Outline, other: Outline) -> bool:
    return other.marks[: len(one.opening)] == one.opening


def _link_by_start(heads: list[Head]) -> None:
    """Some releases leave `session_start` the same to the microsecond when they compress."""
    last: dict[float, Head] = {}
    for head in sorted(heads, key=_order):
        if (earlier := last.get(head.started_at)) and head.started_at % 1:
            _continue(earlier, head)
        last[head.started_at] = head


def _continued(child: Outline, earlier: list[Outline]) -> Outline | None:
    """Of those that it may go on from, the one that it has most in common with, and then the latest."""
    if child.summary_at is None and not child.is_review:
        return None
    own = set(child.marks)
    fitting = [other for other in reversed(earlier) if _may_continue(child, other, own)]
    return max(fitting, key=lambda other: len(own.intersection(other.marks)), default=None)


def _may_continue(child: Outline, parent: Outline, own: set[int]) -> bool:
    if child.head.platform != parent.head.platform:
        return False
    if child.is_review and parent.is_review and _opens_like(parent, child):
        return True
    if child.summary_at is None:
        return False
    head = child.marks[: child.summary_at]
    has_its_head = len(head) > 1 and parent.marks[: len(head)] == head
    has_its_tail = len(parent.marks) > 1 and own.issuperset(parent.marks[-2:])
    return has_its_head or (has_its_tail and parent.marks[: len(head)] == head)


def _continue(parent: Head, child: Head) -> None:
    child.parent = parent.id
    parent.ended_at, parent.end_reason = parent.ended_at or child.started_at, "compression"


def _order(head: Head) -> tuple[float, float, str]:
    return head.started_at, head.updated_at or 0, head.id
