"""Tokens from the text, for sessions of which Hermes recorded no usage."""

from collections.abc import Iterable

from skillgauge.session import Tokens
from skillgauge.skills.size import estimated_tokens
from skillgauge.sources.hermes.records import Message

SYSTEM_PROMPT_SIZE = 45_000  # Characters of instructions and tool schemas in a usual request.
_SYSTEM_PROMPT = estimated_tokens("." * SYSTEM_PROMPT_SIZE)
_FRAMING = 4  # Tokens round each message and call.


def guess_tokens(session_id: str, messages: Iterable[Message]) -> None:
    """Each model call reads all that came before it, from the cache as far as the call before had read."""
    context, cached, was_compacted = _SYSTEM_PROMPT, 0, False
    for message in messages:
        if was_compacted and not message.compacted:
            context, cached = _SYSTEM_PROMPT, 0
        calls = [f"{call.function.name}{call.function.arguments}" for call in message.calls]
        size = sum(estimated_tokens(text) + _FRAMING for text in (message.content, *calls))
        if message.role == "assistant":
            message.guess = session_id, Tokens(context - cached, size, cached)
            cached = context
        if message.role in ("user", "assistant", "tool"):
            context += size
        was_compacted = message.compacted
