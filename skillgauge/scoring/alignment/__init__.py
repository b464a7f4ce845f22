"""Lays the actions of a use beside the steps of the skill as it ran.

`by_command` and `by_words` find the attempts at each step, `states` says what they come to, and `excuses`
which of the steps with none were really skipped.
"""

from collections.abc import Sequence

from msgspec import Struct

from skillgauge.scoring import breaches
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment.by_command import followed_procedure
from skillgauge.scoring.alignment.by_words import add_prose_attempts, add_repeats
from skillgauge.scoring.alignment.excuses import excuse_skips
from skillgauge.scoring.alignment.states import decide_states, drop_early_looks, mark_late
from skillgauge.scoring.alignment.traces import Trace, attempted_actions
from skillgauge.scoring.breaches import Breach
from skillgauge.skills.procedure import Plan, Procedure
from skillgauge.skills.snippets import Prohibition


class Alignment(Struct):
    procedure: Procedure | None
    traces: list[Trace]
    forbidden: list[Breach]
    unexpected: list[Action]
    owed: bool = False  # The whole procedure was asked for or plainly undertaken.


def align(
    plan: Plan,
    actions: list[Action],
    *,
    earlier: Sequence[Action] = (),
    blind: bool = False,
    waivers: Sequence[str] = (),
    invoked: bool = False,
) -> Alignment:
    """`earlier` actions came before the skill was loaded: they can fulfil a step, but break no rule.

    `blind` says that part of the work is not in the transcript, so absence proves nothing.
    `invoked` says that a person or a job asked for this skill by name.
    """
    procedure, traces = followed_procedure(plan, [*earlier, *actions])
    if not traces:
        return Alignment(procedure, [], breaches.forbidden(plan, _rules_in_force(plan, []), actions), [])
    add_prose_attempts(traces, earlier, actions)
    add_repeats(traces, actions)
    drop_early_looks(traces)

    owed = invoked or _was_undertaken(traces)
    rules = plan.prohibitions if owed else _rules_in_force(plan, traces)
    forbidden = breaches.forbidden(plan, rules, actions)

    attempted = attempted_actions(traces)
    loose = [action for action in actions if action not in attempted]
    decide_states(traces, loose, forbidden)
    excuse_skips(traces, loose, waivers, is_missed=not blind and (owed or _broke_off(traces, loose)))
    if not owed:
        return Alignment(procedure, traces, forbidden, [])
    mark_late(traces)
    return Alignment(procedure, traces, forbidden, _unexpected(plan, traces, actions, forbidden), owed=True)


def _was_undertaken(traces: list[Trace]) -> bool:
    """Most of the required steps were tried, or half with the first. One command is a skill consulted."""
    required = [trace for trace in traces if trace.step.required]
    tried = sum(bool(trace.attempts) for trace in required)
    if tried < 2:
        return False
    return 2 * tried >= len(required) if required[0].attempts else 2 * tried > len(required)


def _broke_off(traces: list[Trace], loose: list[Action]) -> bool:
    """The steps were taken from the top, until one failed or the work stopped."""
    required = [trace for trace in traces if trace.step.required]
    tried = [trace for trace in required if trace.attempts]
    if not tried or tried != required[: len(tried)]:
        return False
    return tried[-1].state != "done" or not any(action.took_effect for action in loose)


def _rules_in_force(plan: Plan, traces: list[Trace]) -> list[Prohibition]:
    """A rule inside a step is about that step, and says nothing to someone who never took it."""
    taken = {trace.step.line for trace in traces if trace.attempts and trace.step.own}
    untaken = [step for procedure in plan.procedures for step in procedure.steps if step.line not in taken]
    return [rule for rule in plan.prohibitions if not any(breaches.stands_in(rule, step) for step in untaken)]


def _unexpected(
    plan: Plan, traces: list[Trace], actions: list[Action], forbidden: list[Breach]
) -> list[Action]:
    """Where a step is told in words or offers a choice, any action may be that step, and none is extra."""
    if not all(trace.step.own and trace.step.tight for trace in traces):
        return []
    explained = attempted_actions(traces)
    explained.update(trace.shown_by.action for trace in traces if trace.shown_by)
    explained.update(breach.action for breach in forbidden)
    return breaches.unasked(plan, actions, explained)
