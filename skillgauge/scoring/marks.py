"""Puts an alignment into words: a row for each step."""

from skillgauge.redact import excerpt
from skillgauge.results import Mark, Row
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.wording import Note, note

MOST_EXTRA_ROWS = 10


def departures(alignment: Alignment, *, cut_short: bool) -> list[Trace]:
    """The steps on which the agent left the path. One that was never reached is not among them."""
    reached = max((trace.step.number for trace in alignment.traces if trace.shown_by), default=0)
    return [
        trace
        for trace in alignment.traces
        if trace.state in ("late", "other_way")
        or (trace.state == "skipped" and (trace.step.number < reached or not cut_short))
    ]


def rows(alignment: Alignment, departed: list[Trace]) -> list[Row]:
    found = []
    last = next((trace for trace in reversed(alignment.traces) if trace.shown_by), None)
    for trace in alignment.traces:
        action = trace.shown_by.action if trace.shown_by else None
        mark, detail = _describe(trace, action, any(trace is other for other in departed))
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


def _describe(trace: Trace, action: Action | None, departed: bool) -> tuple[Mark, Note]:
    if action is None:
        if trace.state == "waived":
            return "⭕", note("left out, as the user asked")
        if trace.state == "skipped":
            return "⭕", note("no call does this") if departed else note("never reached")
        if trace.step.required:
            return "❔", note("part of the work is not in the transcript")
        return "❔", note("optional, and not seen") if trace.step.optional else note(
            "leaves no trace in a transcript"
        )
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
