"""What the transcript of one use shows. Outcome and blame are read off these, and off nothing else."""

import re

from msgspec import Struct

from skillgauge.scoring import cues, reactions
from skillgauge.scoring.actions import Action
from skillgauge.scoring.prescribed import has_changing_command, source_of
from skillgauge.scoring.proofs import Proof, changes, closing_proof, delivery, edits, is_checking, sends
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble, excuse_foreseen, excuse_reports, find_troubles
from skillgauge.session import Ending
from skillgauge.shell.programs import is_incidental

_TEST_FILE = re.compile(r"(?i)(?<![a-z])(?:tests?|spec)(?![a-z])")
_ACTING = re.compile(
    r"(?<![a-z])(?:set|turn|start|stop|restart|reload|move|mv|cp|rm|delete|clean|prune|r?sync|backup|push|commit)(?![a-z])"
)
_SILENT = re.compile(r"\[SILENT\]|\bHEARTBEAT_OK\b")
_NOTHING = re.compile(
    r"""(?i)\W*(?:\[\s*\]|\{\s*\}|0|null|\{[^\[{]{0,100}\[\s*\][^\[{]{0,100}\}|(?:no|0|nothing)\b[^\n]{0,80}"""
    r"|(?:没有|暂无|无)[^\n]{0,40})\W*"
)


class Facts(Struct):
    ending: Ending
    provider_error: str | None
    answer: str  # Empty where other work took over, since the last words are then not about this skill.
    troubles: list[Trouble]
    fatal: Trouble | None  # An error that left the job undone.
    proof: Proof | None
    approved: bool  # The person approved a plan, and the use ended there.
    acceptance: str | None
    corrections: list[str]
    found_nothing: bool  # A scheduled run looked, and had nothing to do.
    only_claimed: bool  # The skill's commands were all left out, and the agent reported success.
    awaits_answer: bool  # It asked a question with the skill's commands still to run.
    called_off: bool  # The same, and the person declined or let it drop.


def gather(task: Task, actions: list[Action]) -> Facts:
    last = task.turns[-1]
    answer = last.answer if task.saw_the_end else ""
    admits = cues.admits_failure(answer)
    has_failed = admits or bool(task.redone_in)
    excuse_foreseen(task, actions)
    if not has_failed:
        excuse_reports(actions)
    troubles, proof = find_troubles(task, actions), closing_proof(task.plan, actions)
    corrections = reactions.corrections(task)
    standing = [trouble for trouble in troubles if _stands(trouble, proof, is_admitted=admits)]
    doubted = any(map(_casts_doubt, standing))
    if proof and (doubted or _is_unfinished(task, proof, troubles, actions)):
        proof = None
    is_hanging = cues.asks(answer[-200:]) and _has_work_left(task, actions)
    return Facts(
        ending=last.ending if task.saw_the_end else "finished",
        provider_error=last.error,
        answer=answer,
        troubles=troubles,
        fatal=_fatal(task, standing, actions, is_confirmed=has_failed),
        proof=proof,
        approved=any(call.proposal and call.status == "ok" for call in task.calls[-1:]),
        acceptance=None if doubted else reactions.acceptance(task, actions),
        corrections=corrections,
        found_nothing=task.turns[0].scheduled and found_nothing(actions, last.answer),
        only_claimed=_only_claims(task, actions, answer),
        awaits_answer=is_hanging and not task.later,
        called_off=is_hanging and _has_work(task) and _next_turn_only_talks(task),
    )


def _stands(trouble: Trouble, proof: Proof | None, *, is_admitted: bool) -> bool:
    """A later proof outweighs any error but a required step's, or a failure to send.

    An admission outweighs an unproven detour."""
    if trouble.cure:
        is_detour = trouble.cure.command.program != trouble.action.command.program
        return is_admitted and is_detour and trouble.cure.call.kind == "web" and not proof
    is_outweighed = proof and proof.kind != "read_back" and proof.action.order > trouble.action.order
    return _is_essential(trouble) or sends(trouble.action) or not is_outweighed


def _casts_doubt(trouble: Trouble) -> bool:
    """What failed was asked for or sends something, and was more than a look."""
    return (trouble.is_own or sends(trouble.action)) and not trouble.action.looks


def _is_unfinished(task: Task, proof: Proof, troubles: list[Trouble], actions: list[Action]) -> bool:
    """In spite of the proof, tests are left failing, or the work stops early with nothing delivered."""
    if _left_tests_failing(troubles, actions):
        return True
    return proof.kind != "delivery" and _stops_early(task, actions)


def _next_turn_only_talks(task: Task) -> bool:
    return bool(task.later) and not any(task.later[0].calls())


def _left_tests_failing(troubles: list[Trouble], actions: list[Action]) -> bool:
    """The last check to run failed by what it found, and not for want of a program or a port."""
    last = [action for action in actions if is_checking(action)][-1:]
    return any(trouble.action in last and not trouble.kind for trouble in troubles)


