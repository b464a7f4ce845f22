"""What Claude Code's tools are for, and how each says that it failed."""

import re

from skillgauge.session import Call, Kind, Load, Route, Status, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.claude.records import ARGUMENTS, Arguments, Block
from skillgauge.sources.skill_reads import note_skill_reads
from skillgauge.sources.values import count, text, value_of

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("Bash", "PowerShell"), "shell"),
    **dict.fromkeys(("Read", "NotebookRead"), "read"),
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), "write"),
    **dict.fromkeys(("Grep", "Glob", "LS", "LSP"), "search"),
    **dict.fromkeys(("WebFetch", "WebSearch"), "web"),
    **dict.fromkeys(("Task", "Agent", "Workflow"), "delegate"),
    **dict.fromkeys(("AskUserQuestion", "ExitPlanMode"), "ask"),
    **dict.fromkeys(("TodoWrite", "ToolSearch", "EnterPlanMode", "BashOutput", "KillShell"), "bookkeeping"),
    "Skill": "skill",
}
_REFUSED = re.compile(
    r"The user doesn't want to|Permission (?:to use|for this)"
    r"|.{0,80}(?:requested permissions? to|requires? approval)|(?:Hook )?PreToolUse:"
)
_EXIT = re.compile(r"(?:Error: )?Exit code (\d{1,5})")
_BROKEN = re.compile(
    r'\w+ command (permission check )?failed for pattern "(?:!`|```!)(.{1,2000}?)`+": ?', re.DOTALL
)
# Claude Code's own words, in place of the person's reason and after it.
_CLARIFY = ("The user wants to clarify", "The user has indicated")
_ADDED = re.compile(r"\n\n(?:Note: The user's |<system-reminder>)")
_READ_LINES = 2000  # The most that the Read tool shows unless it is asked.
BASE_FOLDER = "Base directory for this skill: "


def open_call(block: Block) -> tuple[Call, Arguments]:
    try:
        given = ARGUMENTS.decode(block.input)
    except (ValueError, RecursionError):
        given = Arguments()
    kind = _KINDS.get(block.name) or ("bookkeeping" if block.name.startswith("Task") else "other")
    target = (
        given.skill
        or given.command
        or given.file_path
        or given.notebook_path
        or given.pattern
        or given.url
        or given.query
        or given.prompt
    )
    call = Call(block.id, block.name, kind, target.strip(), hash(bytes(block.input)))
    call.background = bool(given.run_in_background)
    call.proposal = block.name == "ExitPlanMode"
    return call, given


def close_call(call: Call, block: Block, at: float | None, given: Arguments | None) -> None:
    """`given` are the arguments of a call that names a SKILL.md."""
    call.status = _status(call, block)
    reads_skill = "SKILL.md" in call.target
    if call.kind in ("read", "write", "search") and not (block.is_error or reads_skill):
        return  # Nothing reads the output of such a call, so it stays undecoded.
    output = text(value_of(block.content))
    call.output = clip(output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"))
    if call.kind in ("skill", "delegate"):
        _note_delegation(call, output)
    if block.is_error:
        _note_failure(call, output)
    elif call.kind == "skill" and output.startswith("Launching "):
        # Its text follows, except in a subagent's part of `stream-json`.
        call.loads = (textless(call.target, "tool", call.output, call.id, portable=False),)
    elif reads_skill:
        _note_reads(call, output, at, count(given.limit) if given else 0)


def _status(call: Call, result: Block) -> Status:
    """The result of a command that was left running says only that it started."""
    if result.is_error:
        return "error"
    return "unknown" if call.background and call.kind == "shell" else "ok"


def _note_delegation(call: Call, output: str) -> None:
    """Only the result tells that a skill was handed to a subagent, and whether that is waited for."""
    if call.kind == "delegate":
        call.background = call.background or output.startswith(("Async agent launched", "Workflow launched"))
    elif "(forked execution" in call.output:
        call.kind, call.background = "delegate", "execution, running in the background" in call.output


def _note_reads(call: Call, output: str, at: float | None, limit: int) -> None:
    seen = output.partition("\n\n<system-reminder>")[0]
    note_skill_reads(call, seen, at, customary=False, limit=limit or _READ_LINES)
    for load in call.loads:
        load.portable = True


def _note_failure(call: Call, output: str) -> None:
    """Refusals, interruptions and skills that did not load all come as errors: the words tell which."""
    if exited := _EXIT.match(output):
        call.exit_code, call.output = int(exited[1]), call.output[exited.end() :].lstrip()
    if call.kind == "skill" and (load := broke_on_loading(call, call.target, call.id, "tool")):
        call.loads = (load,)
    elif _REFUSED.match(call.output):
        call.status, call.seconds = "denied", 0  # The time was a person's.
    elif "[Request interrupted" in output[:200] or "Sibling tool call errored" in output[:200]:
        call.status = "interrupted"
    elif call.kind == "skill" and "Unknown skill" in output:
        call.loads = (textless(call.target, "tool", None, call.id, portable=True),)


def reason_given(call: Call) -> str:
    """What the person typed on turning a call down."""
    said = _ADDED.split(call.output.partition("the user said:\n")[2])[0].strip()
    return "" if said.startswith(_CLARIFY) else said


def broke_on_loading(call: Call, qualified: str, key: str, route: Route) -> Load | None:
    """A command that the skill has run as it loads failed. The call becomes that command."""
    if not (found := _BROKEN.search(call.output, 0, 2200)):
        return None
    call.kind, call.target, call.output = "shell", found[2].strip(), call.output[found.end() :]
    call.status = "denied" if found[1] else "error"
    return textless(qualified, route, f"```bash\n{call.target}\n```", key, portable=bool(key))


def textless(qualified: str, route: Route, stand_in: str | None, key: str, *, portable: bool) -> Load:
    """A load whose text is not in the transcript. With no `stand_in`, the skill was not found."""
    group, name = split_name(qualified)
    return Load(name, route, stand_in, group=group, key=key, portable=portable, partial=stand_in is not None)


def is_skill_body(body: str) -> bool:
    return body.startswith(BASE_FOLDER)
