"""What the attempts at a step come to: done, failed, done another way or out of order."""

from math import inf

from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment.traces import Attempt, Trace
from skillgauge.scoring.breaches import Breach, stands_in
from skillgauge.scoring.matching import changed_files, fits_any
from skillgauge.shell.commands import Command, base_name
from skillgauge.shell.programs import is_check, names, only_looks
from skillgauge.skills.procedure import Step

_MAKES_NO_CONTENT = names("mkdir touch chmod rm")
_MOST_ATTEMPTS = 50  # Of one step, that are tried for a place in the right order.


def drop_early_looks(traces: list[Trace]) -> None:
    """A look at the result is none if it came before all the work, as an opening `git status` does."""
    tried = [trace for trace in traces if trace.attempts]
    if not tried:
        return
    *earlier, last = tried
    if any(_has_work(trace.step) for trace in traces[: last.step.number - 1]):
        began = min((trace.attempts[0].action.order for trace in earlier), default=inf)
        last.attempts = [
            attempt for attempt in last.attempts if not attempt.action.looks or attempt.action.order >= began
        ]


def _has_work(step: Step) -> bool:
    return any(not only_looks(snippet.command) for snippet in step.own)


def decide_states(traces: list[Trace], loose: list[Action], forbidden: list[Breach]) -> None:
    """`loose` actions are attempts at no step."""
    banned = {breach.action for breach in forbidden}
    for trace in traces:
        _decide_by_attempts(trace, banned)
        if trace.state in ("failed", "skipped"):
            other_way = _detour(trace, loose)
        elif trace.state == "done":
            other_way = _breach_beside(trace, forbidden)
        else:
            continue
        if other_way:
            trace.state, trace.shown_by = "other_way", Attempt(other_way)


def _decide_by_attempts(trace: Trace, banned: set[Action]) -> None:
    if not trace.attempts:
        trace.state = "skipped" if trace.step.required else "unknown"
        return
    trace.shown_by = _deciding(_telling_attempts(trace, banned), trace.step)
    action = trace.shown_by.action
    if action.result != "ok":
        trace.state = action.result
    else:
        trace.state = "other_way" if action in banned else "done"


def _telling_attempts(trace: Trace, banned: set[Action]) -> list[Attempt]:
    """A forbidden attempt speaks for a step only where there is no other, and so does a mere look."""
    attempts = [attempt for attempt in trace.attempts if attempt.action not in banned] or trace.attempts
    if not trace.step.tight:
        return attempts
    return [attempt for attempt in attempts if not attempt.action.looks] or attempts


def _deciding(attempts: list[Attempt], step: Step) -> Attempt:
    """A check stands by its last run. Anything else was done once it worked, though a repeat may fail."""
    last = attempts[-1]
    if len(attempts) == 1 or is_check(last.action.command):
        return last
    is_the_point = step.tight or last.snippet in step.own[-1:]  # So no other command makes up for it.
    if is_the_point and not last.action.looks:
        text = last.action.command.text
        attempts = [attempt for attempt in attempts if attempt.action.command.text == text]
    return next((attempt for attempt in attempts if attempt.worked), last)


def _breach_beside(trace: Trace, forbidden: list[Breach]) -> Action | None:
    """The first action against a rule of this step, while the step was under way or just before."""
    first, last = trace.attempts[0].action.order, trace.attempts[-1].action.order
    for action, rule in forbidden:
        if stands_in(rule, trace.step) and first - 1 <= action.order <= last:
            return action
    return None


def _detour(trace: Trace, loose: list[Action]) -> Action | None:
    """Something else that made the file which a failed or skipped step was to make."""
    wanted = _files_to_write(trace.step)
    failed, since = None, -1
    if trace.shown_by:
        failed, since = trace.shown_by.action.command, trace.shown_by.action.order
        wanted += _outputs(failed)
    if not wanted:
        return None
    for action in loose:
        may_make = action.took_effect and action.command.program not in _MAKES_NO_CONTENT
        if action.order > since and may_make and _makes_one_of(wanted, action, failed):
            return action
    return None


def _files_to_write(step: Step) -> list[str]:
    if not step.required:
        return []
    return [file for snippet in step.own for file in snippet.command.writes if len(base_name(file)) > 2]


def _outputs(command: Command) -> tuple[str, ...]:
    """Where it redirects to, or else the last of several operands, if that looks like a file."""
    if command.writes:
        return command.writes
    return (command.words[-1],) if len(command.words) > 1 and "." in command.words[-1] else ()


def _makes_one_of(wanted: list[str], action: Action, failed: Command | None) -> bool:
    """In place of a command that `failed`, an action's operands may name its output, too."""
    command, call = action.command, action.call
    made = changed_files(command)
    if failed:
        has_same_operands = len(set(failed.words) & set(command.words)) > 1  # In whichever order.
        made += command.words if has_same_operands else command.words[-1:]
    if fits_any(wanted, made):
        return True
    is_code = call.kind == "code" or "-c" in command.flags or "<<" in call.target
    return is_code and any(base_name(file) in call.target for file in wanted)


def mark_late(traces: list[Trace]) -> None:
    """The longest chain of steps in the right order stands; a step outside it came out of order."""
    if any(trace.step.required and trace.state == "unknown" for trace in traces):
        return
    done = [trace for trace in traces if _was_done_by_its_command(trace)]
    in_order = _longest_rising(_numbers_as_run(done))
    for trace in done:
        if trace.step.number not in in_order and _has_fixed_place(trace):
            trace.state = "late"


def _was_done_by_its_command(trace: Trace) -> bool:
    return trace.state == "done" and trace.shown_by is not None and trace.shown_by.snippet is not None


def _has_fixed_place(trace: Trace) -> bool:
    """A look may be taken at any time, and so may a step that is optional or offers a choice."""
    only_looked = all(attempt.action.looks for attempt in trace.attempts)
    return trace.step.required and trace.step.tight and not only_looked


def _numbers_as_run(traces: list[Trace]) -> list[int]:
    """The number of the step, for each attempt that worked, in the order of the calls."""
    runs = sorted(
        (attempt.action.order, trace.step.number)
        for trace in traces
        for attempt in trace.attempts[:_MOST_ATTEMPTS]
        if attempt.worked
    )
    return [number for _, number in runs]


def _longest_rising(numbers: list[int]) -> tuple[int, ...]:
    """The longest subsequence in which each number is greater than the one before."""
    ending_in: dict[int, tuple[int, ...]] = {}
    for number in numbers:
        earlier = [chain for last, chain in ending_in.items() if last < number]
        chain = (*max(earlier, key=len, default=()), number)
        if len(chain) > len(ending_in.get(number, ())):
            ending_in[number] = chain
    return max(ending_in.values(), key=len, default=())
