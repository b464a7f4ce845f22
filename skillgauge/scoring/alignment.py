"""Lays the actions of a use beside the steps of the skill as it ran."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import inf
from typing import Literal

from msgspec import Struct

from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import OTHER_WAY, SURE, breaks, changed_files, fits, may_match, similarity
from skillgauge.skills.procedure import Plan, Procedure, Step
from skillgauge.skills.programs import is_check, is_incidental, names
from skillgauge.skills.shell import Command, base_name
from skillgauge.skills.snippets import Prohibition, Snippet

State = Literal["done", "late", "other_way", "failed", "stopped", "skipped", "waived", "unknown"]

_PREPARES = names("mkdir touch chmod")
_TELLS_NOTHING = names("the and with for any all run step this that")


class Attempt(Struct):
    action: Action
    snippet: Snippet | None
    score: float


class Trace(Struct):
    """What became of one step. `shown_by` is the attempt that decides it."""

    step: Step
    attempts: list[Attempt] = []
    state: State = "unknown"
    shown_by: Attempt | None = None


class Alignment(Struct):
    procedure: Procedure | None
    traces: list[Trace]
    forbidden: list[tuple[Action, Prohibition]]
    unexpected: list[Action]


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
    forbidden = _forbidden(plan, actions)
    if not plan.procedures:
        return Alignment(None, [], forbidden, [])
    tried = [(one, _assign(plan, at, [*earlier, *actions])) for at, one in enumerate(plan.procedures)]
    procedure: Procedure | None
    procedure, traces = max(tried, key=lambda pair: _fit(pair[1])) if len(tried) > 1 else tried[0]
    if plan.offers_choice and not _was_chosen(traces):
        procedure, traces = None, []
    banned = [action for action, _ in forbidden]
    used = {attempt.action for trace in traces for attempt in trace.attempts}
    loose = [action for action in actions if action not in used]
    for trace in traces:
        _decide(trace, loose, banned)
        if trace.state == "skipped" and (blind or _hidden_in_code(trace.step, actions)):
            trace.state = "unknown"
        elif trace.state == "skipped" and _is_waived(trace.step, waivers):
            trace.state = "waived"
        elif trace.state == "skipped" and _was_needless(trace, traces):
            trace.state = "unknown"
    _mark_late(traces)
    used |= {trace.shown_by.action for trace in traces if trace.shown_by}
    return Alignment(procedure, traces, forbidden, _unexpected(plan, traces, actions, used.union(banned)))


def _fit(traces: list[Trace]) -> float:
    return sum(max((a.score for a in trace.attempts if a.score >= SURE), default=0) for trace in traces)


def _was_chosen(traces: list[Trace]) -> bool:
    """One command from the middle of an alternative may be chance."""
    sure = [any(attempt.score >= SURE for attempt in t.attempts) for t in traces if t.step.snippets]
    opening = next((trace.step for trace in traces if trace.step.snippets), None)
    return sum(sure) > 1 or bool(opening and sure[0] and opening.tight)


def _forbidden(plan: Plan, actions: list[Action]) -> list[tuple[Action, Prohibition]]:
    """A rule that the skill's own commands would break is about something that we can't see."""
    found = []
    for action in actions if plan.prohibitions else ():
        for rule in plan.prohibitions:
            if breaks(rule, action) and not any(
                breaks(rule, Action(action.call, 0, snippet.command, "ok", False))
                for snippet in plan.snippets
            ):
                found.append((action, rule))
                break
    return found


@lru_cache(maxsize=4096)
def _kindred(plan: Plan, procedure: int, program: str) -> list[tuple[int, Snippet]]:
    """The commands that this program may be running, each after its step's place in the procedure."""
    steps = enumerate(plan.procedures[procedure].steps)
    return [(at, s) for at, step in steps for s in step.snippets if may_match(s.command, program)]


def _assign(plan: Plan, procedure: int, actions: list[Action]) -> list[Trace]:
    traces = [Trace(step) for step in plan.procedures[procedure].steps]
    doubtful: list[tuple[Trace, Attempt]] = []
    reached = 0
    for action in actions:
        scored = []
        for at, snippet in _kindred(plan, procedure, action.command.program):
            if score := similarity(snippet.command, action.command):
                scored.append((traces[at], Attempt(action, snippet, score)))
        if not scored:
            continue
        # Between steps that fit equally, the next one that is still open.
        trace, attempt = max(
            scored, key=lambda pair: (pair[1].score, _is_open(pair[0]), pair[0].step.number >= reached)
        )
        if attempt.score >= SURE:
            trace.attempts.append(attempt)
            reached = trace.step.number
        else:
            doubtful += scored
    taken: set[Action] = set()
    for position, trace in enumerate(traces if doubtful else ()):
        if not trace.attempts:
            after = max((t.attempts[0].action.order for t in traces[:position] if t.attempts), default=-1)
            before = min((t.attempts[-1].action.order for t in traces[position:] if t.attempts), default=inf)
            timely = (
                a
                for t, a in doubtful
                if t is trace and (a.score == OTHER_WAY or after <= a.action.order <= before)
            )
            trace.attempts = [
                a
                for a in timely
                if a.action not in taken and not (a.action.looks and a.action.result != "ok")
            ]
            taken.update(attempt.action for attempt in trace.attempts[:1])
    return traces


def _is_open(trace: Trace) -> bool:
    return not any(attempt.action.result == "ok" for attempt in trace.attempts)


