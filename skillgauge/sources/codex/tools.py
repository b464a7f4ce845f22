"""What Codex's tools are for, and how each says that it ended."""

import json
import re
import shlex

from skillgauge.session import Call, Kind, Status, clip
from skillgauge.sources.codex.records import Payload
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
_PRINTED_HEAD = re.compile(
    r"^Exit code: (-?\d{1,10})\nWall time: .*\n(?:Total output lines: .*\n)?Output:\n", re.MULTILINE
)
_FAILED = re.compile(
    r"[\w ]{0,30}\bfailed\b|unsupported call|execution error|[Ee]rror:|Script (?:error|terminated)"
)


def open_calls(payload: Payload, given: Json) -> list[Call]:
    """One record can stand for several actions: a patch for each of its files, a script for its commands."""
    key, tool, source = (
        payload.call_id or "",
        payload.name or payload.type.removesuffix("_call"),
        text(payload.input),
    )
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
    calls: list[Call] = []
    tools: list[str] = []
    for found in _SCRIPT.finditer(script):
        if found["tool"]:
            tools.append(found["tool"])
        elif found["cmd"] and any(tool in script for tool in _SCRIPT_SHELLS):
            command = _unquoted(found["cmd"]).strip()
            calls.append(Call(key, "exec_command", "shell", command, hash(command)))
        elif "*** Begin Patch" in (found["string"] or "") and "tools.apply_patch" in script:
            calls += _writes(key, _unquoted(found["string"]))
    seen = {call.tool for call in calls}
    for tool in dict.fromkeys(tools or ["exec"]):
        if tool in ("exec", "apply_patch", *_SCRIPT_SHELLS):
            found_inside = ("exec_command" if tool in _SCRIPT_SHELLS else tool) in seen
            calls += [] if found_inside else [Call(key, "exec", "code", script, hash(script))]
        else:
            kind = _KINDS.get(tool) or _KINDS.get(tool.rpartition("__")[2], "other")
            calls.append(Call(key, tool, kind, "", hash(script)))
    return calls


def _unquoted(literal: str) -> str:
    try:
        return str(_decode_loosely(literal)).encode(errors="replace").decode()
    except ValueError:
        return _ESCAPE.sub(lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal[1:-1])


def close_calls(calls: list[Call], output: str) -> tuple[str, str | None]:
    """Returns the output without Codex's heading, and the id of a process that is still running."""
    head, body, code = "", output, None
    if output.startswith(_HEADS):
        head, _, body = output.partition("Output:\n")
        code = int(exited[1]) if (exited := _EXIT.search(head)) else None
    elif output.startswith('{"output"') and (old := leading_object(output)):
        body, said = text(old.get("output")), mapping(old.get("metadata")).get("exit_code")
        code = said if isinstance(said, int) else None
    running = _RUNNING.search(head) if code is None else None
    process = running[1] if running else None
    status: Status = "error" if code else "ok"
    if running:
        status = "pending"
    elif code is None and "aborted by user" in (head or output)[:80]:
        status = "interrupted"
    elif code is None and ((failed := _FAILED.match(output)) or not head):
        refused = _REFUSED.match(body) or (calls[0].kind == "shell" and _TURNED_DOWN.search(body[-300:]))
        status = "denied" if refused else "error" if failed else status
    for call in calls:
        if call.exit_code is None:
            call.status, call.exit_code = status, code if call.kind == "shell" else None
    if head.startswith("Script ") and not running:
        body, process = _close_script(calls, body.lstrip("\n"), status)
    for call in calls:
        if call.status != "ok" or call.kind not in ("read", "write", "search"):
            call.output = clip(call.output + body)
    return body, process


def _close_script(calls: list[Call], body: str, status: Status) -> tuple[str, str | None]:
    """A script's end says nothing of its commands'. One whose exit code wasn't printed is `unknown`."""
    shells = [call for call in calls if call.kind == "shell"]
    lines = body.split("\n") if '"exit_code"' in body or '"session_id"' in body else []
    printed = [found if "output" in (found := leading_object(line) or {}) else {} for line in lines]
    results = [result for result in printed if result]
    if not results and "Exit code: " in body:
        lines, printed = [], []
        results = [{"exit_code": int(code)} for code in _PRINTED_HEAD.findall(body)]
        body = _PRINTED_HEAD.sub("", body)
    for position, call in enumerate(shells):
        code = results[position].get("exit_code") if len(results) == len(shells) else None
        if isinstance(code, int):
            call.exit_code, call.status = code, "error" if code else "ok"
        elif call.exit_code is None and (status == "ok" or len(calls) > 1):
            call.status = "unknown"
    if results and lines:
        body = "\n".join(text(r["output"]) if r else line for r, line in zip(printed, lines, strict=True))
    unfinished = len(calls) == len(results) == 1 and calls[0].status == "unknown"
    return body, word(results[0].get("session_id")) if unfinished else None


def polled(payload: Payload, given: Json) -> str:
    """The process that a call waits for or types into."""
    if in_script := _POLLED.search(text(payload.input)):
        return in_script[1]
    return word(given.get("session_id", given.get("cell_id")))
