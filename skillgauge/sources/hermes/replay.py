"""Takes out the messages that compression and `/branch` store a second time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import structs

from skillgauge.sources.hermes.records import Message

SUMMARY = "summary"  # The role of a row that stands for messages which are lost.
_OPENINGS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:", "[PRIOR CONTEXT")
_LONGEST_HEAD = 12  # Compression keeps the first few messages in front of its summary.


def without_replays(parts: Sequence[list[Message]], inherited: Sequence[Message] = ()) -> list[Message]:
    """Join a session and its continuations. `inherited` is the history that a branch copied.

    A replay repeats earlier messages in their order. It ends at the first message that doesn't, so a
    user who really says "go on" twice is heard twice.
    """
    parts = [_without_copies(messages) for messages in parts]
    if len(parts) == 1 and not inherited and not _was_compressed(parts[0]):
        return parts[0]
    history = _History(inherited)
    for messages in parts:
        history.add_part(messages)
    return history.kept


def _was_compressed(messages: list[Message]) -> bool:
    return any(message.compacted or is_summary(message) for message in messages)


class _History:
    """Each message has a place: its position in `kept`, or a negative one if it is inherited."""

    def __init__(self, inherited: Sequence[Message]) -> None:
        self.kept: list[Message] = []
        self._places: dict[Hashable, list[int]] = defaultdict(list)  # By signature.
        for place, message in enumerate(inherited, start=-len(inherited)):
            self._places[signature(message)].append(place)
        self._before_all = -len(inherited) - 1
        self._replayed_to: int | None = None  # The place that the replay has reached. None outside one.
        self._has_repeated = False  # Since this replay started.

    def add_part(self, messages: list[Message]) -> None:
        starts = _replay_starts(messages)
        for position, stored in enumerate(messages):
            if position in starts:
                self._replayed_to, self._has_repeated = self._before_all, False
            message = self._past_summary(stored) if is_summary(stored) else stored
            if message and not self._repeats(message):
                self._keep(message, messages[position - 1] if position else None)

    def _past_summary(self, summary: Message) -> Message | None:
        """A replay follows it. It marks a gap, unless a repeated message has shown that nothing was lost."""
        if self._replayed_to is None:
            self._replayed_to = self._before_all
        if not self._has_repeated:
            self.kept.append(Message(SUMMARY, "", "", [], summary.at))
        return _beside_summary(summary)

    def _repeats(self, message: Message) -> bool:
        """Whether it comes later in the history than the replay has got. If so, the replay moves on to it."""
        if self._replayed_to is None:
            return False
        places = self._places[signature(message)]
        following = bisect_right(places, self._replayed_to)
        if following == len(places):
            return False
        self._replayed_to, self._has_repeated = places[following], True
        return True

    def _keep(self, message: Message, before: Message | None) -> None:
        """A branch starts between turns, so its first answer is to words that its parent heard as well."""
        leaves_inherited = self._replayed_to is not None and self._before_all < self._replayed_to < 0
        if leaves_inherited and message.role == "assistant" and before and before.role == "user":
            self.kept.append(before)
        self._replayed_to = None
        self._places[signature(message)].append(len(self.kept))
        self.kept.append(message)


def _without_copies(messages: list[Message]) -> list[Message]:
    """Newer releases switch off the messages that compression keeps, just as `/undo` does, and copy them.

    The original is the whole one; its last copy tells whether it was undone. Where copies carry the
    original's uid they go here, and the rest is left to the search for replays.
    """
    if not any(map(_is_switched_off, messages)):
        return messages
    last = {_identity(message): message for message in messages}
    copies = _positions_of_copies(messages)
    kept = []
    for position, message in enumerate(messages):
        if position in copies:
            continue
        is_beside_copy = not copies.isdisjoint((position - 1, position + 1))
        if not (is_beside_copy and is_summary(message)):
            kept.append(_as_left(message, last[_identity(message)]))
        elif merged := _beside_summary(message):  # The originals are all there, so no summary is needed.
            kept.append(merged)
    if copies and not any(map(is_summary, kept)):
        return [structs.replace(message, compacted=False) for message in kept]
    return kept


def _is_switched_off(message: Message) -> bool:
    return message.undone or message.compacted


def _positions_of_copies(messages: list[Message]) -> set[int]:
    """Of the messages whose uid an earlier one has."""
    seen: set[str] = set()
    copies = set()
    for position, message in enumerate(messages):
        if message.uid and message.uid in seen:
            copies.add(position)
        seen.add(message.uid)
    return copies


def _as_left(message: Message, last_copy: Message) -> Message:
    """One that was switched off to be copied is undone only if its last copy is."""
    if last_copy is message or not _is_switched_off(message):
        return message
    return structs.replace(message, undone=last_copy.undone, compacted=True)


def _identity(message: Message) -> Hashable:
    """What its copies share: a uid, or else its time and signature. With no time, it has no copies."""
    if message.uid:
        return message.uid
    return (message.at, signature(message)) if message.at else id(message)


def _replay_starts(messages: list[Message]) -> set[int]:
    """A replay opens each part, and follows the messages that a compression marked."""
    starts = {0}
    for position, message in enumerate(messages):
        if position and messages[position - 1].compacted and not message.compacted:
            starts.add(position)
        if message.compacted and is_summary(message):
            starts.add(_start_of_head(messages, position))
    return starts


def _start_of_head(messages: list[Message], summary: int) -> int:
    """A later compression marked this replay too, so only its repeated opening shows where it starts."""
    for start in range(summary - 1, max(0, summary - _LONGEST_HEAD), -1):
        opening = messages[start : min(start + 2, summary)]
        if list(map(signature, opening)) == list(map(signature, messages[: len(opening)])):
            return start
    return 0


def signature(message: Message) -> Hashable:
    """Compression shortens results and arguments, so only ids and names identify tool traffic."""
    if message.calls:
        return tuple((call.id, call.function.name) for call in message.calls)
    return message.role, message.call_id or message.content.strip()[:300]


def is_summary(message: Message) -> bool:
    return message.role != "tool" and message.content.startswith(_OPENINGS)


def _beside_summary(summary: Message) -> Message | None:
    """Where roles must alternate, the summary is merged into a real message. None where it is not."""
    if summary.content.startswith("[PRIOR CONTEXT"):
        content = summary.content.partition("]")[2].partition("[END OF PRIOR CONTEXT")[0].strip()
    else:
        content = summary.content.partition("--- END OF CONTEXT SUMMARY")[2].partition("---")[2].strip()
    return structs.replace(summary, content=content) if content or summary.calls else None
