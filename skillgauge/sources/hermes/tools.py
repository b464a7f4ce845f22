"""What Hermes's tools are for, and how each says that it failed."""

from skillgauge.session import Call, Kind, Load, Status, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.hermes.records import StoredCall
from skillgauge.sources.values import Json, leading_object, mapping, mappings, text, word

_KINDS: dict[str, tuple[Kind, str]] = {
    "terminal": ("shell", "command"),
    "execute_code": ("code", "code"),
    "read_file": ("read", "path"),
    "write_file": ("write", "path"),
    "patch": ("write", "path"),
    "search_files": ("search", "pattern"),
    "session_search": ("search", "query"),
    "vision_analyze": ("read", "image_url"),
    "web_search": ("web", "query"),
    "web_extract": ("web", "urls"),
    "delegate_task": ("delegate", "goal"),
    "skill_view": ("skill", "name"),
    "skill_manage": ("skill_edit", "name"),
    "clarify": ("ask", "question"),
    "skills_list": ("bookkeeping", ""),
    "todo": ("bookkeeping", ""),
    "memory": ("bookkeeping", ""),
    "process": ("bookkeeping", "action"),
}
_NOT_RUN = ("[Tool execution cancelled", "[Tool execution skipped")
_FAILED = ("Error executing tool", "Tool '", "Error: ")


def open_call(stored: StoredCall) -> Call:
    tool, arguments = stored.function.name, mapping(stored.function.arguments)
    kind, field = _KINDS.get(tool) or (("web", "url") if tool.startswith("browser_") else ("other", "action"))
    target = text(arguments.get(field))
    if kind == "delegate":
        target = "\n".join([target, *(text(task.get("goal")) for task in mappings(arguments.get("tasks")))])
    elif kind == "skill" and arguments.get("file_path"):
        kind, target = "read", text(arguments["file_path"])
    elif tool == "patch" and not target:
        target = text(arguments.get("patch")).partition(" File: ")[2].partition("\n")[0]
    call = Call(stored.id or "", tool, kind, target.strip(), hash(str(stored.function.arguments)))
    call.background = arguments.get("background") is True
    return call


def close_call(call: Call, content: str, seconds: float | None) -> None:
    """Record a result. It is JSON, often with text after it, or plain text."""
    if _plainly_succeeded(call, content):
        call.status, call.seconds = "ok", seconds
        return
    if content.startswith("<untrusted_tool_result"):
        content = content[max(content.find("\n{", 0, 800), 0) :]
    result = leading_object(content.lstrip())
    call.seconds = seconds
    if result is None:
        call.output = clip(content)
        call.status = "interrupted" if content.startswith(_NOT_RUN) else "ok"
        if content.startswith(_FAILED):
            call.status = "error"
        return
    code = result.get("exit_code")
    call.exit_code = code if isinstance(code, int) else None
    call.status = _status(result, call.exit_code)
    error = result.get("error")
    has_output = "output" in result or error or call.kind in ("skill", "read", "write", "search")
    call.output = clip(text(result.get("output")) if has_output else content) + (
        f"\n{clip(str(error))}" if error else ""
    )
    if "by the user" in text(result.get("approval")):
        call.seconds = 0  # Mostly the time that a person took to approve it.
    if call.kind == "delegate":
        call.background = result.get("status") == "dispatched"
    if call.kind == "skill" and call.target:
        group, name = split_name(call.target)
        body = text(result.get("content")) if call.status == "ok" else None
        group = group or "/".join(text(result.get("path")).replace("\\", "/").split("/")[:-2])
        name = split_name(word(result.get("name")))[1] or name
        if body != "":
            call.loads = (Load(name, "tool", body, text(result.get("skill_dir")) or None, group, call.id),)


def _plainly_succeeded(call: Call, content: str) -> bool:
    """A file that was read is long, and not worth decoding. A failed read has no content."""
    return call.kind == "read" and content.startswith('{"content": "') and content[13:14] != '"'


def _status(result: Json, exit_code: int | None) -> Status:
    """`exit_code_meaning` is no guide: Hermes calls a rejected `git push` "often normal"."""
    state = result.get("status")
    if exit_code == 130 or state == "interrupted":
        return "interrupted"
    if state in ("blocked", "pending_approval", "approval_required", "disabled"):
        return "denied"
    failed = (
        exit_code or result.get("error") or result.get("success") is False or state in ("error", "timeout")
    )
    return "error" if failed else "ok"
