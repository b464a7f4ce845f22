"""Splits calls into single actions, each with its own result."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from skillgauge.redact.quoting import Quoter, Secrets
from skillgauge.scoring.errors import error_line
from skillgauge.scoring.exits import hidden_failure, reported_failure
from skillgauge.session import Call, Status, Turn
from skillgauge.shell.commands import Command, parse
from skillgauge.shell.programs import SCAFFOLDING, only_looks

Result = Literal["ok", "failed", "stopped"]

FILE_WRITER = "write"
_RESULTS: dict[Status, Result] = {"ok": "ok", "unknown": "ok", "error": "failed", "denied": "failed"}
_STAND_INS = {"read": "cat", "search": "grep"}
_NO_FLAGS: frozenset[str] = frozenset()
_PLAIN = Quoter(Secrets())
_Part = tuple[Command, Result, bool]  # An action's `command`, `result` and `looks`.


class Action(Struct, eq=False):
    call: Call
    order: int  # The call's place among the use's calls.
    command: Command
    result: Result
    looks: bool  # It changes nothing.
    quote: Quoter = _PLAIN

    @property
    def took_effect(self) -> bool:
        """It worked, and was more than a look."""
        return self.result == "ok" and not self.looks

    def shown(self, limit: int = 160) -> str:
        if self.call.kind == "shell":
            return self.quote.command(self.command.text, limit)
        return self.quote.words(f"{self.call.tool} {self.quote.target(self.call, limit)}", limit)

    def shown_error(self) -> str:
        said = self.quote.output(self.error_line(), self.call, 140)
        return said or f"exit {self.call.exit_code or '≠ 0'}"

    def error_line(self) -> str:
        return error_line(_without_echoes(self.call))


def _without_echoes(call: Call) -> str:
    """A call's output. What the line itself echoes, as after `||`, is not the program's word."""
    if call.kind != "shell":
        return call.output
    echoed = {" ".join(command.words) for command in parse(call.target) if command.program == "echo"}
    if not echoed:
        return call.output
    return "\n".join(line for line in call.output.split("\n") if line.strip() not in echoed)


def actions_of(calls: Iterable[Call], quote: Quoter = _PLAIN) -> list[Action]:
    return [
        Action(call, order, command, result, looks, quote)
        for order, call in enumerate(calls)
        for command, result, looks in _parts_of(call)
    ]


def with_delegated(calls: Iterable[Call]) -> Iterator[Call]:
    """Each call, followed by those of the subagents that it started."""
    for call in calls:
        yield call
        if call.children:
            yield from delegated_by(call)


def delegated_by(call: Call) -> Iterator[Call]:
    return with_delegated(inner for child in call.children for turn in child.turns for inner in turn.calls())


def work_of(turn: Turn) -> list[Action]:
    """All that was done in a turn, by the agent and by its subagents."""
    return actions_of(with_delegated(turn.calls()))


def forget_actions() -> None:
    """Once a conversation is measured, so that its calls can be freed."""
    _parts_of.cache_clear()


@lru_cache(maxsize=100_000)
def _parts_of(call: Call) -> tuple[_Part, ...]:
    """Finding a task's extent, sharing it out and aligning it all go over the same calls."""
    if call.kind in ("skill", "bookkeeping", "skill_edit"):
        return ()
    result = _RESULTS.get(call.status, "stopped")
    if call.kind == "shell" and (commands := parse(call.target)):
        return tuple(_shell_parts(call, commands, result))
    return ((_as_command(call), result, call.kind in ("read", "search", "web", "ask")),)


def _as_command(call: Call) -> Command:
    """A tool's call as the command that would do the same, so that it can meet a skill's step."""
    text = f"{call.tool} {call.target}".strip()
    target = (call.target,) if call.target and call.kind != "code" else ()
    if call.kind == "write":
        return Command(FILE_WRITER, (), _NO_FLAGS, target, text)
    return Command(_STAND_INS.get(call.kind, call.tool), target, _NO_FLAGS, (), text)


def _shell_parts(call: Call, commands: tuple[Command, ...], result: Result) -> Iterator[_Part]:
    """A line that was refused or cut off ended so for all its commands. Otherwise one at most failed."""
    others: Result = "ok"
    if result == "ok":
        failed = hidden_failure(call, commands)
    elif call.status == "error":
        failed = reported_failure(call, commands)
    else:
        failed, others = None, result
    for place, command in enumerate(commands):
        if place == failed:
            yield command, "failed", only_looks(command)
        elif failed is not None and place > failed and command.joint == "&&":
            break  # It never ran.
        elif command.program not in SCAFFOLDING and command.joint != "||":
            yield command, others, only_looks(command)
