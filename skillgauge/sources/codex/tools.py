"""What Codex's tools are for, and which calls one record stands for."""

import json
import re
import shlex

from skillgauge.session import Call, Kind
from skillgauge.sources.codex.records import Payload
from skillgauge.sources.values import Json, text, word

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("exec_command", "shell", "shell_command", "container.exec", "local_shell"), "shell"),
    **dict.fromkeys(("read_file", "view_image"), "read"),
    **dict.fromkeys(("grep_files", "list_dir"), "search"),
    **dict.fromkeys(("web_search", "web__run"), "web"),
    **dict.fromkeys(("request_user_input", "request_permissions"), "ask"),
    **dict.fromkeys(("write_stdin", "update_plan", "wait"), "bookkeeping"),
    **dict.fromkeys(
        ("wait_agent", "list_agents", "close_agent", "send_message", "send_input"), "bookkeeping"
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
_decode_loosely = json.JSONDecoder(strict=False).decode
_POLLED = re.compile(r"""session_id["']?\s*:\s*(\d+)""")


def open_calls(payload: Payload, given: Json) -> list[Call]:
    """One record can stand for several actions: a patch for each of its files, a script for its commands."""
    key, tool, source = payload.call_id or "", _tool(payload), text(payload.input)
    if tool == "exec" and source:
        return _script_calls(key, source)
    kind, target = _KINDS.get(tool, "other"), _target(given)
    if tool == "apply_patch" or (kind == "shell" and target.startswith("apply_patch")):
        patch = source or text(given.get("input") or given.get("command") or target)
        if writes := _writes(key, patch):
            return writes
    return [Call(key, tool, kind, target, _arguments_hash(payload, given, kind, target))]


def _arguments_hash(payload: Payload, given: Json, kind: Kind, target: str) -> int:
    """A command is the same in the same folder, however long it is waited for."""
    if kind == "shell":
        return hash((target, text(given.get("workdir"))))
    return hash(text(payload.input) or str(payload.arguments or payload.action))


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
    """In the order in which the script names them. It is a call itself where it does more than those show."""
    calls: list[Call] = []
    unseen: set[str] = set()  # Tools whose commands or patches have to be found among its strings.
    for found in _SCRIPT.finditer(script):
        tool = found["tool"]
        if not tool:
            calls += _calls_in_string(key, found)
        elif tool in _SCRIPT_SHELLS:
            unseen.add("exec_command")
        elif tool in ("exec", "apply_patch"):
            unseen.add(tool)
        elif all(call.tool != tool for call in calls):
            kind = _KINDS.get(tool) or _KINDS.get(tool.rpartition("__")[2], "other")
            calls.append(Call(key, tool, kind, "", hash(script)))
    if not calls or unseen - {call.tool for call in calls}:
        calls.append(Call(key, "exec", "code", script, hash(script)))
    return calls


def _calls_in_string(key: str, found: re.Match[str]) -> list[Call]:
    """A command or a patch counts only in a script that calls the tool for it."""
    script, typed, string = found.string, found["cmd"], found["string"]
    if typed and any(tool in script for tool in _SCRIPT_SHELLS):
        command = _unquoted(typed).strip()
        return [Call(key, "exec_command", "shell", command, hash(command))]
    if string and "*** Begin Patch" in string and "tools.apply_patch" in script:
        return _writes(key, _unquoted(string))
    return []


def _unquoted(literal: str) -> str:
    try:
        return str(_decode_loosely(literal)).encode(errors="replace").decode()
    except ValueError:
        return _ESCAPE.sub(lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal[1:-1])


def polled(payload: Payload, given: Json) -> str:
    """The process that a call waits for or types into. Of several, none can be given the output."""
    if in_script := set(_POLLED.findall(text(payload.input))):
        return str(in_script.pop()) if len(in_script) == 1 else ""
    return word(given.get("session_id", given.get("cell_id")))
