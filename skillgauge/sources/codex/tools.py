"""What Codex's tools are for, and how each says that it ended."""

import json
import re
import shlex

from skillgauge.session import Call, Kind, Status, clip
from skillgauge.sources.codex.records import Payload
from skillgauge.sources.codex.scripts import Result, share_out
from skillgauge.sources.values import Json, leading_object, mapping, text, word

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("exec_command", "shell", "shell_command", "container.exec", "local_shell"), "shell"),
    **dict.fromkeys(("read_file", "view_image"), "read"),
    **dict.fromkeys(("grep_files", "list_dir"), "search"),
    **dict.fromkeys(("web_search", "web__run"), "web"),
    **dict.fromkeys(("request_user_input", "request_permissions"), "ask"),
    **dict.fromkeys(
        [
            "write_stdin",
            "update_plan",
            "wait",
            "wait_agent",
            "list_agents",
            "close_agent",
            "send_message",
            "send_input",
        ],
        "bookkeeping",
    ),
    "spawn_agent": "delegate",
    "js_repl": "code",
}
_SCRIPT_SHELLS = ("exec_command", "shell_command")
_TARGETS = ("cmd", "command", "file_path", "path", "pattern", "query", "url", "task_name", "message")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_LITERAL = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|`[^`\\]*(?:\\.[^`\\]*)*`"""
# Strings and comments are matched too, so that a call that they only mention is passed over.
_SCRIPT = re.compile(
    rf"""\btools\.(?P<tool>\w+)\s*\(|["']?\b(?:cmd|command)["']?\s*:\s*(?P<cmd>{_LITERAL})|(?<!\\)(?P<string>{_LITERAL})|//[^\n]*""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})", re.MULTILINE)
_decode_loosely = json.JSONDecoder(strict=False).decode
_POLLED = re.compile(r"""session_id["']?\s*:\s*(\d+)""")
_RUNNING = re.compile(r"^(?:Process running with session|Script running with cell) ID (\S+)", re.MULTILINE)
_HEADS = ("Chunk ID:", "Wall time", "Exit code:", "Process ", "Script ")
_REFUSED = re.compile(
    r".{0,200}?(?:rejected by user|Rejected\(|action was rejected|patch rejected)", re.DOTALL
)
_TURNED_DOWN = re.compile(r"rejected by user|Rejected\(|` rejected: |; reject command")  # After the command.
_FAILED = re.compile(
    r"[\w ]{0,30}\bfailed\b|unsupported call|execution error|[Ee]rror:|Script (?:error|terminated)"
)


def open_calls(payload: Payload, given: Json) -> list[Call]:
    """One record can stand for several actions: a patch for each of its files, a script for its commands."""
    key, tool, source = payload.call_id or "", _tool(payload), text(payload.input)
    if tool == "exec" and source:
        return _script_calls(key, source)
    kind, target = _KINDS.get(tool, "other"), _target(given)
    patches = tool == "apply_patch" or (kind == "shell" and target.startswith("apply_patch"))
    if patches and (
        writes := _writes(key, source or text(given.get("input") or given.get("command") or target))
    ):
        return writes
    return [
        Call(
            key,
            tool,
            kind,
            target,
            hash((target, text(given.get("workdir"))))
            if kind == "shell"
            else hash(source or str(payload.arguments or payload.action)),
        )
    ]


def _tool(payload: Payload) -> str:
    """An MCP tool is named with its server, as other agents name it."""
    name, server = payload.name or payload.type.removesuffix("_call"), payload.namespace or ""
    return f"{server.rstrip('_')}__{name.lstrip('_')}" if server.startswith("mcp__") else name


def _target(given: Json) -> str:
    value = next(filter(None, map(given.get, _TARGETS)), "")
    if isinstance(value, list):
        words = [str(part) for part in value]
        return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)
    return text(value).strip()


def _writes(key: str, patch: str) -> list[Call]:
    paths = dict.fromkeys(path.strip() for path in _PATCHED.findall(patch))
    return [Call(key, "apply_patch", "write", path, hash((path, patch))) for path in paths]


def _script_calls(key: str, script: str) -> list[Call]:
    """In the order in which the script names them."""
    calls: list[Call] = []
    unseen: dict[str, None] = {}  # Tools whose commands or patches have to be found among its strings.
    for found in _SCRIPT.finditer(script):
        if (tool := found["tool"]) in ("exec", "apply_patch", *_SCRIPT_SHELLS):
            unseen["exec_command" if tool in _SCRIPT_SHELLS else tool] = None
        elif tool:
            kind = _KINDS.get(tool) or _KINDS.get(tool.rpartition("__")[2], "other")
            if all(call.tool != tool for call in calls):
                calls.append(Call(key, tool, kind, "", hash(script)))
        elif found["cmd"] and any(tool in script for tool in _SCRIPT_SHELLS):
            command = _unquoted(found["cmd"]).strip()
            calls.append(Call(key, "exec_command", "shell", command, hash(command)))
        elif "*** Begin Patch" in (found["string"] or "") and "tools.apply_patch" in script:
            calls += _writes(key, _unquoted(found["string"]))
    if not calls or unseen.keys() - {call.tool for call in calls}:
        calls.append(Call(key, "exec", "code", script, hash(script)))
    return calls


def _unquoted(literal: str) -> str:
    try:
        return str(_decode_loosely(literal)).encode(errors="replace").decode()
    except ValueError:
        return _ESCAPE.sub(lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal[1:-1])


def close_calls(calls: list[Call], parts: list[str]) -> tuple[str, dict[Call, Result]]:
    """Returns the output without Codex's heading, and each call's own part of it, where that can be told."""
    output = "\n".join(parts)
    head, body, code = _unwrapped(output)
    running = _RUNNING.search(head) if code is None else None
    status = "pending" if running else _status(calls[0], output, head, body, code)
    if head.startswith("Script "):
        results = share_out(calls, [parts[0].partition("Output:\n")[2], *parts[1:]])
    else:
        results = dict.fromkeys(calls, Result(body, code))
    for call in calls:
        if running:
            results[call] = Result(results.get(call, Result()).output, None, running[1])
        result = results.get(call, Result())
        if call.exit_code is not None:  # An event has told its end.
            call.output = call.output or clip(result.output)
            continue
        call.status = status
        if call.kind == "shell" and result.exit_code is not None:
            call.exit_code, call.status = result.exit_code, "error" if result.exit_code else "ok"
        elif call.kind == "shell" and head.startswith("Script ") and not running:
            # A script's end says nothing of its commands'.
            call.status = "unknown" if status == "ok" or len(calls) > 1 else status
        said = body if call.status == "error" and call not in results else result.output
        if call.status != "ok" or call.kind not in ("read", "write", "search"):
            call.output = clip(call.output + said)
    return body, results


def _unwrapped(output: str) -> tuple[str, str, int | None]:
    """Codex's heading, what follows it, and the exit code."""
    if output.startswith(_HEADS):
        head, _, body = output.partition("Output:\n")
        return head, body, int(exited[1]) if (exited := _EXIT.search(head)) else None
    if output.startswith('{"output"') and (old := leading_object(output)):
        code = mapping(old.get("metadata")).get("exit_code")
        return "", text(old.get("output")), code if isinstance(code, int) else None
    return "", output, None


def _status(call: Call, output: str, head: str, body: str, code: int | None) -> Status:
    if code is not None:
        return "error" if code else "ok"
    if "aborted by user" in (head or output)[:80]:
        return "interrupted"
    failed = _FAILED.match(output)
    refused = _REFUSED.match(body) or (call.kind == "shell" and _TURNED_DOWN.search(body[-300:]))
    return "denied" if refused and (failed or not head) else "error" if failed else "ok"


def polled(payload: Payload, given: Json) -> str:
    """The process that a call waits for or types into. Of several, none can be given the output."""
    if in_script := set(_POLLED.findall(text(payload.input))):
        return str(in_script.pop()) if len(in_script) == 1 else ""
    return word(given.get("session_id", given.get("cell_id")))
