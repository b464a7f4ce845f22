"""Lists what went wrong in a use, the main cause first. A failed use always has one."""

from collections.abc import Iterator

from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Cause
from skillgauge.scoring import cues
from skillgauge.scoring.alignment import Alignment
from skillgauge.scoring.alignment.traces import Trace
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
    found = list(_breaches(alignment))
    if ruling.outcome == "failed":
        # A failure that follows from a broken rule is that breach's fault.
        follows_breach = any(breach.action.result == "failed" for breach in alignment.forbidden)
        found.insert(len(found) if follows_breach else 0, _of_failure(task, facts, ruling))
    friction = list(_friction(task, facts))
    explained = {cause.step for cause in friction}
    found += friction
    found += [_departure(trace) for trace in departed if trace.step.number not in explained]
    if loop := _loop(facts):
        found.append(loop)
    if facts.corrections:
        found.append(_correction(facts.corrections[0], quote))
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
    step = trouble.step.number if trouble.step else None
    line = trouble.source.line if trouble.source else None
    return Cause(rule.target, rule.kind, None, issue, rule.advice, step, line)


def _friction(task: Task, facts: Facts) -> Iterator[Cause]:
    """The skill's own text failed, though the job did not fail by it."""
    survived = [trouble for trouble in facts.troubles if trouble.is_own and trouble is not facts.fatal]
    for trouble in survived[:_MOST_OF_A_KIND]:
        if trouble.was_transient:
            continue
        rule = rule_for(trouble, task)
        if rule.target == "skill":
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


def _loop(facts: Facts) -> Cause | None:
    """The first call that was made again and again with the same error, and never worked."""
    alike: dict[tuple[int, str], list[Trouble]] = {}
    for trouble in facts.troubles:
        if not trouble.cure:
            alike.setdefault((trouble.action.call.arguments, trouble.line), []).append(trouble)
    for tries in alike.values():
        if len(tries) >= _LOOP:
            command, times = tries[0].action.shown(80), len(tries)
            issue = note("ran the failing `{command}` {times} times unchanged", command=command, times=times)
            advice = note("Say in the skill what to do when this command fails.")
            return Cause("model", "loop", None, issue, advice)
    return None


def _correction(words: str, quote: Quoter) -> Cause:
    issue = note("the user corrected it: “{words}”", words=quote.words(words, 100))
    advice = note("If this keeps coming up, put the user's wish into the skill.")
    return Cause("model", "corrected", None, issue, advice)
