"""Which command of a shell line failed, given as its place in the line. A line has only one exit code."""

import re
from collections.abc import Sequence

from skillgauge.scoring.errors import error_line, is_refusal, kind_of, states_failure
from skillgauge.session import Call
from skillgauge.shell.commands import Command
from skillgauge.shell.programs import ANSWERS_BY_EXIT, LOOKERS, only_looks

_COMPLAINT = re.compile(r"(?i)error|ERR!|fatal|unable|refused")
_ERROR_STATUS = re.compile(r"\s*[45]\d\d\s*")


def reported_failure(call: Call, commands: Sequence[Command]) -> int | None:
    """Which command an exit code is about: one of the last chain. None where 1 is an answer and no error."""
    chain = _last_chain(commands)
    named = [place for place in chain if _is_named_in(call.output, commands[place])]
    if call.exit_code == 1 and _answers_by_exit(commands[-1], call.output, is_named=bool(named)):
        return None
    working = [place for place in chain if not only_looks(commands[place])]
    return (named or working or chain)[-1]


def _last_chain(commands: Sequence[Command]) -> range:
    """The places of the last command and of those that `&&` and `|` tie to it."""
    first = len(commands) - 1
    while first and commands[first].joint in ("&&", "|"):
        first -= 1
    return range(first, len(commands))


def _answers_by_exit(command: Command, output: str, *, is_named: bool) -> bool:
    """`grep` finds nothing, or `diff` and `npm outdated` have something to show."""
    if command.program in ANSWERS_BY_EXIT:
        return not (is_named or states_failure(output))
    if command.words and command.words[0] in ("diff", "outdated"):
        return bool(output.strip()) and not _COMPLAINT.search(output[:300])
    return False


def hidden_failure(call: Call, commands: Sequence[Command]) -> int | None:
    """Which command failed though the line exited with 0. What a viewer prints is content, and no error."""
    working = [place for place, command in enumerate(commands) if not only_looks(command)]
    if not working:
        return None
    for place in reversed(working):
        if _fell_back(commands[place + 1 :], call.output):
            return place
    if "http_code" in call.target and _ERROR_STATUS.fullmatch(call.output):
        return working[-1]
    return _whose_error(call.output, commands, working[-1]) if states_failure(call.output) else None


def _whose_error(output: str, commands: Sequence[Command], last_working: int) -> int | None:
    """The command that the error names, or else the last that did more than look."""
    line = error_line(output)
    for place in reversed(range(len(commands))):
        if _is_named_in(line, commands[place]):
            return place
    if any(map(_prints_content, commands)):
        return None
    gave_the_exit_code = last_working == len(commands) - 1
    if gave_the_exit_code and not (is_refusal(output) or kind_of(line)):
        return None  # Its own 0 outweighs an error of no known kind.
    return last_working


def _prints_content(command: Command) -> bool:
    """It shows a file or the like, and not just what is piped into it, so the output may quote any error."""
    is_viewer = command.program in LOOKERS and command.program != "echo"
    return is_viewer and bool(command.words) and command.joint != "|"


def _fell_back(later: Sequence[Command], output: str) -> bool:
    """The words of a `|| echo …` were printed. An empty value, such as `[]`, might be the command's own."""
    for command in later:
        if command.joint == "||" and command.program == "echo":
            words = " ".join(command.words)
            return any(map(str.isalpha, words)) and output.rstrip().endswith(words)
        if command.joint != "|":
            break
    return False


def _is_named_in(output: str, command: Command) -> bool:
    return (
        f"{command.program}:" in output
        or (command.is_script and command.program in output)
        or f"\n{command.path} : " in f"\n{output}"  # Windows PowerShell's form.
    )
