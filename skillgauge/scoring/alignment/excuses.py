"""Why a required step that nothing shows may not have been skipped."""

import re
from collections.abc import Sequence

from skillgauge.scoring.actions import Action
from skillgauge.scoring.alignment.traces import Trace, in_turn
from skillgauge.scoring.matching import is_same, operand
from skillgauge.shell.commands import Command
from skillgauge.shell.programs import names
from skillgauge.skills.procedure import Step
from skillgauge.skills.vocabulary import GATHERING

_INSTALLERS = names("apt apt-get brew dnf yum winget choco pip pipx")
_TELLS_NOTHING = names("the and with for any all run step this that")


def excuse_skips(
    traces: list[Trace], loose: list[Action], waivers: Sequence[str], *, is_missed: bool
) -> None:
    """A step stays skipped only where its absence counts (`is_missed`) and nothing explains it."""
    for trace in traces:
        if trace.state != "skipped":
            continue
        if waivers and _is_waived(trace.step, waivers):
            trace.state = "waived"
        elif not is_missed or _may_have_been_done(trace, traces, loose) or _was_needless(trace, traces):
            trace.state = "unknown"


def _may_have_been_done(trace: Trace, traces: list[Trace], loose: list[Action]) -> bool:
    """A call that can't be seen into came at its turn, or its command ran and was given to no step."""
    opaque = [action for action in loose if action.call.kind in ("code", "other")]
    if in_turn(trace, traces, opaque):
        return True
    return any(is_same(snippet.command, action.command) for snippet in trace.step.own for action in loose)


def _was_needless(trace: Trace, traces: list[Trace]) -> bool:
    """A later step worked, so what this one finds out, sets up or gets ready was there already."""
    step = trace.step
    if not any(later.state == "done" for later in traces[step.number :]):
        return False
    began = any(earlier.attempts for earlier in traces[: step.number])
    was_set_up = traces[0].step.one_time and not began
    return was_set_up or _only_learns(step) or all(_gets_ready(snippet.command) for snippet in step.own)


def _only_learns(step: Step) -> bool:
    """Its title says to find something out, and none of its commands may make a file."""
    commands = (snippet.command for snippet in step.own)
    makes_file = any(command.writes or command.is_script or "-o" in command.flags for command in commands)
    return not makes_file and bool(GATHERING.search(step.title))


def _gets_ready(command: Command) -> bool:
    """It makes a folder or fetches a package, either of which may be there already."""
    return command.program == "mkdir" or (command.program in _INSTALLERS and operand(command, 0) == "install")


def _is_waived(step: Step, waivers: Sequence[str]) -> bool:
    """What the person said to leave out holds a word of the step."""
    terms = _terms(step)
    if any(re.search(rf"(?<![a-z]){term}", waiver) for term in terms for waiver in waivers):
        return True
    verbs = {waiver.rstrip("了啦吧 ") for waiver in waivers}  # In speech, 推送 is cut to 推.
    return any(term[0] in verbs for term in terms if not term.isascii())


def _terms(step: Step) -> set[str]:
    """The words of its title and its subcommands. In Chinese, every two characters may be one."""
    text = " ".join([step.title, *(operand(snippet.command, 0) for snippet in step.snippets)]).lower()
    english = {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", text)} - _TELLS_NOTHING
    return english | set(re.findall(r"(?=([一-鿿]{2}))", text))
