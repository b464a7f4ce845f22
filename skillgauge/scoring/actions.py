"""Splits calls into single actions, each with its own result."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from skillgauge.redact.quoting import Quoter, Secrets
from skillgauge.session import Call
from skillgauge.skills.programs import ANSWERS_BY_EXIT, LOOKERS, SCAFFOLDING, is_incidental, only_looks
from skillgauge.skills.shell import Command, parse

Result = Literal["ok", "failed", "stopped"]

FILE_WRITER = "write"
_MASKED = (
    "\nTraceback (most recent call last)",
    ": command not found\n",
    ": CommandNotFoundException",
    "\nfatal: ",
    "\nmake: *** ",
)
_ENDS_BADLY = re.compile(
    r"(?i:error|denied|fatal)(?: from \w+| response)?[:(](?!\s*\d+$)|npm (?:ERR!|error)"
    r"|[= ]*[1-9]\d* failed\b"
    r"|(?i:exit|rc)(?i:[ _]?(?:code|status))?[=: ]{1,3}[1-9]\d*$"
)
_STAND_INS = {"read": "cat", "search": "grep"}
_NO_FLAGS: frozenset[str] = frozenset()


class Action(Struct, eq=False):
    call: Call
    order: int  # The call's place among the use's calls.
    command: Command
    result: Result
    looks: bool  # It changes nothing.
    quote: Quoter = Quoter(Secrets())

    def shown_error(self) -> str:
        from skillgauge.scoring.blame import error_line

        return error_line(self)

    def shown(self, limit: int = 160) -> str:
        if self.call.kind == "shell":
            return self.quote.command(self.command.text, limit)
        return self.quote.words(f"{self.call.tool} {self.quote.target(self.call, limit)}", limit)


def actions_of(calls: Iterable[Call]) -> list[Action]:
    return [
        Action(call, order, command, result, looks)
        for order, call in enumerate(calls)
        for command, result, looks in _parts_of(call)
    ]


@lru_cache(maxsize=512)
def _parts_of(call: Call) -> tuple[tuple[Command, Result, bool], ...]:
    """Finding a task's extent, sharing it out and aligning it all go over the same calls."""
    return tuple(_parts(call))


def _parts(call: Call) -> Iterator[tuple[Command, Result, bool]]:
    result: Result = (
        "ok"
        if call.status in ("ok", "unknown")
        else "failed"
        if call.status in ("error", "denied")
        else "stopped"
    )
    if call.kind == "shell" and (commands := parse(call.target)):
        last, result = _deciding(call, commands, result)
        for position, command in enumerate(commands):
            if position > last and command.joint == "&&":
                break  # Never ran.
            if position == last or (command.program not in SCAFFOLDING and command.joint != "||"):
                own = result if position == last or call.status == "denied" or result == "stopped" else "ok"
                yield command, own, only_looks(command)
    elif call.kind not in ("skill", "bookkeeping", "skill_edit"):
        target = (call.target,) if call.target and call.kind != "code" else ()
        program = FILE_WRITER if call.kind == "write" else _STAND_INS.get(call.kind, call.tool)
        writes, operands = (target, ()) if call.kind == "write" else ((), target)
        command = Command(program, operands, _NO_FLAGS, writes, f"{call.tool} {call.target}".strip())
        yield command, result, call.kind in ("read", "search", "web", "ask")


def _deciding(call: Call, commands: tuple[Command, ...], result: Result) -> tuple[int, Result]:
    """Which command of a line the result is about. An exit code speaks only of the last one that ran."""
    last = len(commands) - 1
    if result == "ok" and last and call.output:
        working = [
            at
            for at, c in enumerate(commands[:-1])
            if c.program not in LOOKERS and c.program not in SCAFFOLDING
        ]
        hidden = (
            working
            and commands[working[-1] + 1].joint not in ("&&", "||")
            and all(map(only_looks, commands[working[-1] + 1 :]))
        )
        if (
            hidden
            and not only_looks(commands[working[-1]])
            and _shows_failure(commands[working[-1]], call.output)
        ):
            return working[-1], "failed"
    if result == "failed" and call.status == "error":
        first = last
        while first and commands[first].joint in ("&&", "|"):
            first -= 1
        named = [at for at in range(first, last + 1) if _named_in(commands[at], call.output)]
        if call.exit_code == 1 and _reports_by_exit(commands[last], call.output):
            return last, "ok"
        if named:
            last = named[-1]
        elif commands[last].program in ANSWERS_BY_EXIT and call.exit_code == 1:
            return last, "ok"
        else:
            last = next((at for at in range(last, first - 1, -1) if not only_looks(commands[at])), last)
    return last, result


def _shows_failure(command: Command, output: str) -> bool:
    ending = output[-500:].rstrip().rpartition("\n")[2]
    masked = any(map(f"\n{output}\n".__contains__, _MASKED))
    return bool(masked or (_ENDS_BADLY.match(ending) and not is_incidental(command)))


def _reports_by_exit(command: Command, output: str) -> bool:
    """`kubectl diff` and `npm outdated` exit with 1 when they have something to show."""
    return (
        command.words[:1] in (("diff",), ("outdated",))
        and command.program != "git"
        and bool(output.strip())
        and not re.search(r"(?i)error|ERR!|fatal|unable|refused", output[:300])
    )


def _named_in(command: Command, output: str) -> bool:
    return (
        f"{command.program}:" in output
        or (command.is_script and command.program in output)
        or f"\n{command.path} : " in f"\n{output}"  # Windows PowerShell's form.
    )
