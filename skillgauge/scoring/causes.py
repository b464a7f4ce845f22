"""A cause for each departure."""

from collections import Counter

from skillgauge.redact import excerpt
from skillgauge.results import Cause, Target
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.scoring.blame import error_line, lacks_program
from skillgauge.scoring.outcome import Verdict
from skillgauge.wording import note

MOST_EXTRA_ROWS = 10
_LOOP = 3


def causes(
    alignment: Alignment, verdict: Verdict, departed: list[Trace], actions: list[Action]
) -> list[Cause]:
    """The main cause first."""
    found = []
    for action, rule in alignment.forbidden[:MOST_EXTRA_ROWS]:
        issue = note("ran `{command}`, which the skill forbids", command=action.shown(80))
        fix = note("Move the rule on line {line} up beside the step that it guards.", line=rule.line)
        found.append(Cause("model", "forbidden", 0.95, issue, fix, line=rule.line))
    if verdict.cause:  # A failure that follows from a broken rule is that breach's fault.
        failed_breach = any(action.result == "failed" for action, _ in alignment.forbidden)
        found.insert(len(found) if failed_breach else 0, verdict.cause)
    spelled_out = sum(bool(trace.step.snippets) for trace in alignment.traces) >= 0.8 * len(alignment.traces)
    found += [_departure(trace, spelled_out) for trace in departed]
    found += [cause for t in alignment.traces if len(t.attempts) > 1 and (cause := _mended(t))]
    failures = Counter(
        (action.shown(80), action.call.arguments) for action in actions if action.result == "failed"
    )
    for (command, _), times in failures.most_common(1):
        if times >= _LOOP:
            issue = note(
                "ran the failing `{command}` {times} times unchanged",
                command=command,
                times=times,
            )
            fix = note("Say in the skill what to do when this command fails.")
            found.append(Cause("model", "loop", 0.9, issue, fix))
    return found


def _mended(trace: Trace) -> Cause | None:
    """The program refused an option that the skill gives, and the step worked without it."""
    if trace.state != "done" or not (worked := trace.shown_by):
        return None
    for attempt in trace.attempts:
        if attempt.action.result == "failed" and attempt.snippet:
            dropped = (
                attempt.snippet.command.flags & attempt.action.command.flags - worked.action.command.flags
            )
            if any(flag.startswith("--") and flag in attempt.action.call.output for flag in dropped):
                return _worked_around(trace, attempt.action)
    return None


def _worked_around(trace: Trace, failed: Action) -> Cause:
    number = trace.step.number
    issue = note(
        "step {step} failed and had to be worked around: {error}", step=number, error=error_line(failed)
    )
    fix = note("Put the way that worked into step {step}.", step=number)
    target: Target = "environment" if lacks_program(failed) else "skill"
    return Cause(target, "worked_around", 0.5, issue, fix, number, trace.step.line)


def _departure(trace: Trace, spelled_out: bool) -> Cause:
    """In a loosely written skill, a step may well not have applied."""
    step = trace.step
    number, title = step.number, excerpt(step.title, 60)
    confidence = 0.85 if spelled_out and step.tight else 0.5
    if trace.state == "skipped":
        issue = note("skipped step {step} ({title})", step=number, title=title)
        fix = note("Mark step {step} as mandatory and say why, or say when it may be left out.", step=number)
    elif trace.state == "late":
        issue = note("did step {step} ({title}) out of order", step=number, title=title)
        fix = note("Say in step {step} what must wait for it.", step=number)
    elif failed := [attempt.action for attempt in trace.attempts if attempt.action.result == "failed"]:
        return _worked_around(trace, failed[-1])
    else:
        issue = note("did step {step} ({title}) another way", step=number, title=title)
        fix = note("Allow that way in step {step}, or say why its command must be used.", step=number)
        confidence = 0.6
    return Cause("model", trace.state, confidence, issue, fix, number, step.line)
