"""Splits calls into single actions, each with its own result."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from skillgauge.redact.quoting import Quoter, Secrets
from skillgauge.scoring.errors import error_line, is_refusal, kind_of, states_failure
from skillgauge.session import Call, Status
from skillgauge.shell.commands import Command, parse
from skillgauge.shell.programs import ANSWERS_BY_EXIT, LOOKERS, SCAFFOLDING, only_looks

Result = Literal["ok", "failed", "stopped"]

FILE_WRITER = "write"
_RESULTS: dict[Status, Result] = {"ok": "ok", "unknown": "ok", "error": "failed", "denied": "failed"}
_STAND_INS = {"read": "cat", "search": "grep"}
_NO_FLAGS: frozenset[str] = frozenset()
_PLAIN = Quoter(Secrets())


class Action(Struct, eq=False):
    call: Call
    order: int  # The call's place among the use's calls.
    command: Command
    result: Result
    looks: bool  # It changes nothing.
    quote: Quoter = _PLAIN

    def shown(self, limit: int = 160) -> str:
        if self.call.kind == "shell":
            return self.quote.command(self.command.text, limit)
        return self.quote.words(f"{self.call.tool} {self.quote.target(self.call, limit)}", limit)

    def shown_error(self) -> str:
        said = self.quote.output(self.error_line(), self.call, 140)
        return said or f"exit {self.call.exit_code or '≠ 0'}"

    def error_line(self) -> str:
        """What the line itself echoes, as after `||`, is not the program's word."""
        echoed = (
            {" ".join(c.words) for c in parse(self.call.target) if c.program == "echo"}
            if self.call.kind == "shell"
            else set()
        )
        return error_line(
            "\n".join(line for line in self.call.output.split("\n") if line.strip() not in echoed)
        )


def actions_of(calls: Iterable[Call], quote: Quoter = _PLAIN) -> list[Action]:
    return [
        Action(call, order, command, result, looks, quote)
        for order, call in enumerate(calls)
        for command, result, looks in _parts_of(call)
    ]


def with_delegated(calls: Iterable[Call]) -> Iterator[Call]:
    for call in calls:
        yield call
        for child in call.children:
            yield from with_delegated(inner for turn in child.turns for inner in turn.calls())


def forget_actions() -> None:
    """Once a conversation is measured, so that its calls can be freed."""
    _parts_of.cache_clear()


@lru_cache(maxsize=100_000)
def _parts_of(call: Call) -> tuple[tuple[Command, Result, bool], ...]:
    """Finding a task's extent, sharing it out and aligning it all go over the same calls."""
    return tuple(_parts(call))


def _parts(call: Call) -> Iterator[tuple[Command, Result, bool]]:
    result = _RESULTS.get(call.status, "stopped")
    if call.kind == "shell" and (commands := parse(call.target)):
        yield from _shell_parts(call, commands, result)
    elif call.kind not in ("skill", "bookkeeping", "skill_edit"):
        target = (call.target,) if call.target and call.kind != "code" else ()
        program = FILE_WRITER if call.kind == "write" else _STAND_INS.get(call.kind, call.tool)
        writes, operands = (target, ()) if call.kind == "write" else ((), target)
        command = Command(program, operands, _NO_FLAGS, writes, f"{call.tool} {call.target}".strip())
        yield command, result, call.kind in ("read", "search", "web", "ask")


def _shell_parts(
    call: Call, commands: tuple[Command, ...], result: Result
) -> Iterator[tuple[Command, Result, bool]]:
    whole_line = call.status == "denied" or result == "stopped"
    if result == "ok":
        failed = _hidden_failure(call, commands)
    else:
        failed = None if whole_line else _exited_with_error(call, commands)
    for position, command in enumerate(commands):
        if failed is not None and position > failed and command.joint == "&&":
            break  # Never ran.
        is_fallback = command.joint == "||" and position != failed
        if position == failed or not (command.program in SCAFFOLDING or is_fallback):
            yield (
                command,
                result if whole_line else "failed" if position == failed else "ok",
                only_looks(command),
            )


def _exited_with_error(call: Call, commands: tuple[Command, ...]) -> int | None:
    """Which command an exit code is about: one of the last chain. None where 1 is an answer and no error."""
    last = first = len(commands) - 1
    while first and commands[first].joint in ("&&", "|"):
        first -= 1
    chain = range(last, first - 1, -1)
    named = next((at for at in chain if _named_in(commands[at], call.output)), None)
    if call.exit_code == 1 and _answers_by_exit(commands[last], call.output, is_named=named is not None):
        return None
    if named is not None:
        return named
    return next((at for at in chain if not only_looks(commands[at])), last)


def _answers_by_exit(command: Command, output: str, *, is_named: bool) -> bool:
    """`grep` finds nothing, or `diff` and `npm outdated` have something to show."""
    if command.program in ANSWERS_BY_EXIT:
        return not (is_named or states_failure(output))
    reports = command.words[:1] in (("diff",), ("outdated",))
    return (
        reports
        and bool(output.strip())
        and not re.search(r"(?i)error|ERR!|fatal|unable|refused", output[:300])
    )


def _hidden_failure(call: Call, commands: tuple[Command, ...]) -> int | None:
    """Which command failed though the line exited with 0. What a viewer prints is content, and no error."""
    working = [at for at, command in enumerate(commands) if not only_looks(command)]
    if fell_back := [at for at in working if _fell_back(commands[at + 1 :], call.output)]:
        return fell_back[-1]
    if working and "http_code" in call.target and re.fullmatch(r"\s*[45]\d\d\s*", call.output):
        return working[-1]
    if not (working and states_failure(call.output)):
        return None
    line = error_line(call.output)
    if named := [at for at, command in enumerate(commands) if _named_in(command, line)]:
        return named[-1]
    shows_more = any(
        c.program in LOOKERS and c.words and c.joint != "|" and c.program != "echo" for c in commands
    )
    is_trusted = working[-1] == len(commands) - 1 and not (is_refusal(call.output) or kind_of(line))
    return None if shows_more or is_trusted else working[-1]


def _fell_back(later: tuple[Command, ...], output: str) -> bool:
    """The words of a `|| echo …` were printed. An empty value, such as `[]`, might be the command's own."""
    fallback = next((command for command in later if command.joint != "|"), None)
    if not fallback or (fallback.joint, fallback.program) != ("||", "echo"):
        return False
    words = " ".join(fallback.words)
    return any(map(str.isalpha, words)) and output.rstrip().endswith(words)


def _named_in(command: Command, output: str) -> bool:
    return (
        f"{command.program}:" in output
        or (command.is_script and command.program in output)
        or f"\n{command.path} : " in f"\n{output}"  # Windows PowerShell's form.
    )
