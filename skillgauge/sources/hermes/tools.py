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
        kind, target = _kind_and_target(tool, arguments)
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
        code = result.get("exit_code")
        call.exit_code = code if isinstance(code, int) else None
        call.status = _status(result, call.exit_code)
        call.output = _output(call, body, result)
        if "by the user" in text(result.get("approval")):
            call.seconds = 0  # Mostly the time that a person took to approve it.
        if call.kind == "shell":
            self.processes.note_start(call, result)
        elif call.kind == "delegate":
            call.background = result.get("status") == "dispatched"
        elif call.kind == "skill" and call.target:
            call.loads = self._loads(call, result)
        elif call in self._polled:
            self._close_poll(call, result)

    def _close_poll(self, call: Call, result: Json) -> None:
        """The exit code and the output are the process's. The poll failed only if it has an `error`."""
        self.processes.note_poll(self._polled[call], result)
        call.exit_code = None
        if not result.get("error"):
            call.output = ""
            if call.status == "error":
                call.status = "ok"

    def _loads(self, call: Call, result: Json) -> tuple[Load, ...]:
        """A skill that is viewed again may come back as `unchanged`, without its text."""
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


def _kind_and_target(tool: str, arguments: Json) -> tuple[Kind, str]:
    unlisted: tuple[Kind, str] = ("web", "url") if tool.startswith("browser_") else ("other", "action")
    kind, field = _KINDS.get(tool, unlisted)
    target = text(arguments.get(field))
    if kind == "delegate":
        goals = [text(task.get("goal")) for task in mappings(arguments.get("tasks"))]
        return kind, "\n".join([target, *goals])
    if kind == "skill" and arguments.get("file_path"):
        return "read", text(arguments["file_path"])
    return kind, target or _first_edited(tool, arguments)


def _first_edited(tool: str, arguments: Json) -> str:
    """Of a call that may edit several skills or files, and so names none in the usual field."""
    if tool == "patch":
        return text(arguments.get("patch")).partition(" File: ")[2].partition("\n")[0]
    if tool == "skill_manage" and (edits := mappings(arguments.get("operations"))):
        return text(edits[0].get("name"))
    return ""


def _output(call: Call, body: str, result: Json) -> str:
    """Its `output` and its `error`. A result with neither is kept whole, unless it is a file's text."""
    error = result.get("error")
    if error:
        return f"{clip(text(result.get('output')))}\n{clip(str(error))}"
    if "output" in result or call.kind in ("skill", "read"):
        return clip(text(result.get("output")))
    return clip(body)


def _close_text(call: Call, opened: Opened) -> None:
    """Plain text, the start of a large result, or the line that compression left of one."""
    body = opened.body
    is_summed_up = body.startswith((f"[{call.tool}] ", *_CLEARED))
    printed = cut_field(body, "output") if opened.cut else ""
    call.output = "" if is_summed_up else clip(printed or body)
    if body.startswith(_NOT_RUN):
        call.status = "interrupted"
    elif body.startswith(_FAILED):
        call.status = "error"
    else:
        call.status = "ok"
        if opened.cut or is_summed_up:
            _close_incomplete(call, body, is_summed_up=is_summed_up)


def _close_incomplete(call: Call, body: str, *, is_summed_up: bool) -> None:
    """What is left of the result shows no failure, but may not show success either."""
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
    says_it_failed = result.get("error") or result.get("success") is False or state in ("error", "timeout")
    return "error" if exit_code or says_it_failed else "ok"
