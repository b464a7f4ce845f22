"""Lays the actions of a use beside the steps of the skill as it ran."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import inf
from typing import Literal

from msgspec import Struct

from skillgauge.scoring import breaches
from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import SURE, changed_files, fits, may_match, similarity
from skillgauge.shell.commands import Command, base_name
from skillgauge.shell.programs import is_check, names, only_looks
from skillgauge.skills.deeds import does
from skillgauge.skills.procedure import Plan, Procedure, Step
from skillgauge.skills.snippets import Prohibition, Snippet
from skillgauge.skills.vocabulary import GATHERING

State = Literal["done", "late", "other_way", "failed", "stopped", "skipped", "waived", "unknown"]

_MAKES_NO_CONTENT = names("mkdir touch chmod rm")
_INSTALLERS = names("apt apt-get brew dnf yum winget choco pip pipx")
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
    procedure, traces = _followed(plan, [*earlier, *actions])
    _add_prose_attempts(traces, earlier, actions)
    _add_repeats(traces, actions)
    _drop_early_looks(traces)
    owed = bool(traces) and (invoked or _was_undertaken(traces))
    rules = [rule for rule in plan.prohibitions if owed or not _is_in_idle_step(rule, plan, traces)]
    forbidden = breaches.forbidden(plan, rules, actions)
    banned = {action for action, _ in forbidden}
    used = {attempt.action for trace in traces for attempt in trace.attempts}
    loose = [action for action in actions if action not in used]
    for trace in traces:
        _decide(trace, loose, banned)
        broken = (action for action, rule in forbidden if trace.step.line <= rule.line <= trace.step.end)
        if trace.state == "done" and (breach := _beside(trace, broken)):
            trace.state, trace.shown_by = "other_way", Attempt(breach, None, 0)
    _excuse_skips(traces, loose, waivers, is_missed=not blind and (owed or _broke_off(traces, loose)))
    if owed and not any(trace.step.required and trace.state == "unknown" for trace in traces):
        _mark_late(traces)
    used |= {trace.shown_by.action for trace in traces if trace.shown_by}
    # Where a step is told in words or offers a choice, any action may be that step.
    spelled_out = owed and all(trace.step.own and trace.step.tight for trace in traces)
    unexpected = breaches.unasked(plan, actions, used | banned) if spelled_out else []
    return Alignment(procedure, traces, forbidden, unexpected, owed)


def _followed(plan: Plan, actions: list[Action]) -> tuple[Procedure | None, list[Trace]]:
    """The procedure that the actions fit best, with the attempts at its commands."""
    tried = [(one, _assign(plan, at, actions)) for at, one in enumerate(plan.procedures)]
    best = max(tried, key=lambda pair: _fit(pair[1]), default=None)
    return best if best and (not plan.offers_choice or _was_chosen(best[1])) else (None, [])


def _fit(traces: list[Trace]) -> float:
    return sum(max((a.score for a in trace.attempts if a.score >= SURE), default=0) for trace in traces)


def _was_chosen(traces: list[Trace]) -> bool:
    """One command from the middle of an alternative may be chance."""
    sure = [any(attempt.score >= SURE for attempt in t.attempts) for t in traces if t.step.own]
    opening = next((trace.step for trace in traces if trace.step.own), None)
    return sum(sure) > 1 or bool(opening and sure[0] and opening.tight)


def _was_undertaken(traces: list[Trace]) -> bool:
    """Most of the required steps were tried, or half with the first. One command is a skill consulted."""
    tried = [bool(trace.attempts) for trace in traces if trace.step.required]
    return sum(tried) > 1 and 2 * sum(tried) + tried[0] > len(tried)


def _broke_off(traces: list[Trace], loose: list[Action]) -> bool:
    """The steps were taken from the top, until one failed or the work stopped."""
    required = [trace for trace in traces if trace.step.required]
    tried = [trace for trace in required if trace.attempts]
    if not tried or tried[-1] is not required[len(tried) - 1]:
        return False
    return tried[-1].state != "done" or all(action.looks or action.result != "ok" for action in loose)


def _is_in_idle_step(rule: Prohibition, plan: Plan, traces: list[Trace]) -> bool:
    """A rule inside a step is about that step, and says nothing to someone who never took it."""
    taken = {trace.step.line for trace in traces if trace.attempts and trace.step.own}
    steps = (step for procedure in plan.procedures for step in procedure.steps)
    return any(step.line <= rule.line <= step.end and step.line not in taken for step in steps)


@lru_cache(maxsize=4096)
def _kindred(plan: Plan, procedure: int, program: str) -> list[tuple[int, Snippet]]:
    """The commands that this program may be running, each after its step's place in the procedure."""
    steps = enumerate(plan.procedures[procedure].steps)
    return [(at, s) for at, step in steps for s in step.own if may_match(s.command, program)]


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
        # A step that is due goes before an optional one; between equals, the next that is still open.
        due = [(t, a) for t, a in scored if a.score >= SURE and t.step.required and _is_open(t)]
        pool = [pair for pair in scored if not (due and pair[0].step.optional)]
        trace, attempt = max(
            pool, key=lambda pair: (pair[1].score, _is_open(pair[0]), pair[0].step.number >= reached)
        )
        if attempt.score >= SURE:
            trace.attempts.append(attempt)
            reached = trace.step.number
        else:
            doubtful += scored
    _add_doubtful_attempts(traces, doubtful)
    return traces


