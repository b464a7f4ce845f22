"""Puts an alignment into words: a row for each step."""

from skillgauge.redact import excerpt
from skillgauge.results import Mark, Row
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.skills.vocabulary import INQUIRY
from skillgauge.wording import Note, note

MOST_EXTRA_ROWS = 10


def departures(alignment: Alignment, *, cut_short: bool) -> list[Trace]:
    """The steps on which the agent left the path. One that was never reached is not among them."""
    shown = [(trace.step, trace.shown_by.action) for trace in alignment.traces if trace.shown_by]
    reached = max((step.number for step, _ in shown), default=0)
    # Who stops after looking may have found nothing to do.
    only_looked = bool(shown) and all(action.looks or INQUIRY.search(step.title) for step, action in shown)
    may_stop = cut_short or only_looked

    def departs(trace: Trace) -> bool:
        if trace.state == "skipped":
            return trace.step.number < reached or not may_stop
        return trace.state in ("late", "other_way")

    return list(filter(departs, alignment.traces)) if alignment.owed else []


def rows(alignment: Alignment, departed: list[Trace]) -> list[Row]:
    found = []
    last = next((trace for trace in reversed(alignment.traces) if trace.shown_by), None)
    for trace in alignment.traces:
        action = trace.shown_by.action if trace.shown_by else None
        mark, detail = _describe(trace, action) if action else _absent(trace, alignment, departed)
        if last and last.state == "failed" and _left_behind(trace, last):
            mark, detail = "⭕", note("never reached")
        call, order = (action.shown(), action.order) if action else (None, None)
        found.append(
            Row(trace.step.number, excerpt(trace.step.title), mark, detail, call, trace.step.line, order)
        )
    for action, rule in alignment.forbidden[:MOST_EXTRA_ROWS]:
        detail, call = (
            note("line {line} of the skill forbids this", line=rule.line),
            action.shown(),
        )
        found.append(Row(None, call, "❌", detail, call, rule.line, action.order))
    for action in alignment.unexpected[:MOST_EXTRA_ROWS]:
        call = action.shown()
        found.append(Row(None, call, "❌", note("no step asks for this"), call, None, action.order))
    return found


def _left_behind(trace: Trace, failed: Trace) -> bool:
    """A later step that names a file to work on would have left a trace."""
    step = trace.step
    return step.number > failed.step.number and bool(step.files) and not (step.optional or step.snippets)


def _absent(trace: Trace, alignment: Alignment, departed: list[Trace]) -> tuple[Mark, Note]:
    step = trace.step
    if trace.state == "waived":
        return "⭕", note("left out, as the user asked")
    if trace.state == "skipped":
        is_departure = any(trace is other for other in departed)
        return "⭕", note("no call does this") if is_departure else note("never reached")
    if step.optional:
        return "❔", note("optional, and not seen")
    if step.required and not alignment.owed:
        return "❔", note("not seen, and the whole procedure may not have been wanted")
    if step.own or step.deed:
        return "❔", note("not seen, but it may have been needless or done out of sight")
    return "❔", note("leaves no trace in a transcript")


def _describe(trace: Trace, action: Action) -> tuple[Mark, Note]:
    if trace.state == "done":
        retried = any(a.action.result == "failed" and a.action.order < action.order for a in trace.attempts)
        return "✅", note("done, after an error") if retried else note("done")
    if trace.state == "failed":
        return "⚠️", note("failed: {error}", error=action.shown_error())
    details = {
        "late": note("done out of order"),
        "other_way": note("done another way"),
        "stopped": note("cut off"),
    }
    return "⚠️", details[trace.state]
