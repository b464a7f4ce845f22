"""Takes out the messages that compression and `/branch` store a second time."""

from bisect import bisect_right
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
    if len(parts) == 1 and not inherited and not any(m.compacted or is_summary(m) for m in parts[0]):
        return parts[0]
    kept: list[Message] = []
    places, before_all = _inherited_places(inherited), -len(inherited) - 1
    for messages in parts:
        starts, matched, dropped = _replay_starts(messages), None, False
        for position, message in enumerate(messages):
            if position in starts:
                matched, dropped = before_all, False
            if is_summary(message):
                matched = before_all if matched is None else matched
                if not dropped:
                    kept.append(Message(SUMMARY, "", "", [], message.at))
                message = structs.replace(message, content=_beside_summary(message.content))
                if not message.content and not message.calls:
                    continue
            earlier = places.setdefault(signature(message), [])
            if matched is not None and (next_one := bisect_right(earlier, matched)) < len(earlier):
                matched, dropped = earlier[next_one], True
                continue
            if matched is not None and before_all < matched < 0 and message.role == "assistant":
                # A branch starts between turns: this answers words that its parent later heard as well.
                kept += [asked for asked in messages[position - 1 : position] if asked.role == "user"]
            matched = None
            earlier.append(len(kept))
            kept.append(message)
    return kept


def _inherited_places(inherited: Sequence[Message]) -> dict[Hashable, list[int]]:
    """Where each signature occurs. The places are negative, as they come before every kept message."""
    places: dict[Hashable, list[int]] = {}
    for place, message in enumerate(inherited, start=-len(inherited)):
        places.setdefault(signature(message), []).append(place)
    return places


def _without_copies(messages: list[Message]) -> list[Message]:
    """Newer releases switch off the messages that compression keeps, just as `/undo` does, and copy them.

    The original is the whole one; its last copy tells whether it was undone. Where copies carry the
    original's uid they go here, and the rest is left to the search for replays.
    """
    if not any(message.undone or message.compacted for message in messages):
        return messages
    last = {_identity(message): message for message in messages}
    first = {_identity(message): message for message in reversed(messages)}
    is_copy = [bool(message.uid) and first[message.uid] is not message for message in messages]
    kept = []
    for position, message in enumerate(messages):
        if is_copy[position]:
            continue
        if is_summary(message) and any(is_copy[max(position - 1, 0) : position + 2]):
            message = structs.replace(message, content=_beside_summary(message.content))
            if not message.content and not message.calls:
                continue
        elif (message.undone or message.compacted) and (copy := last[_identity(message)]) is not message:
            message = structs.replace(message, undone=copy.undone, compacted=True)
        kept.append(message)
    if any(is_copy) and not any(map(is_summary, kept)):
        return [structs.replace(message, compacted=False) for message in kept]
    return kept


def _identity(message: Message) -> Hashable:
    return message.uid or ((message.at, signature(message)) if message.at else id(message))


def _replay_starts(messages: list[Message]) -> set[int]:
    starts = {0}
    for position, message in enumerate(messages):
        if position and messages[position - 1].compacted and not message.compacted:
            starts.add(position)
        # A later compression marked this replay too, so only its repeated opening shows where it starts.
        if message.compacted and is_summary(message):
            head = range(position - 1, max(0, position - _LONGEST_HEAD), -1)
            starts.add(next((at for at in head if _opens_alike(messages[at:position][:2], messages)), 0))
    return starts


def _opens_alike(one: Sequence[Message], other: Sequence[Message]) -> bool:
    return all(signature(a) == signature(b) for a, b in zip(one, other, strict=False))


def signature(message: Message) -> Hashable:
    """Compression shortens results and arguments, so only ids and names identify tool traffic."""
    if message.calls:
        return tuple((call.id, call.function.name) for call in message.calls)
    return message.role, message.call_id or message.content.strip()[:300]


def is_summary(message: Message) -> bool:
    return message.role != "tool" and message.content.startswith(_OPENINGS)


def _beside_summary(content: str) -> str:
    """Where roles must alternate, the summary is merged into a real message."""
    if content.startswith("[PRIOR CONTEXT"):
        return content.partition("]")[2].partition("[END OF PRIOR CONTEXT")[0].strip()
    return content.partition("--- END OF CONTEXT SUMMARY")[2].partition("---")[2].strip()
