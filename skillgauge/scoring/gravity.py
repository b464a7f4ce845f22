"""How much an error matters: whether it still stands at the end, and whether it left the job undone."""

import re

from skillgauge.scoring.actions import Action
from skillgauge.scoring.prescribed import is_firm, source_of
from skillgauge.scoring.proofs import Proof, changes, delivery, edits, is_checking, sends
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble
from skillgauge.shell.programs import is_incidental

_TEST_FILE = re.compile(r"(?i)(?<![a-z])(?:tests?|spec)(?![a-z])")


def still_stands(trouble: Trouble, proof: Proof | None, *, is_admitted: bool) -> bool:
    """A later proof outweighs any error but a required step's, or a failure to send.

    The agent's admission that it failed outweighs a detour over the web, unless that is proven.
    """
    failed, cure = trouble.action, trouble.cure
    if cure:
        is_detour = cure.call.kind == "web" and cure.command.program != failed.command.program
        return is_detour and is_admitted and not proof
    if not proof or _is_essential(trouble) or sends(failed):
        return True
    return proof.kind == "read_back" or proof.action.order <= failed.order


def casts_doubt(trouble: Trouble) -> bool:
    """What failed was asked for or sends something, and was more than a look."""
    return (trouble.is_own or sends(trouble.action)) and not trouble.action.looks


def fatal_among(
    standing: list[Trouble], task: Task, actions: list[Action], *, is_confirmed: bool
) -> Trouble | None:
    """The error that left the job undone, a required step's before any other.

    `is_confirmed`: the agent admits a failure, or the person had the work done over.
    """
    if not standing:
        return None
    worked = [action for action in actions if action.result == "ok"]
    ended_badly = is_confirmed or _ends_in_error(standing, actions)
    for trouble in sorted(standing, key=lambda trouble: (not _is_essential(trouble), not trouble.is_own)):
        if trouble.action.looks or _is_not_found(trouble):
            is_fatal = _look_is_fatal(trouble, worked, is_confirmed=is_confirmed)
        elif trouble.is_own:
            is_fatal = _own_error_is_fatal(task, trouble, worked, ended_badly=ended_badly)
        else:
            is_fatal = _other_error_is_fatal(task, trouble, worked, is_confirmed=is_confirmed)
        if is_fatal and not _was_meant_to_fail(trouble, actions):
            return trouble
    return None


def _ends_in_error(standing: list[Trouble], actions: list[Action]) -> bool:
    """The last action that was more than a look is among the errors that stand."""
    last_work = next((action for action in reversed(actions) if not action.looks), None)
    return any(trouble.action is last_work for trouble in standing)


def _look_is_fatal(trouble: Trouble, worked: list[Action], *, is_confirmed: bool) -> bool:
    """Only where looking was all the job, and nothing worked after it."""
    if not worked:
        return is_confirmed or trouble.is_own
    return is_confirmed and not _after(trouble, worked) and all(action.looks for action in worked)


def _own_error_is_fatal(task: Task, trouble: Trouble, worked: list[Action], *, ended_badly: bool) -> bool:
    """Later work gets the benefit of the doubt. In a use that ended badly, it has to deliver as well."""
    if not _went_on(task, trouble, worked):
        return True
    return ended_badly and not any(map(delivery, _after(trouble, worked)))


def _other_error_is_fatal(task: Task, trouble: Trouble, worked: list[Action], *, is_confirmed: bool) -> bool:
    """What the skill never asked for fails the job if nothing else worked, or the failure is confirmed."""
    if not worked:
        return True
    return is_confirmed and not _went_on(task, trouble, worked) and not any(map(delivery, worked))


def _after(trouble: Trouble, actions: list[Action]) -> list[Action]:
    return [action for action in actions if action.order > trouble.action.order]


def _went_on(task: Task, trouble: Trouble, worked: list[Action]) -> bool:
    return any(_may_do_the_job(task, trouble, action) for action in _after(trouble, worked))


def _may_do_the_job(task: Task, trouble: Trouble, action: Action) -> bool:
    """Whether later work could have made up for an error, though nothing shows that it did.

    The skill's other commands never make up for an essential step, and nor does writing a file by hand.
    """
    kind, is_essential = action.call.kind, _is_essential(trouble)
    is_prescribed = source_of(task.plan, action) is not None
    if kind in ("other", "delegate") or delivery(action):
        return not (is_essential and is_prescribed)
    if trouble.kind in ("credentials", "unset"):  # No effort stands in for a key.
        return bool(edits(action))
    is_work = kind == "web" or changes(action)
    if is_essential:
        return is_work and kind != "write" and not is_prescribed
    return is_work or _brings_answers(task, action)


def _brings_answers(task: Task, action: Action) -> bool:
    """A request, or a command of the skill, printed something."""
    may_ask = is_incidental(action.command) or source_of(task.plan, action) is not None
    return may_ask and bool(action.call.output.strip())


def _is_essential(trouble: Trouble) -> bool:
    """A step that must be done failed, at more than a look."""
    return is_firm(trouble.step) and not trouble.action.looks


def _is_not_found(trouble: Trouble) -> bool:
    """A request that only reads got a 404, which may be the very answer."""
    return is_incidental(trouble.action.command) and bool(re.search(r"\b404\b", trouble.line))


def _was_meant_to_fail(trouble: Trouble, actions: list[Action]) -> bool:
    """A test that the agent has just written, with nothing else changed."""
    if not is_checking(trouble.action):
        return False
    files = [file for action in actions if action.order < trouble.action.order for file in edits(action)]
    return bool(files) and all(map(_TEST_FILE.search, files))
