"""Finds the turns that the person took back. A rewind deletes nothing: the next prompt forks off earlier."""

from difflib import SequenceMatcher

from skillgauge.session import Turn
from skillgauge.sources.claude.records import Record

_REWORDED = 0.6  # A prompt that was taken back and edited is at least this like the original.


class Branches:
    """Turns are known by their position, and -1 is what comes before the first."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns
        self._places: dict[str | None, int] = {}  # The turn that each record belongs to.
        self._parents: list[int] = []

    def note(self, record: Record) -> None:
        """Call it once the record has been folded into the turns."""
        latest = len(self._parents) - 1
        place = self._places.get(record.parentUuid, latest) if self._leads_up_to_a_turn(record) else latest
        while len(self._parents) < len(self._turns):
            self._parents.append(-1 if self._starts_over(record) else place)
            place = len(self._parents) - 1
        if record.uuid:
            self._places[record.uuid] = place

    def mark_rewound(self) -> None:
        """A branch that went on after its rival began is a second terminal on the session, and stays."""
        ends = list(range(len(self._parents)))  # The last turn of the branch that each begins.
        last_fork: dict[int, int] = {}
        for position, parent in reversed(list(enumerate(self._parents))):
            if parent >= 0:
                ends[parent] = max(ends[parent], ends[position])
            if self._turns[position].human:
                last_fork.setdefault(parent, position)
        for turn, parent, end in zip(self._turns, self._parents, ends, strict=True):
            was_left = end < last_fork.get(parent, 0)
            turn.superseded = was_left or (parent >= 0 and self._turns[parent].superseded)

    def _leads_up_to_a_turn(self, record: Record) -> bool:
        """Other records may hang from old ones for reasons of their own, as a late result does."""
        return record.type in ("user", "attachment") and not (
            record.uuid in self._places or record.toolUseResult or record.isCompactSummary
        )

    def _starts_over(self, record: Record) -> bool:
        """A first prompt has no parent, but neither has one whose chain was lost."""
        if record.parentUuid is not None or record.uuid in self._places or not self._parents:
            return False
        first, new = self._turns[0], self._turns[-1]
        if not first.prompt or first.session_id != new.session_id:
            return False
        return SequenceMatcher(None, first.prompt[:500], new.prompt[:500]).ratio() >= _REWORDED
