"""What Hermes's tools are for, and how each says that it failed.

Of one `skill_manage` call that edits several skills, only the first is noted as edited.
"""

import re

from msgspec import structs

from skillgauge.session import Call, Kind, Load, Status, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.hermes.envelope import Opened, cut_field
from skillgauge.sources.hermes.processes import Processes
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
    "todo_list": ("bookkeeping", ""),
    "tool_search": ("bookkeeping", ""),
    "tool_describe": ("bookkeeping", ""),
    "process": ("bookkeeping", "action"),
    "process_manage": ("bookkeeping", "action"),
}
_POLLS = ("process", "process_manage")
_NOT_RUN = ("[Tool execution cancelled", "[Tool execution skipped")
_FAILED = ("Error executing tool", "Tool '", "Error: ")
_SAME_AGAIN = "[hermes note: this result is byte-identical"
_CLEARED = ("[Old tool output cleared", "[Duplicate tool output", _SAME_AGAIN)
_SUMMED_UP_EXIT = re.compile(r"-> exit (-?\d{1,10}), \d+ lines output$")


class Calls:
    """The calls of one conversation, since a result may only point to an earlier one."""

    def __init__(self) -> None:
        self.processes = Processes()
        self._polled: dict[Call, str] = {}
        self._answered: dict[tuple[str, int], Call] = {}
        self._loaded: dict[str, Load] = {}

    def open(self, stored: StoredCall) -> Call:
        tool, arguments = _invoked(stored)
        kind, field = _KINDS.get(tool) or (
            ("web", "url") if tool.startswith("browser_") else ("other", "action")
        )
        target = text(arguments.get(field))
        if kind == "delegate":
            target = "\n".join(
                [target, *(text(task.get("goal")) for task in mappings(arguments.get("tasks")))]
            )
        elif kind == "skill" and arguments.get("file_path"):
            kind, target = "read", text(arguments["file_path"])
        elif kind == "skill_edit" and not target:
            target = next((text(edit.get("name")) for edit in mappings(arguments.get("operations"))), "")
        elif tool == "patch" and not target:
            target = text(arguments.get("patch")).partition(" File: ")[2].partition("\n")[0]
        call = Call(stored.id or "", tool, kind, target.strip(), hash(str(stored.function.arguments)))
        call.background = arguments.get("background") is True
        if tool in _POLLS:
            self._polled[call] = word(arguments.get("session_id"))
        return call

    def close(self, call: Call, opened: Opened, seconds: float | None) -> None:
        call.seconds, body = seconds, opened.body
        if _plainly_succeeded(call, body):
            call.status = "ok"
        elif body.startswith(_SAME_AGAIN) and (same := self._answered.get((call.tool, call.arguments))):
            call.status, call.exit_code, call.output = same.status, same.exit_code, same.output
        elif (result := leading_object(body.lstrip())) is not None:
            self._close_json(call, body, result)
        else:
            _close_text(call, opened)
        self._answered[call.tool, call.arguments] = call

    def _close_json(self, call: Call, body: str, result: Json) -> None:
        code, error = result.get("exit_code"), result.get("error")
        call.exit_code = code if isinstance(code, int) else None
        call.status = _status(result, call.exit_code)
        has_output = "output" in result or error or call.kind in ("skill", "read")
        call.output = clip(text(result.get("output")) if has_output else body)
        call.output += f"\n{clip(str(error))}" if error else ""
        if "by the user" in text(result.get("approval")):
            call.seconds = 0  # Mostly the time that a person took to approve it.
        if call.kind == "shell":
            self.processes.note_start(call, result)
        elif call.kind == "delegate":
            call.background = result.get("status") == "dispatched"
        elif call.kind == "skill" and call.target:
            call.loads = self._loads(call, result)
        elif call in self._polled:
            self.processes.note_poll(self._polled[call], result)
            if call.status == "error" and not error:  # The process failed or runs on; the poll worked.
                call.status = "ok"
            call.exit_code, call.output = None, call.output if error else ""

    def _loads(self, call: Call, result: Json) -> tuple[Load, ...]:
        group, name = split_name(call.target)
        name = split_name(word(result.get("name")))[1] or name
        if call.status == "ok" and result.get("status") == "unchanged":
            earlier = self._loaded.get(name)
            return (structs.replace(earlier, key=call.id) if earlier else _partial_load(call, "", name),)
        body = text(result.get("content")) if call.status == "ok" else None
        group = group or "/".join(text(result.get("path")).replace("\\", "/").split("/")[:-2])
        load = Load(name, "tool", body, text(result.get("skill_dir")) or None, group, call.id)
        if body:
            self._loaded[name] = load
        return () if body == "" else (load,)


def _invoked(stored: StoredCall) -> tuple[str, Json]:
    """A tool that is kept out of the prompt is called through `tool_call`."""
    tool, arguments = stored.function.name, mapping(stored.function.arguments)
    if tool != "tool_call":
        return tool, arguments
    inner, *others = mappings(arguments.get("calls")) or [arguments]
    name = word(inner.get("name"))
    return (name, mapping(inner.get("arguments"))) if name and not others else (tool, arguments)


def _close_text(call: Call, opened: Opened) -> None:
    """Plain text, the start of a large result, or the line that compression left of one."""
    body = opened.body
    is_summed_up = body.startswith((f"[{call.tool}] ", *_CLEARED))
    call.output = "" if is_summed_up else clip((opened.cut and cut_field(body, "output")) or body)
    call.status = (
        "interrupted" if body.startswith(_NOT_RUN) else "error" if body.startswith(_FAILED) else "ok"
    )
    if call.status != "ok" or not (opened.cut or is_summed_up):
        return
    if call.kind == "skill" and call.target:
        start = cut_field(body, "content").rpartition("\n")[0]
        call.output, call.loads = "", (_partial_load(call, start, word(cut_field(body, "name"))),)
    elif is_summed_up and (code := _SUMMED_UP_EXIT.search(body)):
        call.exit_code = int(code[1])
        call.status = _status({}, call.exit_code)
    elif is_summed_up or call.kind in ("shell", "code"):  # An exit code comes after the output.
        call.status = "unknown"


def _partial_load(call: Call, start: str, declared: str) -> Load:
    group, name = split_name(call.target)
    return Load(split_name(declared)[1] or name, "tool", start, group=group, key=call.id, partial=True)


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
