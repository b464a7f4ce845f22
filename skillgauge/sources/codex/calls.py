"""Follows each tool call of a rollout to its end, which a result, an event or a later poll may tell."""

import re
from itertools import chain
from typing import NamedTuple

from skillgauge.session import Call, Load, Turn, clip
from skillgauge.sources.codex import tools
from skillgauge.sources.codex.records import Item, Payload, parts_of, reports_error, text_of
from skillgauge.sources.codex.results import close_calls
from skillgauge.sources.codex.scripts import Result
from skillgauge.sources.skill_reads import join_reads, note_skill_reads
from skillgauge.sources.values import mapping, text, value_of


class _Waiting(NamedTuple):
    """The calls of one record, the folder in which they run, and the process that they poll, if any."""

    calls: list[Call]
    folder: str
    polled: str


class Calls:
    def __init__(self, home: str) -> None:
        self.spawned: dict[str, str] = {}  # The id of the call that started each subagent.
        self._home = home
        self._waiting: dict[str, _Waiting] = {}
        self._running: dict[str, list[Call]] = {}  # By process.
        self._failed: set[Call] = set()  # Calls whose output won't show that they did.
        self._last_read: Load | None = None  # Only until another call ends.

    def open(self, record: Payload, cwd: str) -> list[Call]:
        given = mapping(record.arguments or record.action)
        calls = tools.open_calls(record, given)
        if record.type in ("web_search_call", "image_generation_call"):  # The server ran it.
            calls[0].status, calls[0].seconds = "ok", 0
            return calls
        may_poll = len(calls) == 1 and calls[0].kind == "bookkeeping"
        polled = tools.polled(record, given) if may_poll else ""
        self._waiting[record.call_id or ""] = _Waiting(calls, text(given.get("workdir")) or cwd, polled)
        return calls

    def awaits(self, result: Payload) -> bool:
        return (result.call_id or "") in self._waiting

    def close(self, record: Payload, turn: Turn, at: float | None, seconds: float | None) -> None:
        """Of a result that it awaits."""
        calls, folder, polled = self._waiting.pop(record.call_id or "")
        if polled and (started := self._started(polled, turn)):  # The wait and the outcome are the command's.
            calls[0].status, calls[0].seconds = "ok", 0
            calls = started
        output, results = close_calls(calls, parts_of(record.output))
        for call in calls:
            result = results.get(call)
            self._note_running(call, result, polled, calls)
            if call in self._failed:
                call.status = "error"
            if seconds is not None:
                _add_time(call, seconds / len(calls))
            self._note_output(call, result, output, folder, at)
        loads = calls[0].loads
        self._last_read = join_reads(self._last_read, loads[0]) if len(loads) == 1 else None

    def forget_last_read(self) -> None:
        self._last_read = None

    def note_end_item(self, item: Item) -> None:
        if item.type == "CommandExecution":
            self._exited(item)
        elif item.type == "McpToolCall" and item.status == "failed":
            self._mcp_failed(item.id, text(item.tool))

    def note_end_event(self, event: Payload) -> None:
        """The end of a command or of an MCP call, told by an event of its own and not as an item."""
        if event.type == "exec_command_end":
            ended = Item(id=event.call_id, exit_code=event.exit_code, command=event.command)
            ended.aggregated_output = event.aggregated_output
            self._exited(ended)
        elif reports_error(event.result):
            self._mcp_failed(event.call_id, text(mapping(value_of(event.invocation)).get("tool")))

    def _started(self, process: str, turn: Turn) -> list[Call]:
        """The calls that a poll waits for. A script may have printed a process's id in words of its own."""
        if process in self._running:
            return self._running.pop(process)
        named = re.compile(rf"(?i)session\D{{0,20}}{re.escape(process)}\b")
        naming = [call for call in turn.calls() if call.status == "unknown" and named.search(call.output)]
        return naming[-1:]

    def _note_running(self, call: Call, result: Result | None, polled: str, beside: list[Call]) -> None:
        """It runs on if its result names a process, or if a poll left its end unknown."""
        process = result.process if result else ""
        if not process and call.status == "unknown":
            process = polled
        if process:
            sharing = [other for other in self._running.get(process, ()) if other in beside]
            self._running[process] = [*sharing, call]

    def _note_output(
        self, call: Call, result: Result | None, output: str, folder: str, at: float | None
    ) -> None:
        """The subagent that it started, or the skills that it read. `output` is that of its whole record."""
        if call.kind == "delegate" and (child := text(mapping(call.output).get("agent_id"))):
            self.spawned[child] = call.id
        elif "SKILL.md" in call.target and not call.loads:
            seen = result.output if result else output
            note_skill_reads(call, seen, at, customary=True, cwd=folder, alone=bool(result), home=self._home)

    def _unfinished(self) -> list[list[Call]]:
        """Those of each record, and of each process."""
        return [*(waiting.calls for waiting in self._waiting.values()), *self._running.values()]

    def _exited(self, ended: Item) -> None:
        code, declined = ended.exit_code, ended.status == "declined"
        call = self._command_that(ended) if declined or code is not None else None
        if not call:
            return
        call.status = "error" if code else "ok"
        if declined:
            call.status = "denied"
        call.exit_code = -1 if code is None else code
        call.output = clip(text_of(ended.aggregated_output))

    def _command_that(self, ended: Item) -> Call | None:
        """A command inside a script has an id of its own, so it is known by its text."""
        unfinished = self._unfinished()
        for calls in unfinished:
            if len(calls) == 1 and calls[0].id == ended.id:
                return calls[0]
        typed = text(ended.command[-1:] if isinstance(ended.command, list) else ended.command).strip()
        for call in chain.from_iterable(unfinished):
            if typed and call.target == typed and call.exit_code is None:
                return call
        return None

    def _mcp_failed(self, key: str | None, tool: str) -> None:
        """Inside a script it has an id of its own, so it is known by its name."""
        calls = [call for call in chain.from_iterable(self._unfinished()) if call.kind != "shell"]
        name = re.sub(r"\W", "_", tool)
        by_id = [call for call in calls if call.id == key]
        by_name = [call for call in calls if name and call.tool.endswith(name)]
        if fitting := by_id or by_name:
            self._failed.add(fitting[0])


def _add_time(call: Call, seconds: float) -> None:
    """Before a refusal, the time was a person's."""
    call.seconds = (call.seconds or 0) + (0 if call.status == "denied" else seconds)
