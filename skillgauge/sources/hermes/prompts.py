"""Splits a user-role message into the skills that Hermes put there and the words of the person."""

import re

from skillgauge.session import Load, Route, Turn
from skillgauge.skills.document import front_matter, split_name
from skillgauge.sources.hermes.records import Message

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
    r"\A(?:\[(?:System note|Note: model was just|The user sent|Replying to|Triggering message)\b"
    r".*?\](?:\s*\n|\Z))+",
    re.DOTALL,
)
_SPOKEN = re.compile(r'^\[The user sent a voice message[^"\n]{0,60}"(.*)"\]$', re.MULTILINE)
_AFTER_CONTEXT = "\n\n[New message]\n"
_SENDER = re.compile(r"(?:\[[^\]\n]{1,80}\] ){1,2}")  # With the time, where the gateway is set to add it.
_BATCH = re.compile(rf"{_TAG}\d+ background ")
_MACHINE_KINDS = (
    *("internal_notification", "process_complete", "async_delegation_complete"),
    *("auto_continue", "model_switch", "personality_switch"),
)
_MACHINERY = (
    "[System: ",
    "You just executed tool calls but",
    "[Your active task list was preserved",
    "[IMPORTANT: Background process ",
    "[SYSTEM: Background process ",
    "[Background process ",
    "[Planning state preserved",
    "[ASYNC DELEGATION ",
    "[IMPORTANT: MCP servers have been reloaded",
    "[SYSTEM: MCP servers have been reloaded",
    "[Session was just handed off",
    "[Continuing toward ",
)
LIMIT_REACHED = "You've reached the maximum number of tool-calling iterations"


def open_turn(session_id: str, message: Message, *, platform: str) -> Turn:
    attended = platform not in ("cron", "subagent")
    words = _own_words(message.content)
    if _is_machinery(message, words):
        return Turn(session_id, "", message.at, human=False, continues=True)
    scheduled = platform == "cron" or bool(_CRON.search(words))
    turn = Turn(session_id, words, message.at, human=attended, scheduled=scheduled)
    # A marker that someone merely quotes further down in a message loads nothing.
    if _OPENS_WITH_SKILLS.match(words) or (not attended and _MARKER.search(words)):
        turn.loads, turn.prompt = _injected(words, cron=turn.scheduled)
    turn.prompt = _CRON.sub("", turn.prompt).strip()
    return turn


def _own_words(content: str) -> str:
    """Without what the gateway puts in front: its notes, and what others had said in the channel."""
    notes = _NOTES.match(content)
    words = content[notes.end() if notes else 0 :].strip()
    if words.startswith("[") and not _OPENS_WITH_SKILLS.match(words):
        words = words.partition(_AFTER_CONTEXT)[2].strip() or words
    # In a group chat `[name] ` comes before the message, and so before a skill or a notice.
    if (sender := _SENDER.match(words)) and re.match(_TAG, words[sender.end() :]):
        words = words[sender.end() :]
    return "\n".join([words, *_SPOKEN.findall(notes[0])]).strip() if notes else words


def _is_machinery(message: Message, words: str) -> bool:
    if words.startswith(_MACHINERY) or _BATCH.match(words):
        return True
    if message.kind in _MACHINE_KINDS:
        return not _OPENS_WITH_SKILLS.match(words)
    return not words and message.content.startswith("[System note")


def _injected(content: str, *, cron: bool) -> tuple[list[Load], str]:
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
