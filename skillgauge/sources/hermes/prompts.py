"""Opens a turn from a user-role message, which may be Hermes's own or hold more than the person's words."""

import re

from skillgauge.session import Turn
from skillgauge.sources.hermes.injected import MARKER, TAG, split_injected
from skillgauge.sources.hermes.records import Message

_OPENS_WITH_SKILLS = re.compile(rf'{TAG}The (?:user has invoked the "|"[^"\n]+" skill is|following skill)')
_BANNER = rf"{TAG}You are running as a scheduled cron job\."
_CRON = re.compile(rf"{_BANNER}(?:[^\[\]]++|(?!{_BANNER})[\[\]])*?(?:\]\s*\n|\]$)")
_NOTES = re.compile(
    r"\A(?:\[(?:System note|Note: model was just|The user sent|Replying to|Triggering message)\b"
    r".*?\](?:\s*\n|\Z))+",
    re.DOTALL,
)
_SPOKEN = re.compile(r'^\[The user sent a voice message[^"\n]{0,60}"(.*)"\]$', re.MULTILINE)
_AFTER_CONTEXT = "\n\n[New message]\n"
_SENDER = re.compile(r"(?:\[[^\]\n]{1,80}\] ){1,2}")  # With the time, where the gateway is set to add it.
_BATCH = re.compile(rf"{TAG}\d+ background ")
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
    if _OPENS_WITH_SKILLS.match(words) or (not attended and MARKER.search(words)):
        turn.loads, turn.prompt = split_injected(words, cron=turn.scheduled)
    turn.prompt = _CRON.sub("", turn.prompt).strip()
    return turn


def _own_words(content: str) -> str:
    """Without what the gateway puts in front: its notes, and what others had said in the channel."""
    notes = _NOTES.match(content)
    noted = notes[0] if notes else ""
    words = content.removeprefix(noted).strip()
    if words.startswith("[") and not _OPENS_WITH_SKILLS.match(words):
        words = words.partition(_AFTER_CONTEXT)[2].strip() or words
    # In a group chat `[name] ` comes before the message, and so before a skill or a notice.
    if (sender := _SENDER.match(words)) and re.match(TAG, words[sender.end() :]):
        words = words[sender.end() :]
    return "\n".join([words, *_SPOKEN.findall(noted)]).strip()


def _is_machinery(message: Message, words: str) -> bool:
    if words.startswith(_MACHINERY) or _BATCH.match(words):
        return True
    if message.kind in _MACHINE_KINDS:
        return not _OPENS_WITH_SKILLS.match(words)
    return not words and message.content.startswith("[System note")
