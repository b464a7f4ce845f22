"""How each of Codex's tools says that it ended."""

import re
from typing import NamedTuple

from skillgauge.session import Call, Status, clip
from skillgauge.sources.codex.scripts import Result, share_out
from skillgauge.sources.values import leading_object, mapping, text

_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process running with session|Script running with cell) ID (\S+)", re.MULTILINE)
_HEADS = ("Chunk ID:", "Wall time", "Exit code:", "Process ", "Script ")
_REFUSED = re.compile(
    r".{0,200}?(?:rejected by user|Rejected\(|action was rejected|patch rejected)", re.DOTALL
)
_TURNED_DOWN = re.compile(r"rejected by user|Rejected\(|` rejected: |; reject command")  # After the command.
_FAILED = re.compile(
    r"[\w ]{0,30}\bfailed\b|unsupported call|execution error|[Ee]rror:|Script (?:error|terminated)"
)
_NO_RESULT = Result()


class _Output(NamedTuple):
    """`head` is Codex's heading, and `body` what follows it. `process` is the id of one that still runs."""

    whole: str
    head: str
    body: str
    exit_code: int | None = None
    process: str = ""

    @property
    def is_of_script(self) -> bool:
        return self.head.startswith("Script ")


def close_calls(calls: list[Call], parts: list[str]) -> tuple[str, dict[Call, Result]]:
    """Returns the output without Codex's heading, and each call's own part of it, where that can be told."""
    output = _unwrapped("\n".join(parts))
    results = _results(calls, parts, output)
    status = _status(calls[0], output)
    for call in calls:
        result = results.get(call, _NO_RESULT)
        if call.exit_code is not None:  # An event has told its end.
            call.output = call.output or clip(result.output)
            continue
        call.status = status
        if call.kind == "shell":
            _note_exit(call, result, output, alone=len(calls) == 1)
        if call.status == "error" and call not in results:
            call.output = clip(call.output + output.body)
        elif call.status != "ok" or call.kind not in ("read", "write", "search"):
            call.output = clip(call.output + result.output)
    return output.body, results


def _unwrapped(whole: str) -> _Output:
    if whole.startswith(_HEADS):
        head, _, body = whole.partition("Output:\n")
        if exited := _EXIT.search(head):
            return _Output(whole, head, body, int(exited[1]))
        running = _RUNNING.search(head)
        return _Output(whole, head, body, None, running[1] if running else "")
    if whole.startswith('{"output"') and (old := leading_object(whole)):
        code = mapping(old.get("metadata")).get("exit_code")
        return _Output(whole, "", text(old.get("output")), code if isinstance(code, int) else None)
    return _Output(whole, "", whole)


def _results(calls: list[Call], parts: list[str], output: _Output) -> dict[Call, Result]:
    """While the process runs, every call has a result, and none has an exit code."""
    if output.is_of_script:
        results = share_out(calls, [parts[0].partition("Output:\n")[2], *parts[1:]])
    else:
        results = dict.fromkeys(calls, Result(output.body, output.exit_code))
    if not output.process:
        return results
    return {call: Result(results.get(call, _NO_RESULT).output, None, output.process) for call in calls}


def _status(call: Call, output: _Output) -> Status:
    if output.process:
        return "pending"
    if output.exit_code is not None:
        return "error" if output.exit_code else "ok"
    if "aborted by user" in (output.head or output.whole)[:80]:
        return "interrupted"
    failed = _FAILED.match(output.whole)
    if (failed or not output.head) and _is_refusal(call, output.body):
        return "denied"
    return "error" if failed else "ok"


def _is_refusal(call: Call, body: str) -> bool:
    return bool(_REFUSED.match(body) or (call.kind == "shell" and _TURNED_DOWN.search(body[-300:])))


def _note_exit(command: Call, result: Result, output: _Output, *, alone: bool) -> None:
    """A script's end says nothing of its commands', unless it failed and had only that one."""
    if result.exit_code is not None:
        command.exit_code, command.status = result.exit_code, "error" if result.exit_code else "ok"
    elif output.is_of_script and not output.process and (command.status == "ok" or not alone):
        command.status = "unknown"
