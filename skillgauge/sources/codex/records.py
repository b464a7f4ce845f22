"""The parts of a rollout's records that are read. Long texts stay undecoded until they are needed."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from skillgauge.session import Tokens
from skillgauge.sources.values import count, mapping, texts, value_of

# Records that repeat others, or say nothing about the work.
BOOKKEEPING = frozenset(
    [
        "compacted",
        "token_usage_record",
        "world_state",
        "inter_agent_communication_metadata",
        "additional_tools",
        "ghost_snapshot",
        "compaction",
        "compaction_summary",
        "tool_search_call",
        "tool_search_output",
    ]
)


class Usage(Struct, gc=False):
    input_tokens: int | None = None
    cached_input_tokens: int | None = None
    cache_write_input_tokens: int | None = None
    output_tokens: int | None = None

    def tokens(self) -> Tokens:
        """Codex's input includes what the cache served or took."""
        whole, output = self.input_tokens or 0, self.output_tokens or 0
        read, written = self.cached_input_tokens or 0, self.cache_write_input_tokens or 0
        if (whole | output | read | written | (whole - read - written)) >> 48:  # Negative or absurd.
            whole, output = count(whole), count(output)
            read = min(count(read), whole)
            written = min(count(written), whole - read)
        return Tokens(whole - read - written, output, read, written)


class Info(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Item(Struct, gc=False):
    type: str = ""
    id: str | None = None
    content: Raw = Raw()
    exit_code: int | None = None
    status: Any = None
    command: Any = None
    tool: Any = None
    aggregated_output: Raw = Raw()


class Payload(Struct, gc=False):
    type: str = ""
    id: str | int | None = None
    role: str | None = None
    name: str | None = None
    namespace: str | None = None
    phase: str | None = None
    call_id: str | None = None
    turn_id: str | None = None
    model: str | None = None
    cwd: str | None = None
    reason: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    agent_thread_id: str | None = None
    event_id: str | None = None
    exit_code: int | None = None
    info: Info | None = None
    item: Item | None = None
    source: Any = None
    error: Any = None
    command: Any = None
    model_provider: Any = None
    service_tier: Any = None
    thread_settings: Any = None
    action: Any = None
    arguments: Any = None
    input: Any = None
    message: Raw = Raw()
    content: Raw = Raw()
    output: Raw = Raw()
    aggregated_output: Raw = Raw()
    invocation: Raw = Raw()
    result: Raw = Raw()
    num_turns: int | None = None


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    payload: Payload | list[Any] | str | None = None


DECODER = msgspec.json.Decoder(Record)


def reports_error(result: Raw) -> bool:
    """Of an MCP tool: the call broke, or the server says that the tool failed."""
    outcome = mapping(value_of(result))
    return "Err" in outcome or mapping(outcome.get("Ok")).get("isError") is True


def text_of(raw: Raw) -> str:
    return "\n".join(parts_of(raw))


def parts_of(raw: Raw) -> list[str]:
    """A script's output has a part for each time that it printed."""
    value = value_of(raw)
    if isinstance(value, dict):
        value = value.get("content")
    return list(filter(None, texts(value if isinstance(value, list) else [value])))
