"""Results that show a job done: a delivery, a check that passed, or the product read back."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from skillgauge.scoring.actions import Action
from skillgauge.scoring.errors import states_failure
from skillgauge.scoring.matching import changed_files, operand
from skillgauge.scoring.prescribed import is_firm, source_of, step_of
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
_READ_BACK_WITHIN = 6  # Actions after the one that made the file.
_SCRATCH = re.compile(r"(?i)(?:^|/)(?:te?mp|dev|memory|memories|skills)/")
_NAME = re.compile(r"[\w-]{3,}\.[A-Za-z]\w{1,4}\b")


class Proof(NamedTuple):
    kind: Literal["delivery", "check", "read_back"]
    action: Action
    said: str = ""  # The words of the result that show a delivery.


def changes(action: Action) -> bool:
    """It worked, and did more than look, check or ready the tools."""
    if not action.took_effect or action.call.kind not in ("shell", "write", "code"):
        return False
    return not (is_incidental(action.command) or is_checking(action))


def edits(action: Action) -> list[str]:
    """The files that it changed, scratch files and the agent's own notes left out."""
    files = changed_files(action.command)
    if not files or action.result != "ok" or action.command.program == "rm":
        return []
    return [file for file in files if not _SCRATCH.search(file.replace("\\", "/"))]


def delivery(action: Action) -> str | None:
    """The words by which a result confirms that something now exists. What the command echoes is none."""
    if not action.took_effect or action.call.kind not in ("shell", "other") or is_checking(action):
        return None
    found = _receipt(action)
    return found[0] if found and found[0] not in action.call.target else None


def _receipt(action: Action) -> re.Match[str] | None:
    """Git, a call that sends something and any other command each confirm in their own way."""
    command, output = action.command, action.call.output
    if command.program == "git":
        receipt = _GIT_RECEIPTS.get(operand(command, 0))
        return receipt.search(output) if receipt else None
    if sends(action):
        return _receipt_of_sending(output)
    if action.call.kind != "shell" or command.program in LOOKERS or is_incidental(command):
        return None
    return _closing_receipt(output)


@lru_cache(maxsize=256)  # Each rule about a use asks it of the same output.
def _receipt_of_sending(output: str) -> re.Match[str] | None:
    """The address or id of what was sent will do, anywhere in the output."""
    found = _REFERENCE.search(output) or _RECEIPT.search(output)
    return found if found and not states_failure(output) else None


@lru_cache(maxsize=2048)
def _closing_receipt(output: str) -> re.Match[str] | None:
    """The last lines say that something was made, and nothing of a failure or a wait."""
    ending = "\n".join(output.rstrip().splitlines()[-_RECEIPT_LINES:])
    if not _RECEIPT_WORD.search(ending.lower()):  # Every receipt has one, and few outputs do.
        return None
    return None if _NOT_YET.search(ending) or states_failure(output) else _RECEIPT.search(ending)


def sends(action: Action) -> bool:
    """By its verbs, or as a request with a body, it hands something to a service."""
    if action.call.kind == "other":
        return bool(_SENDING.search(f"{action.call.tool} {action.call.target[:20]}"))
    return _is_sending(action.command)


@lru_cache(maxsize=2048)
def _is_sending(command: Command) -> bool:
    is_request = command.program == "curl" or operand(command, 0) == "api"
    if is_request and _has_body(command) and not is_incidental(command):
        return True
    verbs = " ".join(word[:12] for word in command.words[:3] if "/" not in word)
    return bool(_SENDING.search(verbs))


def _has_body(request: Command) -> bool:
    return bool(request.flags & {"-d", "--data", "--json", "-F", "-T"}) or " body=" in request.text


def is_checking(action: Action) -> bool:
    """It runs tests or a check, also as a task such as `npm run lint`."""
    command = action.command
    if action.call.kind != "shell":
        return False
    return is_check(command) or (operand(command, 0) == "run" and bool(_CHECKING.search(operand(command, 1))))


def _is_any_check(plan: Plan, action: Action) -> bool:
    """By its command, or by its step's title. A first step checks the conditions, and not the result."""
    if is_checking(action):
        return True
    step = None if action.looks else step_of(plan, source_of(plan, action))
    return step is not None and step.number > 1 and bool(_CHECKING.search(step.title[:20]))


def _passed(action: Action) -> bool:
    """Where a pipe or a script hides the exit code, the output has to say so."""
    call = action.call
    if action.result != "ok":
        return False
    rest_of_line = call.target.partition(action.command.text)[2]
    is_hidden = call.status == "unknown" or re.search(r"[|;\n]", rest_of_line)
    if not (is_hidden or call.exit_code):
        return True
    return bool(_PASSED.search(call.output)) and not _NOT_YET.search(call.output[-500:])


def _reads_back(plan: Plan, action: Action, earlier: Sequence[Action]) -> bool:
    """It shows a file that a command of the skill has just made. Reading one's own edit proves nothing."""
    call = action.call
    if not _shows_something(action):
        return False
    made = _made_by_the_skill(plan, [other for other in earlier if other.call is not call])
    names = _NAME.findall(base_name(call.target[:500].partition("|")[0])) if made else []
    if not any(name in made for name in names):
        return False
    return not (_NOT_YET.search(call.output[-500:]) or states_failure(call.output))


def _shows_something(action: Action) -> bool:
    """A command that only reads worked and printed something."""
    if action.call.kind != "shell" or action.result != "ok" or action.command.program in ("git", "echo"):
        return False
    return (action.looks or is_incidental(action.command)) and bool(action.call.output.strip())


def _made_by_the_skill(plan: Plan, actions: Sequence[Action]) -> str:
    """Wherever the skill's commands may name their product: last operand, redirection and output."""
    places: list[str] = []
    for action in actions:
        if source_of(plan, action) and changes(action):
            places += (*action.command.words[-1:], *action.command.writes, action.call.output)
    return " ".join(places)


def closing_proof(plan: Plan, actions: Sequence[Action]) -> Proof | None:
    """The last proof, unless a file was edited after it, a check failed, or the work went on."""
    first_change = _first_change(actions)
    changes_since = 0
    for place in reversed(range(len(actions))):
        action = actions[place]
        if said := delivery(action):
            return None if _is_held_up(action, actions[place + 1 :]) else Proof("delivery", action, said)
        if place > first_change and _is_any_check(plan, action):
            if _passed(action):
                return Proof("check", action)
            if action.result == "failed":
                return None
        elif _reads_back(plan, action, actions[max(place - _READ_BACK_WITHIN, 0) : place]):
            return Proof("read_back", action)
        else:
            changes_since += changes(action)
            if changes_since > _WINDING_UP or _outdates_proof(plan, action):
                return None
    return None


def _first_change(actions: Sequence[Action]) -> int:
    """Its place. A check that comes before it is not of the work."""
    return next((place for place, action in enumerate(actions) if changes(action)), len(actions))


def _outdates_proof(plan: Plan, action: Action) -> bool:
    """It edits a file or does a required step's work, which no earlier proof covers."""
    return bool(edits(action)) or (changes(action) and is_firm(step_of(plan, source_of(plan, action))))


def _is_held_up(delivered: Action, later: Sequence[Action]) -> bool:
    """The same program, asked afterwards, says in a line that the thing is stuck."""
    answers = (action.call.output for action in later if action.command.program == delivered.command.program)
    return any(len(output) < 100 and _NOT_YET.search(output) for output in answers)