def _stops_early(task: Task, actions: list[Action]) -> bool:
    """The procedure's last command is still to run, so what was checked is not yet its product."""
    return _has_work_left(task, actions) and any(source_of(task.plan, action) for action in actions)


def _is_not_found(trouble: Trouble) -> bool:
    """A request that only reads got a 404, which may be the very answer."""
    return is_incidental(trouble.action.command) and bool(re.search(r"\b404\b", trouble.line))


def _was_meant_to_fail(trouble: Trouble, actions: list[Action]) -> bool:
    """A test that the agent has just written, with nothing else changed."""
    files = [file for action in actions if action.order < trouble.action.order for file in edits(action)]
    return is_checking(trouble.action) and bool(files) and all(map(_TEST_FILE.search, files))


def _is_essential(trouble: Trouble) -> bool:
    return bool(trouble.step and trouble.step.required and trouble.step.tight and not trouble.action.looks)


def _fatal(
    task: Task, standing: list[Trouble], actions: list[Action], *, is_confirmed: bool
) -> Trouble | None:
    """`is_confirmed`: the agent admits a failure, or the person had the work done over."""
    worked = [action for action in actions if action.result == "ok"]
    last_work = [action for action in actions if not action.looks][-1:]
    ends_in_error = any(trouble.action in last_work for trouble in standing)
    for trouble in sorted(standing, key=lambda trouble: (not _is_essential(trouble), not trouble.is_own)):
        later = [action for action in worked if action.order > trouble.action.order]
        went_on = any(_may_do_the_job(task, trouble, action) for action in later)
        if trouble.action.looks or _is_not_found(trouble):
            only_looked = not later and all(action.looks for action in worked)
            is_fatal = only_looked and (is_confirmed or (trouble.is_own and not worked))
        elif trouble.is_own:
            is_fatal = not went_on or ((is_confirmed or ends_in_error) and not any(map(delivery, later)))
        else:
            is_fatal = not worked or (is_confirmed and not went_on and not any(map(delivery, actions)))
        if is_fatal and not _was_meant_to_fail(trouble, actions):
            return trouble
    return None


def _may_do_the_job(task: Task, trouble: Trouble, action: Action) -> bool:
    """Whether later work could have made up for an error, though nothing shows that it did."""
    if action.call.kind in ("other", "delegate") or delivery(action):
        return not (_is_essential(trouble) and source_of(task.plan, action))
    if trouble.kind in ("credentials", "unset"):  # No effort stands in for a key.
        return bool(edits(action))
    if _is_essential(trouble) and (action.call.kind == "write" or source_of(task.plan, action)):
        return False
    is_fruitful = bool(action.call.output.strip()) and (
        is_incidental(action.command) or source_of(task.plan, action)
    )
    return changes(action) or action.call.kind == "web" or bool(is_fruitful and not _is_essential(trouble))


def found_nothing(actions: list[Action], answer: str) -> bool:
    """Nothing was changed or sent, and the first result was empty or the agent chose to say nothing."""
    if any(edits(action) or delivery(action) for action in actions):
        return False
    results = [
        a.call.output for a in actions if a.result == "ok" and a.call.kind in ("shell", "other", "code")
    ]
    first = "".join(results[:1]).strip()
    is_empty = len(first) < 300 and any(map(_NOTHING.fullmatch, (first, first.rpartition("\n")[2])))
    if any(map(_acts, actions)):
        return False
    if _SILENT.search(answer):
        return True
    if not first:  # A script that prints nothing may also have done its work.
        return bool(results) and bool(_NOTHING.match(answer[:40]))
    only_looked = all(action.looks or is_incidental(action.command) for action in actions)
    return is_empty and (only_looked or all(len(output) < 600 for output in results))


def _acts(action: Action) -> bool:
    """Its verb says that it changes something, whatever it prints."""
    verbs = " ".join([action.command.program, *action.command.words[:2]])
    return changes(action) and (sends(action) or bool(_ACTING.search(verbs)))


def _has_work(task: Task) -> bool:
    """Its one procedure is mostly commands, so the answer itself can't be the product."""
    steps = task.plan.procedures[0].steps if task.plan.kind == "procedure" else ()
    return 2 * sum(step.required for step in steps) > len(steps)


def _only_claims(task: Task, actions: list[Action], answer: str) -> bool:
    """It reports success with none of the skill's commands run, or only the first of four or more steps."""
    if not cues.claims_success(answer):
        return False
    if not _has_work(task):
        return not actions and has_changing_command(task.plan) and cues.opens_with_claim(answer)
    first, *rest = (step for step in task.plan.procedures[0].steps if step.required)
    return not actions or (len(rest) > 2 and all(source_of(task.plan, a) in first.snippets for a in actions))


def _has_work_left(task: Task, actions: list[Action]) -> bool:
    required = [step for procedure in task.plan.procedures[:1] for step in procedure.steps if step.required]
    run = {source_of(task.plan, action) for action in actions}
    return bool(required) and not task.plan.offers_choice and run.isdisjoint(required[-1].snippets)