def _add_doubtful_attempts(traces: list[Trace], doubtful: list[tuple[Trace, Attempt]]) -> None:
    """A command that is only like a step's counts where that step was due."""
    busy = {attempt.action.call for trace in traces for attempt in trace.attempts}
    taken = {
        a.action for _, a in doubtful if a.action.looks and (a.action.call in busy or a.action.result != "ok")
    }
    for trace in traces if doubtful else ():
        if not (trace.attempts or trace.step.optional):
            own = {a.action: a for t, a in doubtful if t is trace and a.action not in taken}
            trace.attempts = [own[action] for action in _in_turn(trace, traces, list(own))]
            taken.update(attempt.action for attempt in trace.attempts[:1])


def _is_open(trace: Trace) -> bool:
    return not (trace.step.optional or any(attempt.action.result == "ok" for attempt in trace.attempts))


def _in_turn(trace: Trace, traces: list[Trace], actions: list[Action]) -> list[Action]:
    """Those that came after the earlier steps had begun, and before a later one was over."""
    at = trace.step.number
    after = max((t.attempts[0].action.order for t in traces[: at - 1] if t.attempts), default=-inf)
    before = min((t.attempts[-1].action.order for t in traces[at:] if t.attempts), default=inf)
    return [action for action in actions if after <= action.order <= before]


def _add_prose_attempts(traces: list[Trace], earlier: Sequence[Action], actions: list[Action]) -> None:
    """Finds what a step's words ask for, where none of its commands ran. An action shows one step only."""
    taken = {attempt.action for trace in traces for attempt in trace.attempts}
    for trace in traces:
        step = trace.step
        if trace.attempts or not (step.deed or (not step.required and (step.files or step.tools))):
            continue
        pool = [*earlier, *actions] if step.required else actions
        found = [action for action in pool if action not in taken and _shows(step, action)]
        found = _in_turn(trace, traces, found) or found
        if not step.required:  # Words leave open which try was meant, so one that worked is enough.
            delivers = step.deed in ("propose", "push", "commit")
            found = [action for action in found if action.result == "ok"][:1] or (found if delivers else [])
        trace.attempts = [Attempt(action, None, 0) for action in found]
        taken.update(found)


def _add_repeats(traces: list[Trace], actions: list[Action]) -> None:
    """A step's command that ran again after a change shows a later step which asks for it again."""
    changes = [action.order for action in actions if action.result == "ok" and changed_files(action.command)]
    again: list[Action] = []
    for trace in traces:
        if trace.attempts:
            first, *later = (attempt.action for attempt in trace.attempts)
            changed = next((order for order in changes if order > first.order), inf)
            again += [a for a in later if a.order > changed and a.command.program == first.command.program]
        elif found := [action for action in again if _asks_for(trace.step, action)]:
            trace.attempts = [Attempt(action, None, 0) for action in _in_turn(trace, traces, found)]
            again = [action for action in again if action not in found]


def _asks_for(step: Step, action: Action) -> bool:
    if step.own:
        return any(similarity(snippet.command, action.command) >= SURE for snippet in step.own)
    return not action.looks and (
        step.deed == "repeat" or (step.deed in ("test", "check") and _shows(step, action))
    )


def _beside(trace: Trace, actions: Iterable[Action]) -> Action | None:
    """The first that ran while this step was under way, or just before."""
    first, last = trace.attempts[0].action.order, trace.attempts[-1].action.order
    return next((action for action in actions if first - 1 <= action.order <= last), None)


def _drop_early_looks(traces: list[Trace]) -> None:
    """A look at the result is none if it came before all the work, as an opening `git status` does."""
    last = next((trace for trace in reversed(traces) if trace.attempts), None)
    before = traces[: last.step.number - 1] if last else []
    if last and any(not only_looks(snippet.command) for trace in before for snippet in trace.step.own):
        began = min((trace.attempts[0].action.order for trace in before if trace.attempts), default=inf)
        last.attempts = [a for a in last.attempts if not a.action.looks or a.action.order >= began]


def _uses_named_tool(step: Step, action: Action) -> bool:
    """An agent puts the server's name before that of an MCP tool, and a skill seldom does."""
    tool = action.call.tool
    if tool.startswith("mcp_") and any("_" in name and tool.endswith(f"_{name}") for name in step.tools):
        return True
    return action.call.kind not in ("shell", "read", "write") and tool in step.tools


