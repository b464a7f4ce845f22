"""Lists what went wrong in a use, the main cause first. A failed use always has one."""

from collections import Counter
from collections.abc import Iterator

from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Cause
from skillgauge.scoring import cues
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.scoring.blame import UNKNOWN, Rule, rule_for
from skillgauge.scoring.errors import signature
from skillgauge.scoring.facts import Facts
from skillgauge.scoring.outcome import Ruling, failure
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble
from skillgauge.skills.document import digest
from skillgauge.wording import Note, note

_MOST_OF_A_KIND = 10
_LOOP = 3
_PASSED_OFF = UNKNOWN._replace(
    target="model",
    kind="false_success",
    advice=note("Say in the skill that a failed step must be reported, not passed off as done."),
)


def causes(
    task: Task, facts: Facts, ruling: Ruling, alignment: Alignment, departed: list[Trace], quote: Quoter
) -> list[Cause]:
    breaches = list(_breaches(alignment))
    main = [_of_failure(task, facts, ruling)] if ruling.outcome == "failed" else []
    # A failure that follows from a broken rule is that breach's fault.
    follows_breach = any(action.result == "failed" for action, _ in alignment.forbidden)
    friction = list(_friction(task, facts))
    explained = {cause.step for cause in friction}
    found = [
        *(breaches + main if follows_breach else main + breaches),
        *friction,
        *(_departure(trace) for trace in departed if trace.step.number not in explained),
        *_loop(facts),
        *(_correction(words, quote) for words in facts.corrections[:1]),
    ]
    return list({(key_of(cause), cause.line): cause for cause in found}.values())


def key_of(cause: Cause) -> str:
    """Under which like causes are counted together. Two different errors never share one."""
    error = cause.issue.values.get("error")
    return f"{cause.kind}:{cause.step or ''}" + (f":{digest(signature(error), size=8)}" if error else "")


def _of_failure(task: Task, facts: Facts, ruling: Ruling) -> Cause:
    if facts.ending == "died":
        advice = note("Check the provider and the agent's log, or set a fallback model.")
        return Cause(
            "environment" if facts.provider_error else "unknown", "provider", None, ruling.why, advice
        )
    if facts.ending == "limit" and not facts.proof:
        return Cause("unknown", "limit", None, ruling.why, note("Raise the agent's limit, or split the job."))
    if not facts.fatal:
        advice = note("Say at the top of the skill that every step must be run.")
        return Cause("model", "abandoned", None, ruling.why, advice)
    rule = rule_for(facts.fatal, task)
    is_passed_off = rule is UNKNOWN and cues.claims_success(facts.answer)
    return _of_error(facts.fatal, _PASSED_OFF if is_passed_off else rule, ruling.why)


def _of_error(trouble: Trouble, rule: Rule, issue: Note) -> Cause:
    step, line = (
        trouble.step.number if trouble.step else None,
        trouble.source.line if trouble.source else None,
    )
    return Cause(rule.target, rule.kind, None, issue, rule.advice, step, line)


def _friction(task: Task, facts: Facts) -> Iterator[Cause]:
    """The skill's own text failed, though the job did not fail by it."""
    own = [trouble for trouble in facts.troubles if trouble.is_own and trouble is not facts.fatal]
    for trouble in own[:_MOST_OF_A_KIND]:
        was_passing = trouble.cure and trouble.cure.command.text == trouble.action.command.text
        if not was_passing and (rule := rule_for(trouble, task)).target == "skill":
            yield _of_error(trouble, rule, failure(trouble))


def _breaches(alignment: Alignment) -> Iterator[Cause]:
    for action, rule in alignment.forbidden[:_MOST_OF_A_KIND]:
        issue = note("ran `{command}`, which the skill forbids", command=action.shown(80))
        advice = note("Move the rule on line {line} up beside the step that it guards.", line=rule.line)
        yield Cause("model", "forbidden", None, issue, advice, line=rule.line)


def _departure(trace: Trace) -> Cause:
    number, title = trace.step.number, excerpt(trace.step.title, 60)
    if trace.state == "skipped":
        issue = note("skipped step {step} ({title})", step=number, title=title)
        advice = note(
            "Mark step {step} as mandatory and say why, or say when it may be left out.", step=number
        )
    elif trace.state == "late":
        issue = note("did step {step} ({title}) out of order", step=number, title=title)
        advice = note("Say in step {step} what must wait for it.", step=number)
    else:
        issue = note("did step {step} ({title}) another way", step=number, title=title)
        advice = note("Allow that way in step {step}, or say why its command must be used.", step=number)
    was_forced = any(attempt.action.result == "failed" for attempt in trace.attempts)
    return Cause(
        "unknown" if was_forced else "model", trace.state, None, issue, advice, number, trace.step.line
    )


def _loop(facts: Facts) -> Iterator[Cause]:
    uncured = [trouble for trouble in facts.troubles if not trouble.cure]
    tries = Counter((trouble.action.call.arguments, trouble.line) for trouble in uncured)
    for trouble in uncured:
        if (times := tries[trouble.action.call.arguments, trouble.line]) >= _LOOP:
            command = trouble.action.shown(80)
            issue = note("ran the failing `{command}` {times} times unchanged", command=command, times=times)
            yield Cause(
                "model", "loop", None, issue, note("Say in the skill what to do when this command fails.")
            )
            return


def _correction(words: str, quote: Quoter) -> Cause:
    issue = note("the user corrected it: “{words}”", words=quote.words(words, 100))
    return Cause(
        "model",
        "corrected",
        None,
        issue,
        note("If this keeps coming up, put the user's wish into the skill."),
    )
