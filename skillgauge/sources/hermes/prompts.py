"""Splits a user-role message into the skills that Hermes put there and the words of the person."""

import re

from skillgauge.session import Load, Route, Turn
from skillgauge.skills.document import front_matter, split_name

_TAG = r"\[(?:IMPORTANT|SYSTEM): "
_MARKER = re.compile(
    rf'^(?:{_TAG}The user has invoked the "(?P<slash>[^"\n]+)" skill, indicating'
    rf'|{_TAG}The "(?P<auto>[^"\n]+)" skill is auto-loaded'
    r'|\[Loaded as part of the (?:stacked skill invocation "(?P<bundle>[^"\n]+)"|"[^"\n]+" skill bundle))'
    r"[^\n]*\]\r?$",
    re.MULTILINE,
)
_OPENS_WITH_SKILLS = re.compile(rf'{_TAG}The (?:user has invoked the "|"[^"\n]+" skill is|following skill)')
_MISSING = re.compile(
    r"^(?:\[.*could not be found and were skipped|Skills missing \(skipped\)): (.+?)(?:\. |$)", re.M
)
_INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
_BANNER = rf"{_TAG}You are running as a scheduled cron job\."
_CRON = re.compile(rf"{_BANNER}(?:[^\[\]]++|(?!{_BANNER})[\[\]])*?(?:\]\s*\n|\]$)")
_AFTER_TEXT = re.compile(
    rf"\n\n(?:\[(?:Skill directory|Skill setup note|Runtime note): |\[Skill config \("
    rf"|{_TAG}You are running as)"
)
_SKILL_NOTES = re.compile(
    r"\A(?:\n\n(?:\[Skill config \(.*?\n\]"
    r"|(?:\[(?:Skill directory|Skill setup note|This skill has supporting files):|Load any of these with )"
    r".*?(?=\n\n|\Z)))+",
    re.DOTALL,
)
_FOLDER = re.compile(r"^\[Skill directory: (.+)\]\r?$", re.MULTILINE)
_NOTES = re.compile(
    r"\A(?:\[(?:System note|Note: model was just|The user sent|Replying to)\b.*?\](?:\s*\n|\Z))+", re.S
)
_MACHINERY = (
    "[System: ",
    "You just executed tool calls but",
    "[Your active task list was preserved",
    "[IMPORTANT: Background process ",
    "[SYSTEM: Background process ",
    "[ASYNC DELEGATION ",
    "[IMPORTANT: MCP servers have been reloaded",
    "[SYSTEM: MCP servers have been reloaded",
    "[Session was just handed off",
    "[Continuing toward ",
)
LIMIT_REACHED = "You've reached the maximum number of tool-calling iterations"


def open_turn(session_id: str, content: str, at: float | None, *, platform: str) -> Turn:
    attended = platform not in ("cron", "subagent")
    if content.startswith(_MACHINERY):
        return Turn(session_id, "", at, human=False, continues=True)
    words = _NOTES.sub("", content).strip()
    if content and not words and content.startswith("[System note"):
        return Turn(session_id, "", at, human=False, continues=True)
    turn = Turn(
        session_id, words, at, human=attended, scheduled=platform == "cron" or bool(_CRON.search(words))
    )
    # A marker that someone merely quotes further down in a message loads nothing.
    if _OPENS_WITH_SKILLS.match(words) or (not attended and _MARKER.search(words)) or _after_sender(words):
        turn.loads, turn.prompt = _injected(words, cron=turn.scheduled)
    turn.prompt = _CRON.sub("", turn.prompt).strip()
    return turn


def _after_sender(words: str) -> bool:
    """In a group chat the gateway puts `[name] ` in front of the message."""
    sender = re.match(r"\[[^\]\n]{1,60}\] ", words)
    return bool(sender and _OPENS_WITH_SKILLS.match(words, sender.end()))


def _injected(content: str, *, cron: bool) -> tuple[list[Load], str]:
    if _after_sender(content):
        content = content.partition("] ")[2]
    content, _, request = content.partition(_INSTRUCTION)
    markers = list(_MARKER.finditer(content))
    header = content[: markers[0].start()] if markers else content
    listed = re.search(r"^Skills loaded: (.+)$", header, re.MULTILINE)
    bundled = listed[1].split(", ") if listed else []
    loads = []
    for position, marker in enumerate(markers):
        block = content[marker.end() : markers[position + 1].start() if marker is not markers[-1] else None]
        end = _AFTER_TEXT.search(block)
        text, notes = (block[: end.start()], block[end.start() :]) if end else (block, "")
        named = marker[marker.lastgroup] if marker.lastgroup else "".join(bundled[position : position + 1])
        group, name = split_name(named)
        route: Route = (
            "cron" if cron else "slash" if marker["slash"] else "auto" if marker["auto"] else "bundle"
        )
        folder = _FOLDER.search(notes)
        declared = front_matter(text.strip()).get("name")
        name = declared if isinstance(declared, str) and declared.strip() else name
        loads.append(Load(name, route, text.strip(), folder[1] if folder else None, group))
        if not request and marker is markers[-1] and (cron or marker["auto"]):
            request = notes if cron else _SKILL_NOTES.sub("", notes)
    for names in _MISSING.findall(header):
        missing = map(split_name, names.split(", "))
        loads += [Load(name, "cron" if cron else "bundle", None, group=group) for group, name in missing]
    request = request or header.partition("User instruction: ")[2] or ("" if markers else content)
    return loads, request.partition("\n\n[Runtime note: ")[0]
