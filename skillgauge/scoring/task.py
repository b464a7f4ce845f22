"""The part of a conversation that is one use of a skill."""

from msgspec import Struct

from skillgauge.session import Call, Load, Reply, Session, Turn
from skillgauge.skills.procedure import Plan


class Task(Struct, eq=False):
    """One skill applied to one task. `shares` is its part of each model call's cost."""

    session: Session
    load: Load
    text: str
    plan: Plan
    turns: list[Turn]
    loaded_in: Reply | None  # None where the skill came with the prompt.
    occurrence: int = 0
    calls: list[Call] = []
    earlier: list[Call] = []  # Made in the same turn before the skill was loaded.
    shares: dict[Reply, float] = {}
    later: list[Turn] = []  # The next few turns after the use.
    redone_in: list[Turn] = []  # Its turns in which the person had the work done over.
    unapplied: bool = False  # Loaded beside others, and only the others were used.
    saw_the_end: bool = True  # False where other work took over before the turn ended.

    @property
    def following(self) -> Turn | None:
        return self.later[0] if self.later else None
