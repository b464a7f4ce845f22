"""How a use ended, and why. The model's own "done" is never evidence."""

from msgspec import Struct

from skillgauge.redact.quoting import Quoter
from skillgauge.results import Cause, Outcome
from skillgauge.scoring import phrases
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.scoring.blame import blame_failure
from skillgauge.scoring.matching import Relevance, relevance
from skillgauge.scoring.tasks import Task
from skillgauge.skills.programs import is_check, only_looks
from skillgauge.skills.vocabulary import CHECKING
from skillgauge.wording import Note, note

_MOST_UNRECOVERED = 200


class Verdict(Struct):
    """`cut_short`: the steps after the last one tried were never reached, so nobody skipped them."""

    outcome: Outcome
    why: Note
    cause: Cause | None = None
    cut_short: bool = False


def unrecovered(actions: list[Action]) -> list[Action]:
    """Failed work that the same program or tool never got right afterwards."""
    left: dict[tuple[str, tuple[str, ...]], Action] = {}
    for action in actions:
        if not left and action.result != "failed":
            continue
        command = action.command
        key = (command.program, command.words[:1] if command.words[:1] and command.words[0].isalpha() else ())
        if action.result == "ok":  # Also where it went through a wrapper this time.
            left = {k: f for k, f in left.items() if k != key and f.command.text not in command.text}
        elif action.result == "failed" and not action.looks:
            left[key] = action
            if len(left) > _MOST_UNRECOVERED:
                del left[next(iter(left))]
    return list(left.values())


def decide(
    task: Task, actions: list[Action], alignment: Alignment, quote: Quoter, *, pending: bool
) -> Verdict:
    """`pending`: delegated work has yet to report back."""
    last = task.turns[-1]
    required = [trace for trace in alignment.traces if trace.step.required]
    unfinished = bool(required) and required[-1].state in ("skipped", "stopped")
    ending = last.ending if task.saw_the_end or unfinished else "finished"
    reaction = task.following.prompt if task.following and task.following.human and task.saw_the_end else ""
    if ending == "open" and any(call.status == "pending" for call in last.calls()):
        return Verdict("unknown", note("the record stops at a call that has no result yet"), cut_short=True)
    if ending in ("died", "open"):
        error = quote.words(last.error or "")
        why = (
            note("the provider failed: {error}", error=error)
            if error
            else note("the turn stopped with no answer")
        )
        fix = note("Check the provider and the agent's log, or set a fallback model.")
        return _failed(Cause("environment", "provider", 0.95 if error else 0.5, why, fix))
    if ending != "finished":
        why = note("the iteration limit was reached") if ending == "limit" else note("the user stopped it")
        return Verdict("interrupted", why, cut_short=True)
    if culprit := _failure(task, actions, alignment):
        cause = blame_failure(*culprit, alignment, task.load.name, task.text)
        return _failed(_passed_off(cause) if cause.target != "model" and _hides(task, cause) else cause)
    if reaction and (phrases.corrects(reaction) or _conceded(task)):
        why = note("the user objected: “{words}”", words=quote.words(reaction, 100))
        fix = note("Add a step in which the agent confirms the input and checks the result.")
        return Verdict("failed", why, Cause("model", "corrected", 0.6, why, fix))
    if unfinished and not pending and phrases.asks(last.answer) and _stopped_in_order(required):
        return Verdict(
            "interrupted", note("the agent asked a question, and the work never went on"), cut_short=True
        )
    spelled_out = 2 * len(required) >= len(alignment.traces)
    if unfinished and spelled_out and not pending and _abandoned(task, required, actions):
        why = note("the agent stopped before the skill's work was done")
        step = next(trace.step for trace in required if trace.state == "skipped")
        fix = note("Say at the top of the skill that every step must be run.")
        return _failed(Cause("model", "abandoned", 0.7, why, fix, step.number, step.line))
    if check := _closing_check(actions, alignment):
        return Verdict("verified", note("`{command}` passed after the work", command=check.shown(80)))
    if phrases.confirms(reaction):
        return Verdict("verified", note("the user confirmed: “{words}”", words=quote.words(reaction, 60)))
    return Verdict("unverified", note("it ended normally, but no check or person confirmed the result"))


def _failed(cause: Cause) -> Verdict:
    return Verdict("failed", cause.issue, cause, cut_short=True)


