"""The facts of a use that are kept, since findings are made of those that recur."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal

from skillgauge.redact import excerpt
from skillgauge.redact.credentials import credential_lines
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Fact
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment
from skillgauge.scoring.alignment.traces import Trace
from skillgauge.scoring.blame import Rule, rule_for
from skillgauge.scoring.breaches import Breach
from skillgauge.scoring.errors import is_refusal, signature
from skillgauge.scoring.facts import Facts
from skillgauge.scoring.mending import as_written, working_form
from skillgauge.scoring.prescribed import is_firm, is_run_as_written
from skillgauge.scoring.proofs import changes, is_checking
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble, lost_calls
from skillgauge.skills.document import digest
from skillgauge.skills.procedure import Step
from skillgauge.skills.size import estimated_tokens

_Fault = Literal["broken", "lack"]

_MOST_ERRORS = 20
_MOST_CORRECTIONS = 3
_VARIABLE = re.compile(r"\$(?:\{|env:)?([A-Z][A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASSWORD)\w*)")
_STATUS = re.compile(r"\b[45]\d\d\b")
_BY_ITS_FORM = re.compile(r"(?i)\b404\b|syntax error|parse error")


def kept_facts(
    task: Task,
    facts: Facts,
    actions: Sequence[Action],
    alignment: Alignment,
    departed: list[Trace],
    quote: Quoter,
) -> list[Fact]:
    kept = _errors(task, facts, actions)
    if alignment.forbidden:
        kept.append(_of_breach(alignment.forbidden[0]))
    kept += [_of_step("skip", trace.step, task, quote) for trace in departed if trace.state == "skipped"]
    if unrun := _main_step_unrun(task, facts, actions, alignment):
        kept.append(_of_step("unrun", unrun, task, quote))
    kept += [Fact("correction", "", quote.words(said, 160)) for said in facts.corrections[:_MOST_CORRECTIONS]]
    return kept


def credential_in(task: Task) -> list[Fact]:
    """The first line of the skill's text that holds a working one, if any does."""
    lines = credential_lines(task.text)
    return [Fact("credential", "", "", line=lines[0])] if lines else []


def _of_breach(breach: Breach) -> Fact:
    action, rule = breach
    return Fact(
        "breach", digest(rule.text, size=8), action.shown(), action.order, rule.line, excerpt(rule.text)
    )


def carried_in_vain(task: Task) -> Fact:
    """Every model call after the load reads the skill's text again."""
    replies = [reply for turn in task.turns for reply in turn.replies]
    before = replies.index(task.loaded_in) + 1 if task.loaded_in in replies else 0
    return Fact("unapplied", "", "", tokens=(len(replies) - before) * estimated_tokens(task.text))


def _main_step_unrun(
    task: Task, facts: Facts, actions: Sequence[Action], alignment: Alignment
) -> Step | None:
    """The last step of the one procedure, if the job was done without a try at it."""
    if task.plan.kind != "procedure" or not alignment.traces:
        return None
    last = alignment.traces[-1]
    if last.attempts or not is_firm(last.step):
        return None
    was_done = facts.ending == "finished" and not facts.fatal and any(map(changes, actions))
    return last.step if was_done else None


def _of_step(kind: Literal["skip", "unrun"], step: Step, task: Task, quote: Quoter) -> Fact:
    request = quote.words(task.turns[0].prompt, 120)
    return Fact(kind, digest(step.title, size=8), request, line=step.line, given=excerpt(step.title, 60))


def _errors(task: Task, facts: Facts, actions: Sequence[Action]) -> list[Fact]:
    """One fact for each error that may be the skill's or its surroundings', however often it came."""
    alike: dict[tuple[_Fault, str], list[Trouble]] = {}
    for trouble in facts.troubles:
        if fault := _fault(trouble, rule_for(trouble, task)):
            key = _key(trouble, fault)
            alike.setdefault((fault, key), []).append(trouble)
    kept = []
    for (fault, key), troubles in islice(alike.items(), _MOST_ERRORS):
        trouble = next((trouble for trouble in troubles if trouble.source), troubles[0])
        fact = _of_error(task, trouble, fault, key)
        fact.is_fatal = facts.fatal in troubles and facts.ending in ("finished", "limit")
        fact.lost = lost_calls(troubles)
        if fault == "broken":
            fact.worked = working_form(task, trouble, actions)
        kept.append(fact)
    return kept


def _of_error(task: Task, trouble: Trouble, fault: _Fault, key: str) -> Fact:
    action, source, rule = trouble.action, trouble.source, rule_for(trouble, task)
    return Fact(
        fault,
        key,
        action.shown_error(),
        action.order,
        source.line if source else None,
        given=action.quote.secrets.mask(as_written(task, source)) if source else "",
        command=action.shown(),
        rule=rule.kind if rule.target != "unknown" else "",
        is_own=trouble.is_own,
        is_altered=rule.target != "skill" and not _ran_as_written(trouble),
        needs=_credential_needed(trouble),
    )


def _ran_as_written(trouble: Trouble) -> bool:
    return trouble.source is not None and is_run_as_written(trouble.source, trouble.action)


def _credential_needed(trouble: Trouble) -> str:
    """The variable that was to hold the credentials, if those failed and the command names one."""
    if trouble.kind != "credentials":
        return ""
    found = _VARIABLE.search(trouble.action.call.target[:2000])
    return found[1] if found else ""


def _fault(trouble: Trouble, rule: Rule) -> _Fault | None:
    """`broken`: the skill's command failed by its form. `lack`: something outside it was missing."""
    if rule.target == "environment":
        return "lack" if trouble.is_own or not trouble.action.looks else None
    if rule.target == "skill" or (rule.target == "unknown" and _may_be_broken(trouble)):
        return "broken"
    return None


def _may_be_broken(trouble: Trouble) -> bool:
    """A command of the skill failed in a way that its form could explain. Checks and probes exist to fail."""
    action = trouble.action
    is_probe = action.looks and trouble.kind == "missing_file"
    if not trouble.source or trouble.was_transient or is_probe or is_checking(action):
        return False
    return trouble.kind in ("missing_file", "misuse", "bug") or bool(_BY_ITS_FORM.search(trouble.line))


def _key(trouble: Trouble, fault: _Fault) -> str:
    """Shells word a missing program in many ways, and it is one error all the same."""
    program = trouble.action.command.program
    if trouble.kind in ("missing_file", "missing_program") and program in trouble.line:
        return digest("absent", program, size=8)
    error = trouble.action.shown_error()
    if fault == "lack":  # A client may print the whole refusal, or only its status.
        status = _STATUS.search(error) if is_refusal(error) or error.isdigit() else None
        return digest(status[0] if status else signature(error), size=8)
    form = "" if trouble.kind or _ran_as_written(trouble) else signature(trouble.action.shown())
    return digest(program, form, signature(error), size=8)
