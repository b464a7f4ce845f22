"""What Claude Code's tools are for, and how each says that it failed."""

import re
from collections.abc import Sequence

from skillgauge.session import Call, Kind, Load, Route, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.claude.records import ARGUMENTS, Arguments, Block
from skillgauge.sources.claude.template import unfilled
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
_BASE = "Base directory for this skill: "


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
    if block.is_error:
        call.status = "error"
    else:
        call.status = "unknown" if call.background and call.kind == "shell" else "ok"
    reads_skill = "SKILL.md" in call.target
    if call.kind in ("read", "write", "search") and not (block.is_error or reads_skill):
        return  # Nothing reads the output of such a call, so it stays undecoded.
    output = text(value_of(block.content))
    call.output = clip(output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"))
    if call.kind == "skill" and "(forked execution" in call.output:
        # A subagent has the text and does the work.
        call.kind, call.background = "delegate", "execution, running in the background" in call.output
    elif call.kind == "delegate":
        call.background = call.background or output.startswith(("Async agent launched", "Workflow launched"))
    if block.is_error:
        _note_failure(call, output)
    elif call.kind == "skill" and output.startswith("Launching "):
        # Its text follows, except in a subagent's part of `stream-json`.
        call.loads = (textless(call.target, "tool", call.output, call.id, portable=False),)
    elif reads_skill:
        seen = output.partition("\n\n<system-reminder>")[0]
        note_skill_reads(call, seen, at, customary=False, limit=count(given and given.limit) or _READ_LINES)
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
    return body.startswith(_BASE)


def loaded(
    qualified: str, body: str, arguments: str, key: str, *, by_tool: bool, files: Sequence[str] = ()
) -> Load:
    """Undo what Claude Code adds to a skill's text: its folder in front, and the arguments.

    `files` are where a command, which has no folder, may have come from.
    """
    folder = None
    if is_skill_body(body):
        folder, _, body = body.removeprefix(_BASE).partition("\n")
    body, sure = unfilled(body, arguments, folder and folder.strip(), files)
    group, name = split_name(qualified)
    own = split_name(folder.strip())[1] if folder else ""
    if (
        folder
        and qualified.endswith(last := folder.strip().replace("\\", "/").rpartition("/")[2])
        and own != last
    ):
        group, name = qualified.removesuffix(last).rstrip(":"), last  # The folder's own name has a colon.
    return Load(
        name or own,
        "tool" if by_tool else "slash",
        body.strip(),
        folder and folder.strip(),
        group,
        key,
        portable=bool(key),
        partial=not sure,
    )