def _hides(task: Task, cause: Cause) -> bool:
    """The cause is in doubt, while it is sure that the agent reported a success."""
    answer = task.turns[-1].answer
    return (
        cause.confidence < 0.7
        and task.saw_the_end
        and phrases.claims_success(answer)
        and not phrases.reserves(answer)
    )


def _passed_off(cause: Cause) -> Cause:
    fix = note("Say in the skill that a failed step must be reported, not passed off as done.")
    return Cause("model", "false_success", 0.7, cause.issue, fix, cause.step, cause.line)


def _conceded(task: Task) -> bool:
    """Only the first reply counts: a later apology may be about the new work."""
    turn = task.following
    return bool(turn and turn.replies and phrases.concedes(turn.prompt, turn.replies[0].text))


def _failure(task: Task, actions: list[Action], alignment: Alignment) -> tuple[Action, Trace | None] | None:
    failed = [action for action in actions if action.result == "failed"]
    if not (failed or any(trace.state == "failed" for trace in alignment.traces)):
        return None
    admitted = task.saw_the_end and phrases.admits_failure(task.turns[-1].answer)
    for position, trace in enumerate(alignment.traces):
        if trace.state == "failed" and trace.shown_by:
            action = trace.shown_by.action
            later = [t for t in alignment.traces[position + 1 :] if t.step.required]
            went_on = bool(later) and later[-1].state == "done"
            essential = (
                trace.step.required
                and trace.step.tight
                and not (action.looks and (went_on or _worked_after(action, actions)))
            )
            if essential or (admitted and not went_on):
                return action, trace
    left = unrecovered(actions)
    if left and (admitted or (not _worked_after(left[-1], actions) and not _all_done(alignment))):
        only_work = not any(action.result == "ok" and not action.looks for action in actions)
        if admitted or only_work or relevance(task.plan, task.load.name, left[-1]):
            return left[-1], None
    if admitted and failed and not _all_done(alignment) and not _worked_after(failed[-1], actions):
        return failed[-1], None
    if (
        failed
        and len(failed) == len(actions)
        and relevance(task.plan, task.load.name, failed[-1]) >= Relevance.LISTED
    ):
        return failed[-1], None  # Nothing worked, not even looking.
    return None


def _worked_after(failed: Action, actions: list[Action]) -> bool:
    later = [action for action in actions if action.order > failed.order and action.result == "ok"]
    return any(not action.looks or action.call.kind == "web" for action in later)


def _all_done(alignment: Alignment) -> bool:
    required = [trace for trace in alignment.traces if trace.step.required]
    return bool(required) and all(trace.state in ("done", "late", "other_way") for trace in required)


def _stopped_in_order(required: list[Trace]) -> bool:
    skipped = [trace.state == "skipped" for trace in required]
    return skipped == sorted(skipped)


def _abandoned(task: Task, required: list[Trace], actions: list[Action]) -> bool:
    """The steps that change something are still to do, and nothing else was done in their place."""
    if not _stopped_in_order(required):
        return False
    if task.saw_the_end and phrases.admits_failure(task.turns[-1].answer):
        return True
    working = [
        t
        for t in required
        if any(not only_looks(s.command) and not is_check(s.command) for s in t.step.snippets)
    ]
    left = sum(trace.state == "skipped" for trace in working)
    if left > max(len(working) / 2, 1) and task.saw_the_end and phrases.claims_success(task.turns[-1].answer):
        steps = {attempt.action for trace in required for attempt in trace.attempts}
        actions = [action for action in actions if action not in steps]
    idle = all(a.looks or is_check(a.command) for a in actions) and not any(
        a.call.kind == "web" for a in actions
    )
    return bool(working) and idle and all(trace.step.tight for trace in required)


def _closing_check(actions: list[Action], alignment: Alignment) -> Action | None:
    """A check that could have failed, and passed after the last change."""
    closing = [t for t in alignment.traces[1:] if t.state == "done" and CHECKING.search(t.step.title[:20])]
    checks = {trace.shown_by.action for trace in closing if trace.shown_by and trace.shown_by.snippet}
    if any(trace.state == "late" for trace in alignment.traces):
        return None  # A check that should have come first guards nothing afterwards.
    for action in reversed(actions):
        if is_check(action.command) or (action in checks and not action.looks):
            masked = action.call.status == "unknown" or (
                action.call.kind == "shell" and "|" in action.call.target
            )
            return action if action.result == "ok" and not masked else None
        if not action.looks:
            return None
    return None
