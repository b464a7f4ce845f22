"""Whether a scheduled run looked for work and found none."""

import re

from skillgauge.scoring.actions import Action
from skillgauge.scoring.proofs import changes, delivery, edits, sends
from skillgauge.shell.programs import is_incidental

_ACTING = re.compile(
    r"(?<![a-z])(?:set|turn|start|stop|restart|reload|move|mv|cp|rm|delete|clean|prune|r?sync|backup|push|commit)(?![a-z])"
)
_SILENT = re.compile(r"\[SILENT\]|\bHEARTBEAT_OK\b")
_NOTHING = re.compile(
    r"""(?i)\W*(?:\[\s*\]|\{\s*\}|0|null|\{[^\[{]{0,100}\[\s*\][^\[{]{0,100}\}|(?:no|0|nothing)\b[^\n]{0,80}"""
    r"|(?:没有|暂无|无)[^\n]{0,40})\W*"
)
_BRIEF = 600  # Characters. A longer result may be that of real work.


def found_nothing(actions: list[Action], answer: str) -> bool:
    """Nothing was changed or sent, and the first result was empty or the agent chose to say nothing."""
    is_quiet = bool(_SILENT.search(answer)) or _results_show_nothing(actions, answer)
    return is_quiet and not any(map(_acts, actions))


def _results_show_nothing(actions: list[Action], answer: str) -> bool:
    ran = [action for action in actions if action.call.kind in ("shell", "other", "code")]
    results = [action.call.output for action in ran if action.result == "ok"]
    if not results:
        return False
    first = results[0].strip()
    if not first:  # A script that prints nothing may also have done its work.
        return bool(_NOTHING.match(answer[:40]))
    return _says_nothing(first) and (max(map(len, results)) < _BRIEF or all(map(_only_asks, actions)))


def _says_nothing(output: str) -> bool:
    """It is short, and all of it or its last line is an empty value or a "none"."""
    last_line = output.rpartition("\n")[2]
    return len(output) < 300 and bool(_NOTHING.fullmatch(output) or _NOTHING.fullmatch(last_line))


def _only_asks(action: Action) -> bool:
    return action.looks or is_incidental(action.command)


def _acts(action: Action) -> bool:
    """It edits or delivers, or its verb says that it changes something, whatever it prints."""
    if edits(action) or delivery(action):
        return True
    verbs = " ".join([action.command.program, *action.command.words[:2]])
    return changes(action) and (sends(action) or bool(_ACTING.search(verbs)))
