"""The fields of Claude Code's records that we read. The decoder skips the rest without building it."""

from typing import Any

from msgspec import Raw, Struct, json

from skillgauge.session import Terms, Tokens, add_tokens
from skillgauge.shell.programs import names
from skillgauge.sources.values import count, mapping, mappings, value_of, word

BOOKKEEPING = names(
    "attachment summary file-history-snapshot queue-operation last-prompt mode cost-state tag "
    "permission-mode custom-title ai-title agent-name agent-setting pr-link tools-used stream_event "
    "rate_limit_event worktree-state atis-latch call-started"
)
_PROVIDERS = {"msg_bdrk_": "aws", "msg_vrtx_": "google"}  # By the start of a message's id.


class Usage(Struct, gc=False):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_creation: Any = None
    iterations: Raw = Raw()
    service_tier: Any = None
    speed: Any = None
    inference_geo: Any = None

    def tokens(self) -> Tokens:
        fresh, output = self.input_tokens or 0, self.output_tokens or 0
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        if (fresh | output | read | written) >> 48:  # One of them is negative or absurd.
            fresh, output, read, written = map(count, (fresh, output, read, written))
        tokens = Tokens(fresh, output, read, written)
        advice = self.advice()
        return add_tokens([tokens, *(part for _, part in advice)]) if advice else tokens

    def advice(self) -> tuple[tuple[str | None, Tokens], ...]:
        """A second model's calls, which the counts above leave out."""
        if b"advisor" not in bytes(self.iterations):
            return ()
        counts = Usage.__struct_fields__[:4]
        return tuple(
            (word(part.get("model")) or None, Tokens(*(count(part.get(name)) for name in counts)))
            for part in mappings(value_of(self.iterations))
            if part.get("type") == "advisor_message"
        )

    def terms(self, message_id: str) -> Terms:
        """Anthropic's priority tier is capacity bought in advance, at no other price a token."""
        return Terms(
            _PROVIDERS.get(message_id[:9], ""),
            "batch" if self.service_tier == "batch" else "",
            "fast" if self.speed == "fast" else "",
            "us" if self.inference_geo == "us" else "",
        )

    def lasting(self) -> int:
        return count(mapping(self.cache_creation).get("ephemeral_1h_input_tokens"))


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    content: Raw = Raw()
    is_error: bool | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Usage | None = None
    stop_reason: str | None = None


class Attachment(Struct, gc=False):
    type: str = ""
    filename: str | None = None
    prompt: Raw = Raw()
    content: Raw = Raw()


class Progress(Struct, gc=False):
    """The `data` of a `progress` record, which may relay a subagent's message."""

    agentId: Any = None
    prompt: Raw = Raw()
    message: Raw = Raw()


class Record(Struct, gc=False):
    """Session files write their own fields in camel case, and `stream-json` in snake case."""

    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parentUuid: str | None = ""  # None where it is said to have no parent.
    cwd: str | None = None
    sessionId: str | None = None
    requestId: str | None = None
    timestamp: str | float | None = None
    message: Message | str | list[Raw] | None = None
    isSidechain: bool | None = None
    isMeta: bool | None = None
    isSynthetic: bool | None = None
    isCompactSummary: bool | None = None
    isApiErrorMessage: bool | None = None
    attributionSkill: str | None = None
    sourceToolUseID: str | None = None
    parent_tool_use_id: str | None = None
    is_error: bool | None = None
    usage: Usage | None = None
    duration_ms: float | None = None
    total_cost_usd: float | None = None
    attachment: Attachment | None = None
    content: Raw = Raw()
    toolUseResult: Raw = Raw()
    parentToolUseID: str | None = None
    data: Progress | list[Raw] | str | float | bool | None = None  # Tools and hooks have shapes of their own.


class Arguments(Struct, gc=False):
    """Of a tool's input, only what says what it acted on: a written file's text is never decoded."""

    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    pattern: str = ""
    url: str = ""
    query: str = ""
    prompt: str = ""
    skill: str = ""
    args: str | None = None
    limit: Any = None
    run_in_background: bool | None = None


DECODER = json.Decoder(Record)
ARGUMENTS = json.Decoder(Arguments)
