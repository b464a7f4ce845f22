"""The facts of a use that are kept, since findings are made of those that recur."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from skillgauge.redact import excerpt
from skillgauge.redact.credentials import credential_lines
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Fact
from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment import Alignment, Trace
from skillgauge.scoring.blame import rule_for
from skillgauge.scoring.errors import is_refusal, signature
from skillgauge.scoring.facts import Facts
from skillgauge.scoring.mending import as_written, working_form
from skillgauge.scoring.prescribed import is_run_as_written
from skillgauge.scoring.proofs import changes, is_checking
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble, lost_calls
from skillgauge.skills.document import digest
from skillgauge.skills.procedure import Step
from skillgauge.skills.size import estimated_tokens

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
    request = quote.words(task.turns[0].prompt, 120)
    return [
        *list(_errors(task, facts, actions))[:_MOST_ERRORS],
        *(
            Fact(
                "breach",
                digest(rule.text, size=8),
                action.shown(),
                action.order,
                rule.line,
                excerpt(rule.text),
            )
            for action, rule in alignment.forbidden[:1]
        ),
        *(_of_step("skip", trace.step, request) for trace in departed if trace.state == "skipped"),
        *(_of_step("unrun", step, request) for step in _main_step_unrun(task, facts, actions, alignment)),
        *(Fact("correction", "", quote.words(said, 160)) for said in facts.corrections[:_MOST_CORRECTIONS]),
        *(Fact("credential", "", "", line=line) for line in credential_lines(task.text)[:1]),
    ]


def carried_in_vain(task: Task) -> Fact:
    """Every model call after the load reads the skill's text again."""
    replies = [reply for turn in task.turns for reply in turn.replies]
    readings = len(replies) - (replies.index(task.loaded_in) + 1 if task.loaded_in in replies else 0)
    return Fact("unapplied", "", "", tokens=readings * estimated_tokens(task.text))


def _main_step_unrun(
    task: Task, facts: Facts, actions: Sequence[Action], alignment: Alignment
) -> Iterator[Step]:
    if (
        task.plan.kind != "procedure"
        or facts.ending != "finished"
        or facts.fatal
        or not any(map(changes, actions))
    ):
        return
    for trace in alignment.traces[-1:]:
        if trace.step.required and trace.step.tight and not trace.attempts:
            yield trace.step


def _of_step(kind: Literal["skip", "unrun"], step: Step, request: str) -> Fact:
    return Fact(kind, digest(step.title, size=8), request, line=step.line, given=excerpt(step.title, 60))


def _errors(task: Task, facts: Facts, actions: Sequence[Action]) -> Iterator[Fact]:
    alike: dict[tuple[str, str], list[Trouble]] = {}
    for trouble in facts.troubles:
        if kind := _kind(task, trouble):
            alike.setdefault((kind, _key(trouble, kind)), []).append(trouble)
    for (kind, key), troubles in alike.items():
        trouble = next((one for one in troubles if one.source), troubles[0])
        action, source, rule = trouble.action, trouble.source, rule_for(trouble, task)
        follows_the_skill = bool(source and is_run_as_written(source, action))
        yield Fact(
            "broken" if kind == "broken" else "lack",
            key,
            action.shown_error(),
            action.order,
            source.line if source else None,
            given=action.quote.secrets.mask(as_written(task, source)) if source else "",
            command=action.shown(),
            rule=rule.kind if rule.target != "unknown" else "",
            is_own=trouble.is_own,
            is_altered=rule.target != "skill" and not follows_the_skill,
            is_fatal=facts.fatal in troubles and facts.ending in ("finished", "limit"),
            lost=lost_calls(troubles),
            worked=working_form(task, trouble, actions) if kind == "broken" else "",
            needs=_credential_needed(trouble),
        )


def _credential_needed(trouble: Trouble) -> str:
    """The variable that was to hold the credentials, if those failed and the command names one."""
    if trouble.kind != "credentials":
        return ""
    found = _VARIABLE.search(trouble.action.call.target[:2000])
    return found[1] if found else ""


def _kind(task: Task, trouble: Trouble) -> str | None:
    """`broken`: the skill's command failed by its form. `lack`: something outside it was missing."""
    target, action = rule_for(trouble, task).target, trouble.action
    if target == "environment":
        return "lack" if trouble.is_own or not action.looks else None
    if target == "skill":
        return "broken"
    is_about_form = trouble.kind in ("missing_file", "misuse", "bug") or _BY_ITS_FORM.search(trouble.line)
    was_passing = trouble.cure and trouble.cure.command.text == action.command.text
    is_suspect = target == "unknown" and trouble.source and is_about_form and not was_passing
    return "broken" if is_suspect and not (is_checking(action) or _is_a_probe(trouble)) else None


def _is_a_probe(trouble: Trouble) -> bool:
    return trouble.action.looks and trouble.kind == "missing_file"


def _key(trouble: Trouble, kind: str) -> str:
    """Shells word a missing program in many ways, and it is one error all the same."""
    program = trouble.action.command.program
    if trouble.kind in ("missing_file", "missing_program") and program in trouble.line:
        return digest("absent", program, size=8)
    error = trouble.action.shown_error()
    if kind == "lack":  # A client may print the whole refusal, or only its status.
        status = _STATUS.search(error) if is_refusal(error) or error.isdigit() else None
        return digest(status[0] if status else signature(error), size=8)
    is_altered = not (trouble.source and is_run_as_written(trouble.source, trouble.action))
    form = signature(trouble.action.shown()) if is_altered and not trouble.kind else ""
    return digest(program, form, signature(error), size=8)
