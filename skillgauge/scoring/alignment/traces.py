"""What is known of one step in one use."""

from collections.abc import Iterable
from math import inf
from typing import Literal

from msgspec import Struct

from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import SURE
from skillgauge.skills.procedure import Step
from skillgauge.skills.snippets import Snippet

State = Literal["done", "late", "other_way", "failed", "stopped", "skipped", "waived", "unknown"]


class Attempt(Struct):
    """`snippet` is the step's command that the action is like, by `score`. None where only its words fit."""

    action: Action
    snippet: Snippet | None = None
    score: float = 0

    @property
    def is_sure(self) -> bool:
        return self.score >= SURE

    @property
    def worked(self) -> bool:
        return self.action.result == "ok"


class Trace(Struct, eq=False):
    """What became of one step. `shown_by` is the attempt that decides it."""

    step: Step
    attempts: list[Attempt] = []
    state: State = "unknown"
    shown_by: Attempt | None = None


def attempted_actions(traces: list[Trace]) -> set[Action]:
    return {attempt.action for trace in traces for attempt in trace.attempts}


def in_turn(trace: Trace, traces: list[Trace], actions: Iterable[Action]) -> list[Action]:
    """The actions that came after the earlier steps had begun, and before a later one was over."""
    earlier, later = traces[: trace.step.number - 1], traces[trace.step.number :]
    start = max((other.attempts[0].action.order for other in earlier if other.attempts), default=-inf)
    end = min((other.attempts[-1].action.order for other in later if other.attempts), default=inf)
    return [action for action in actions if start <= action.order <= end]
