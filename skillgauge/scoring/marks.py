"""Puts an alignment into words: a row for each step."""

from skillgauge.redact import excerpt
from skillgauge.results import Mark, Row
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment
from skillgauge.scoring.alignment.traces import Trace
from skillgauge.skills.procedure import Step
from skillgauge.skills.vocabulary import INQUIRY
from skillgauge.wording import Note, note

MOST_EXTRA_ROWS = 10
_NEVER_REACHED: tuple[Mark, Note] = ("⭕", note("never reached"))


def departures(alignment: Alignment, *, cut_short: bool) -> list[Trace]:
    """The steps on which the agent left the path. One that was never reached is not among them."""
    if not alignment.owed:
        return []
    strayed = [trace for trace in alignment.traces if trace.state in ("skipped", "late", "other_way")]
    if strayed and (cut_short or _only_looked(alignment.traces)):
        last = _last_shown(alignment.traces)
        reached = last.step.number if last else 0
        return [trace for trace in strayed if trace.state != "skipped" or trace.step.number < reached]
    return strayed


def _only_looked(traces: list[Trace]) -> bool:
    """Who stops after looking may have found nothing to do."""
    shown = [(trace.step, trace.shown_by.action) for trace in traces if trace.shown_by]
    return bool(shown) and all(action.looks or INQUIRY.search(step.title) for step, action in shown)


def _last_shown(traces: list[Trace]) -> Trace | None:
    return next((trace for trace in reversed(traces) if trace.shown_by), None)


def rows(alignment: Alignment, departed: list[Trace]) -> list[Row]:
    """One for each step, and then one for each action that is forbidden or that no step asks for."""
    last = _last_shown(alignment.traces)
    found = []
    for trace in alignment.traces:
        step = trace.step
        action = trace.shown_by.action if trace.shown_by else None
        if last and _was_left_behind(step, last):
            mark, detail = _NEVER_REACHED
        elif action:
            mark, detail = _describe(trace, action)
        else:
            mark, detail = _absent(trace, alignment, departed)
        call, order = (action.shown(), action.order) if action else (None, None)
        found.append(Row(step.number, excerpt(step.title), mark, detail, call, step.line, order))
    for action, rule in alignment.forbidden[:MOST_EXTRA_ROWS]:
        detail = note("line {line} of the skill forbids this", line=rule.line)
        found.append(_extra_row(action, detail, rule.line))
    for action in alignment.unexpected[:MOST_EXTRA_ROWS]:
        found.append(_extra_row(action, note("no step asks for this"), None))
    return found


def _extra_row(action: Action, detail: Note, line: int | None) -> Row:
    call = action.shown()
    return Row(None, call, "❌", detail, call, line, action.order)


def _was_left_behind(step: Step, last: Trace) -> bool:
    """The last step to show failed, and this later one names a file, so it would have left a trace."""
    if last.state != "failed" or step.number <= last.step.number:
        return False
    return bool(step.files) and not (step.optional or step.snippets)


def _absent(trace: Trace, alignment: Alignment, departed: list[Trace]) -> tuple[Mark, Note]:
    step = trace.step
    if trace.state == "waived":
        return "⭕", note("left out, as the user asked")
    if trace.state == "skipped":
        return ("⭕", note("no call does this")) if trace in departed else _NEVER_REACHED
    if step.optional:
        return "❔", note("optional, and not seen")
    if step.required and not alignment.owed:
        return "❔", note("not seen, and the whole procedure may not have been wanted")
    if step.own or step.deed:
        return "❔", note("not seen, but it may have been needless or done out of sight")
    return "❔", note("leaves no trace in a transcript")


def _describe(trace: Trace, action: Action) -> tuple[Mark, Note]:
    if trace.state == "done":
        earlier = (attempt.action for attempt in trace.attempts if attempt.action.order < action.order)
        retried = any(attempted.result == "failed" for attempted in earlier)
        return "✅", note("done, after an error") if retried else note("done")
    if trace.state == "failed":
        return "⚠️", note("failed: {error}", error=action.shown_error())
    details = {
        "late": note("done out of order"),
        "other_way": note("done another way"),
        "stopped": note("cut off"),
    }
    return "⚠️", details[trace.state]
