"""Results that show a job done: a delivery, a check that passed, or the product read back."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from skillgauge.scoring.actions import Action
from skillgauge.scoring.errors import states_failure
from skillgauge.scoring.matching import changed_files
from skillgauge.scoring.prescribed import source_of, step_of
from skillgauge.shell.commands import Command, base_name
from skillgauge.shell.programs import LOOKERS, is_check, is_incidental
from skillgauge.skills.procedure import Plan
from skillgauge.skills.vocabulary import caseless

_GIT_RECEIPTS = {
    "commit": re.compile(r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\]", re.MULTILINE),
    "push": re.compile(r"(?:[0-9a-f]{7,40}\.\.\.?[0-9a-f]{7,40}|\* \[new \w+\]) +\S+ -> \S+"),
    "merge": re.compile(r"^(?:Updating [0-9a-f]+\.\.[0-9a-f]+|Merge made by)", re.MULTILINE),
}
_SENDING = caseless(
    r"(?<![a-z])(?:create|add|comment|reply|post|send|submit|publish|upload|deploy|merge|edit|update|save|put"
    r"|patch|mutation|complete)(?![a-z])"
)
_REFERENCE = re.compile(
    r"""https?://[^\s"'\\,]+|"(?:\w+_)?[iI]d\\?": ?\\?"?[\w-]+|#\d+|\A[^\n]{0,40}?\d{3,}[^\n]{0,40}$""",
    re.MULTILINE,
)
_DONE = (
    r"(?:created|saved|wrote|written|sent|uploaded|published|issued|merged|deployed|posted|generated|moved)"
)
_RECEIPT = caseless(
    rf"(?:\b{_DONE}\b|已(?:创建|保存|发送|上传|发布|生成|写入))[^\n]{{0,80}}?(?:[\w~][/\\.]\w|\d\d)\S*"
    r"""|"(?:message|msg)_?id": ?"?[\w-]+|\bsucceed(?:ed)?\b[^\n]{0,80}"""
    rf"|(?:successfully {_DONE}|{_DONE} successfully|(?:创建|保存|发送|上传|发布|生成)成功)[^\n]{{0,80}}"
)
_RECEIPT_WORD = re.compile(rf'{_DONE}|已|成功|id"|succeed')
_CHECKING = caseless(
    r"(?<![a-z])(?:tests?|checks?|verify|validate|lint|typecheck|vet|ci)(?![a-z])|验证|校验|核对"
)
_PASSED = caseless(r"\b(?:ok|pass(?:ed)?|success\w*|0 (?:issues|errors|problems))\b|通过")
_NOT_YET = caseless(
    r"(?<!\b0 )(?<!no )\b(?:fail\w*|errors?|pending|queued|held|denied|invalid|rejected"
    r"|expired)\b|\bfalse\b|失败"
)
_RECEIPT_LINES = 3
_WINDING_UP = 12  # Changing commands after a proof. With more, it was not of the job's end.
_SCRATCH = re.compile(r"(?i)(?:^|/)(?:te?mp|dev|memory|memories|skills)/")
_NAME = re.compile(r"[\w-]{3,}\.[A-Za-z]\w{1,4}\b")


class Proof(NamedTuple):
    kind: Literal["delivery", "check", "read_back"]
    action: Action
    said: str = ""  # The words of the result that show a delivery.


def changes(action: Action) -> bool:
    """It worked, and did more than look, check or ready the tools."""
    is_work = action.call.kind in ("shell", "write", "code") and not action.looks
    return action.result == "ok" and is_work and not (is_incidental(action.command) or is_checking(action))


def edits(action: Action) -> list[str]:
    """The files that it changed, scratch files and the agent's own notes left out."""
    files = changed_files(action.command) if action.result == "ok" and action.command.program != "rm" else ()
    return [file for file in files if not _SCRATCH.search(file.replace("\\", "/"))]


def delivery(action: Action) -> str | None:
    """The words by which a result confirms that something now exists. What the command echoes is none."""
    call, command = action.call, action.command
    if action.result != "ok" or action.looks or call.kind not in ("shell", "other"):
        return None
    if not (command.program == "git" or _may_confirm(call.output) or sends(action)) or is_checking(action):
        return None
    found = _receipt(action)
    return found[0] if found and found[0] not in call.target else None