def _decide(trace: Trace, loose: list[Action], banned: list[Action]) -> None:
    step = trace.step
    attempts = [attempt for attempt in trace.attempts if attempt.action not in banned] or trace.attempts
    attempts = [attempt for attempt in attempts if not attempt.action.looks] or attempts
    if not attempts:
        named = loose if (step.files or step.tools) and not step.required else ()
        shown = next((action for action in named if action.result == "ok" and _mentioned(step, action)), None)
        trace.shown_by = Attempt(shown, None, 0) if shown else None
        trace.state = "done" if trace.shown_by else "skipped" if step.required else "unknown"
    else:
        last = trace.shown_by = attempts[-1]
        same = (a for a in attempts if last.action.looks or a.action.command.text == last.action.command.text)
        if not is_check(last.action.command):  # Doing a thing twice may fail, and yet it was done.
            last = trace.shown_by = next((a for a in same if a.action.result == "ok"), last)
        if last.action.result != "ok":
            trace.state = last.action.result
        else:
            trace.state = "other_way" if last.score == OTHER_WAY or last.action in banned else "done"
    if trace.state in ("failed", "skipped") and (detour := _detour(trace, loose)):
        trace.state, trace.shown_by = "other_way", Attempt(detour, None, 0)


def _mentioned(step: Step, action: Action) -> bool:
    if action.call.kind in ("read", "write") and base_name(action.call.target) in step.files:
        return True
    if action.call.kind == "shell":
        return action.command.is_script and action.command.program in step.files
    return action.call.tool in step.tools


def _detour(trace: Trace, loose: list[Action]) -> Action | None:
    """Something else that made the file which the step was to make."""
    commands = [snippet.command for snippet in trace.step.snippets]
    wanted = [file for command in commands for file in command.writes if len(base_name(file)) > 2]
    since = -1
    operands = set(trace.shown_by.action.command.words if trace.shown_by else ())
    if trace.shown_by:
        failed = trace.shown_by.action
        since = failed.order
        wanted += failed.command.writes or [word for word in failed.command.words[1:][-1:] if "." in word]
    for action in loose if wanted else ():
        if (
            action.order > since
            and action.result == "ok"
            and not action.looks
            and action.command.program not in _PREPARES | {"rm"}
        ):
            made = (*changed_files(action.command), *(action.command.words[-1:] if trace.shown_by else ()))
            if len(operands.intersection(action.command.words)) > 1:
                made += action.command.words  # The same input and output, in another order.
            written_in_code = (
                action.call.kind == "code" or "-c" in action.command.flags or "<<" in action.call.target
            )
            if any(fits(file, other) for file in wanted for other in made):
                return action
            if written_in_code and any(base_name(file) in action.call.target for file in wanted):
                return action
    return None


def _was_needless(trace: Trace, traces: list[Trace]) -> bool:
    """A step that only makes a folder, which the next step found in place."""
    following = traces[trace.step.number : trace.step.number + 1]
    return all(s.command.program == "mkdir" for s in trace.step.snippets) and any(
        attempt.action.result == "ok" for later in following for attempt in later.attempts
    )


def _hidden_in_code(step: Step, actions: list[Action]) -> bool:
    programs = [snippet.command.program for snippet in step.snippets]
    return any(a.call.kind == "code" and any(p in a.call.target for p in programs) for a in actions)


def _is_waived(step: Step, waivers: Sequence[str]) -> bool:
    text = " ".join([step.title, *(" ".join(s.command.words[:1]) for s in step.snippets)]).lower()
    terms = {w.removesuffix("s") for w in re.findall(r"[a-z]{3,}", text)} - _TELLS_NOTHING
    terms |= set(re.findall(r"(?=([一-鿿]{2}))", text))
    return any(re.search(rf"(?<![a-z]){term}", waiver) for term in terms for waiver in waivers)


def _mark_late(traces: list[Trace]) -> None:
    """The longest chain of steps in the right order stands; a step outside it came out of order."""
    done = [trace for trace in traces if trace.state == "done" and trace.shown_by and trace.shown_by.snippet]
    runs = sorted(
        ((a.action.order, t.step.number) for t in done for a in t.attempts[:50] if a.action.result == "ok"),
    )
    best: dict[int, tuple[int, ...]] = {}
    for _, number in runs:
        earlier = (chain for last, chain in best.items() if last < number)
        chain = (*max(earlier, key=len, default=()), number)
        if len(chain) > len(best.get(number, ())):
            best[number] = chain
    in_order = max(best.values(), key=len, default=())
    for trace in done:
        if trace.step.number not in in_order and trace.step.required:
            trace.state = "late"


def _unexpected(
    plan: Plan, traces: list[Trace], actions: list[Action], explained: set[Action]
) -> list[Action]:
    """Where a step is told only in words, any action may be that step, so only destructive ones count."""
    spelled_out = all(trace.step.snippets for trace in traces)
    found, repairing = [], False
    for action in actions if traces else ():
        command = action.command
        if action in explained or action.result != "ok":
            repairing = action.result == "failed" or (repairing and action not in explained)
        elif not (action.looks or repairing or action.call.kind not in ("shell", "write")):
            destructive = command.program == "git" and bool(command.flags & {"--force", "--hard"})
            if (destructive or (spelled_out and not _is_harmless(command))) and not any(
                similarity(snippet.command, command) >= SURE for snippet in plan.snippets
            ):
                found.append(action)
    return found


def _is_harmless(command: Command) -> bool:
    return (
        command.program in _PREPARES
        or is_check(command)
        or is_incidental(command)
        or command.words[:1] in (("add",), ("fetch",))
    )
