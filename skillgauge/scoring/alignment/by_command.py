"""Finds the attempts at steps that spell out a command, and by them the procedure that was followed."""

from functools import lru_cache
from typing import NamedTuple

from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment.traces import Attempt, Trace, attempted_actions, in_turn
from skillgauge.scoring.matching import may_match, similarity
from skillgauge.skills.procedure import Plan, Procedure
from skillgauge.skills.snippets import Snippet


class _Match(NamedTuple):
    """A step, and an action that may be an attempt at it."""

    trace: Trace
    attempt: Attempt


def followed_procedure(plan: Plan, actions: list[Action]) -> tuple[Procedure | None, list[Trace]]:
    """The procedure that the actions fit best, with the attempts at its commands."""
    if not plan.procedures:
        return None, []
    tried = [_assign(plan, index, actions) for index in range(len(plan.procedures))]
    best = max(tried, key=_fit) if len(tried) > 1 else tried[0]
    if plan.offers_choice and not _was_chosen(best):
        return None, []
    return plan.procedures[tried.index(best)], best


def _fit(traces: list[Trace]) -> float:
    return sum(_best_sure_score(trace) for trace in traces if trace.attempts)


def _best_sure_score(trace: Trace) -> float:
    return max((attempt.score for attempt in trace.attempts if attempt.is_sure), default=0)


def _was_chosen(traces: list[Trace]) -> bool:
    """Two of its steps were run, or its first. One from the middle of an alternative may be chance."""
    with_commands = [trace for trace in traces if trace.step.own]
    run = [trace for trace in with_commands if _best_sure_score(trace)]
    if len(run) == 1:
        return run[0] is with_commands[0] and run[0].step.tight
    return len(run) > 1


@lru_cache(maxsize=4096)
def _kindred(plan: Plan, procedure: int, program: str) -> list[tuple[int, Snippet]]:
    """The commands that this program may be running, each after its step's place in the procedure."""
    return [
        (place, snippet)
        for place, step in enumerate(plan.procedures[procedure].steps)
        for snippet in step.own
        if may_match(snippet.command, program)
    ]


def _assign(plan: Plan, procedure: int, actions: list[Action]) -> list[Trace]:
    """Gives each action to the step of this procedure whose command it runs, if there is one."""
    traces = [Trace(step) for step in plan.procedures[procedure].steps]
    doubtful: list[_Match] = []
    reached = 0
    for action in actions:
        matches = []
        for place, snippet in _kindred(plan, procedure, action.command.program):
            if score := similarity(snippet.command, action.command):
                matches.append(_Match(traces[place], Attempt(action, snippet, score)))
        if not matches:
            continue
        trace, attempt = _likeliest(matches, reached) if len(matches) > 1 else matches[0]
        if attempt.is_sure:
            trace.attempts.append(attempt)
            reached = trace.step.number
        else:
            doubtful += matches
    if doubtful:
        _add_doubtful_attempts(traces, doubtful)
    return traces


def _likeliest(matches: list[_Match], reached: int) -> _Match:
    """A step that is due goes before an optional one; between equals, the next that is still open."""
    if any(attempt.is_sure and trace.step.required and _is_open(trace) for trace, attempt in matches):
        matches = [match for match in matches if not match.trace.step.optional]
    return max(
        matches,
        key=lambda match: (match.attempt.score, _is_open(match.trace), match.trace.step.number >= reached),
    )


def _is_open(trace: Trace) -> bool:
    """The step is to be done, and nothing has done it yet."""
    return not (trace.step.optional or any(attempt.worked for attempt in trace.attempts))


def _add_doubtful_attempts(traces: list[Trace], doubtful: list[_Match]) -> None:
    """A command that is only like a step's counts where that step was due. It opens one step only."""
    spent = _idle_looks(traces, [match.attempt.action for match in doubtful])
    for trace in traces:
        if trace.attempts or trace.step.optional:
            continue
        attempts = {
            attempt.action: attempt
            for matched, attempt in doubtful
            if matched is trace and attempt.action not in spent
        }
        if attempts and (timely := in_turn(trace, traces, attempts)):
            trace.attempts = [attempts[action] for action in timely]
            spent.add(timely[0])


def _idle_looks(traces: list[Trace], actions: list[Action]) -> set[Action]:
    """Looks that show no step: they failed, or only share a line with another step's command."""
    busy = {action.call for action in attempted_actions(traces)}
    return {action for action in actions if action.looks and (action.call in busy or action.result != "ok")}