def _receipt(action: Action) -> re.Match[str] | None:
    """Git, a call that sends something and any other command each confirm in their own way."""
    call, command = action.call, action.command
    if command.program == "git":
        receipt = _GIT_RECEIPTS.get("".join(command.words[:1]))
        return receipt.search(call.output) if receipt else None
    if states_failure(call.output):
        return None
    if sends(action):
        return _REFERENCE.search(call.output) or _RECEIPT.search(call.output)
    ending = _ending(call.output)
    is_report = call.kind == "shell" and not is_incidental(command) and command.program not in LOOKERS
    return _RECEIPT.search(ending) if is_report and not _NOT_YET.search(ending) else None


@lru_cache(maxsize=2048)
def _may_confirm(output: str) -> bool:
    """Whether its last lines hold a word that every receipt has. Few do."""
    return bool(_RECEIPT_WORD.search(_ending(output).lower()))


def _ending(output: str) -> str:
    return "\n".join(output.rstrip().splitlines()[-_RECEIPT_LINES:])


def sends(action: Action) -> bool:
    if action.call.kind == "other":
        return bool(_SENDING.search(f"{action.call.tool} {action.call.target[:20]}"))
    return _is_sending(action.command)


@lru_cache(maxsize=2048)
def _is_sending(command: Command) -> bool:
    is_request = command.program == "curl" or command.words[:1] == ("api",)
    has_body = bool(command.flags & {"-d", "--data", "--json", "-F", "-T"}) or " body=" in command.text
    verbs = " ".join(word[:12] for word in command.words[:3] if "/" not in word)
    return (is_request and has_body and not is_incidental(command)) or bool(_SENDING.search(verbs))


def is_checking(action: Action) -> bool:
    command = action.command
    is_task = command.words[:1] == ("run",) and bool(_CHECKING.search("".join(command.words[1:2])))
    return action.call.kind == "shell" and (is_check(command) or is_task)


def _is_checking_step(plan: Plan, action: Action) -> bool:
    step = step_of(plan, source_of(plan, action))
    return bool(step and step.number > 1 and not action.looks and _CHECKING.search(step.title[:20]))


def _passed(action: Action) -> bool:
    """Where a pipe or a script hides the exit code, the output has to say so."""
    call = action.call
    is_hidden = call.status == "unknown" or re.search(
        r"[|;\n]", call.target.partition(action.command.text)[2]
    )
    says_so = _PASSED.search(call.output) and not _NOT_YET.search(call.output[-500:])
    return action.result == "ok" and bool(says_so or not (is_hidden or call.exit_code))


def _reads_back(plan: Plan, action: Action, earlier: Sequence[Action]) -> bool:
    """It shows a file that a command of the skill has just made. Reading one's own edit proves nothing."""
    output = action.call.output
    if action.call.kind != "shell" or action.result != "ok" or not output.strip():
        return False
    is_reading = action.looks or is_incidental(action.command)
    if not is_reading or action.command.program in ("git", "echo"):
        return False
    makers = [one for one in earlier if changes(one) and source_of(plan, one) and one.call is not action.call]
    made = " ".join(
        f"{' '.join(one.command.words[-1:] + one.command.writes)} {one.call.output}" for one in makers
    )
    names = _NAME.findall(base_name(action.call.target[:500].partition("|")[0]))
    return any(name in made for name in names) and not (
        _NOT_YET.search(output[-500:]) or states_failure(output)
    )


def closing_proof(plan: Plan, actions: Sequence[Action]) -> Proof | None:
    """The last proof, unless a file was edited after it, a check failed, or the work went on."""
    first_change = next((at for at, action in enumerate(actions) if changes(action)), len(actions))
    unproven = 0
    for at in reversed(range(len(actions))):
        action = actions[at]
        if said := delivery(action):
            return None if _is_held_up(action, actions[at + 1 :]) else Proof("delivery", action, said)
        if at > first_change and (is_checking(action) or _is_checking_step(plan, action)):
            if _passed(action):
                return Proof("check", action)
            if action.result == "failed":
                return None
        elif _reads_back(plan, action, actions[max(at - 6, 0) : at]):
            return Proof("read_back", action)
        else:
            unproven += changes(action)
            if (
                edits(action)
                or unproven > _WINDING_UP
                or (changes(action) and _is_required_work(plan, action))
            ):
                return None
    return None


def _is_held_up(delivered: Action, later: Sequence[Action]) -> bool:
    """The same program, asked afterwards, says in a line that the thing is stuck."""
    answers = (one.call.output for one in later if one.command.program == delivered.command.program)
    return any(len(output) < 100 and _NOT_YET.search(output) for output in answers)


def _is_required_work(plan: Plan, action: Action) -> bool:
    step = step_of(plan, source_of(plan, action))
    return bool(step and step.required and step.tight)
