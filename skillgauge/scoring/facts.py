"""What the transcript of one use shows. Outcome and blame are read off these, and off nothing else."""

from msgspec import Struct

from skillgauge.scoring import cues, reactions
from skillgauge.scoring.actions import Action
from skillgauge.scoring.gravity import casts_doubt, fatal_among, still_stands
from skillgauge.scoring.idling import found_nothing
from skillgauge.scoring.prescribed import has_changing_command, source_of
from skillgauge.scoring.proofs import Proof, closing_proof, is_checking
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble, excuse_foreseen, excuse_reports, find_troubles
from skillgauge.session import Ending
from skillgauge.skills.procedure import Step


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

    @property
    def has_delivered(self) -> bool:
        return self.proof is not None and self.proof.kind == "delivery"


def gather(task: Task, actions: list[Action]) -> Facts:
    """Changes the result of those `actions` whose failure was an answer, and no error."""
    last = task.turns[-1]
    ending, answer = (last.ending, last.answer) if task.saw_the_end else ("finished", "")
    is_admitted = cues.admits_failure(answer)
    is_confirmed = is_admitted or bool(task.redone_in)
    troubles = _real_troubles(task, actions, is_confirmed=is_confirmed)

    proof = closing_proof(task.plan, actions)
    standing = [trouble for trouble in troubles if still_stands(trouble, proof, is_admitted=is_admitted)]
    is_doubted = any(map(casts_doubt, standing))
    if proof and (is_doubted or _is_unfinished(task, proof, troubles, actions)):
        proof = None

    is_hanging = _has_work_left(task, actions) and cues.asks(answer[-200:])
    return Facts(
        ending=ending,
        provider_error=last.error,
        answer=answer,
        troubles=troubles,
        fatal=fatal_among(standing, task, actions, is_confirmed=is_confirmed),
        proof=proof,
        approved=_ends_in_approval(task),
        acceptance=None if is_doubted else reactions.acceptance(task, actions),
        corrections=reactions.corrections(task),
        found_nothing=task.turns[0].scheduled and found_nothing(actions, last.answer),
        only_claimed=_only_claims(task, actions, answer),
        awaits_answer=is_hanging and not task.later,
        called_off=is_hanging and _was_let_drop(task),
    )


def _real_troubles(task: Task, actions: list[Action], *, is_confirmed: bool) -> list[Trouble]:
    """`is_confirmed`: the agent admits a failure, or the person had the work done over."""
    excuse_foreseen(task, actions)
    if not is_confirmed:
        excuse_reports(actions)
    return find_troubles(task, actions)


def _ends_in_approval(task: Task) -> bool:
    return bool(task.calls) and task.calls[-1].approves_plan


def _was_let_drop(task: Task) -> bool:
    """The skill has commands to run, and the next turn only talks."""
    return _has_work(task) and task.following is not None and not any(task.following.calls())


def _is_unfinished(task: Task, proof: Proof, troubles: list[Trouble], actions: list[Action]) -> bool:
    """In spite of the proof, tests are left failing, or the work stops early with nothing delivered."""
    if _left_tests_failing(troubles, actions):
        return True
    return proof.kind != "delivery" and _stops_early(task, actions)


def _left_tests_failing(troubles: list[Trouble], actions: list[Action]) -> bool:
    """The last check to run failed by what it found, and not for want of a program or a port."""
    unexplained = {trouble.action for trouble in troubles if not trouble.kind}
    return bool(unexplained) and next(filter(is_checking, reversed(actions)), None) in unexplained


def _stops_early(task: Task, actions: list[Action]) -> bool:
    """The procedure's last command is still to run, so what was checked is not yet its product."""
    return _has_work_left(task, actions) and any(source_of(task.plan, action) for action in actions)


def _has_work(task: Task) -> bool:
    """Its one procedure is mostly commands, so the answer itself can't be the product."""
    steps = task.plan.procedures[0].steps if task.plan.kind == "procedure" else ()
    return 2 * sum(step.required for step in steps) > len(steps)


def _only_claims(task: Task, actions: list[Action], answer: str) -> bool:
    """It reports success with none of the skill's commands run, or only the first of four or more steps."""
    if not _has_work(task):
        return not actions and has_changing_command(task.plan) and cues.opens_with_claim(answer)
    return (not actions or _only_began(task, actions)) and cues.claims_success(answer)


def _only_began(task: Task, actions: list[Action]) -> bool:
    """All that was run is the first step of a long procedure."""
    required = _required_steps(task)
    if len(required) < 4:
        return False
    return all(source_of(task.plan, action) in required[0].snippets for action in actions)


def _required_steps(task: Task) -> list[Step]:
    """Those of its one procedure. A skill that offers a choice of procedures has none."""
    steps = task.plan.procedures[0].steps if task.plan.kind == "procedure" else ()
    return [step for step in steps if step.required]


def _has_work_left(task: Task, actions: list[Action]) -> bool:
    """No command of the last required step has been run."""
    required = _required_steps(task)
    if not required:
        return False
    return not any(source_of(task.plan, action) in required[-1].snippets for action in reversed(actions))