def _shows(step: Step, action: Action) -> bool:
    command, kind = action.command, action.call.kind
    if _uses_named_tool(step, action):
        return True
    if step.deed == "remove" and step.files:
        return does("remove", command) and any(
            fits(file, word) for file in step.files for word in command.words
        )
    if step.files and step.deed in (None, "read", "write", "edit"):
        return _handles_its_files(step, command)
    if step.deed:
        return does(step.deed, command, kind)
    return action.call.tool in step.tools and kind != "shell"


def _handles_its_files(step: Step, command: Command) -> bool:
    """It reads, writes or runs a file that the step names, as far as the step's deed allows."""
    read = command.words if step.deed in (None, "read") and does("read", command) else ()
    written = changed_files(command) if step.deed != "read" and command.program != "rm" else ()
    ran = (command.program,) if command.is_script and (len(step.files) > 1 or step.deed != "write") else ()
    return any(fits(file, other) for file in step.files for other in (*read, *written, *ran))


def _decide(trace: Trace, loose: list[Action], banned: set[Action]) -> None:
    attempts = [attempt for attempt in trace.attempts if attempt.action not in banned] or trace.attempts
    attempts = [a for a in attempts if not a.action.looks or not trace.step.tight] or attempts
    if attempts:
        shown = trace.shown_by = _deciding(attempts, trace.step)
        worked: State = "other_way" if shown.action in banned else "done"
        trace.state = worked if shown.action.result == "ok" else shown.action.result
    elif trace.step.required:
        trace.state = "skipped"
    if trace.state in ("failed", "skipped") and (detour := _detour(trace, loose)):
        trace.state, trace.shown_by = "other_way", Attempt(detour, None, 0)


def _deciding(attempts: list[Attempt], step: Step) -> Attempt:
    """A check stands by its last run. Anything else was done once it worked, though a repeat may fail."""
    last = attempts[-1]
    if is_check(last.action.command):
        return last
    any_serves = last.action.looks or not (step.tight or last.snippet in step.own[-1:])
    same = (a for a in attempts if any_serves or a.action.command.text == last.action.command.text)
    return next((attempt for attempt in same if attempt.action.result == "ok"), last)


def _detour(trace: Trace, loose: list[Action]) -> Action | None:
    """Something else that made the file which the step was to make."""
    commands = [snippet.command for snippet in trace.step.own if trace.step.required]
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
            and action.command.program not in _MAKES_NO_CONTENT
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


def _excuse_skips(
    traces: list[Trace], loose: list[Action], waivers: Sequence[str], *, is_missed: bool
) -> None:
    """A step stays skipped only where its absence counts (`is_missed`) and nothing explains it."""
    for trace in traces:
        if trace.state == "skipped" and _is_waived(trace.step, waivers):
            trace.state = "waived"
        elif trace.state == "skipped" and (not is_missed or _has_excuse(trace, traces, loose)):
            trace.state = "unknown"


def _has_excuse(trace: Trace, traces: list[Trace], loose: list[Action]) -> bool:
    """The step may have been done after all, or what it gets ready was there already."""
    commands = [snippet.command for snippet in trace.step.own]
    opaque = [action for action in loose if action.call.kind in ("code", "other")]
    alike = (similarity(command, action.command) >= SURE for command in commands for action in loose)
    if _in_turn(trace, traces, opaque) or any(alike):
        return True
    makes_file = any(command.writes or command.is_script or "-o" in command.flags for command in commands)
    only_learns = bool(GATHERING.search(trace.step.title)) and not makes_file
    went_on = any(later.state == "done" for later in traces[trace.step.number :])
    began = any(earlier.attempts for earlier in traces[: trace.step.number])
    was_set_up = traces[0].step.one_time and not began
    return went_on and (only_learns or was_set_up or all(map(_gets_ready, commands)))


def _gets_ready(command: Command) -> bool:
    """It makes a folder or fetches a package, either of which may be there already."""
    return command.program == "mkdir" or (
        command.program in _INSTALLERS and command.words[:1] == ("install",)
    )


def _is_waived(step: Step, waivers: Sequence[str]) -> bool:
    text = " ".join([step.title, *(" ".join(s.command.words[:1]) for s in step.snippets)]).lower()
    terms = {w.removesuffix("s") for w in re.findall(r"[a-z]{3,}", text)} - _TELLS_NOTHING
    terms |= set(re.findall(r"(?=([一-鿿]{2}))", text))
    verbs = {waiver.rstrip("了啦吧 ") for waiver in waivers}  # In speech, 推送 is cut to 推.
    is_cut = any(term[0] in verbs for term in terms if not term.isascii())
    return is_cut or any(re.search(rf"(?<![a-z]){term}", waiver) for term in terms for waiver in waivers)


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
        only_looked = all(attempt.action.looks for attempt in trace.attempts)
        if trace.step.number not in in_order and trace.step.required and trace.step.tight and not only_looked:
            trace.state = "late"
