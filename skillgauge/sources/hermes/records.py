"""Hermes's sessions and messages, whichever file they were stored in."""

from typing import Any, Literal, Protocol

from msgspec import Struct, convert, field, json

from skillgauge.session import Tokens
from skillgauge.sources.values import Json, count, epoch, mapping, whole_characters, word

TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
HEAD_COLUMNS = (
    *("id", "source", "model", "model_config", "parent_session_id", "started_at", "ended_at", "end_reason"),
    *TOKEN_COLUMNS,
    *("estimated_cost_usd", "actual_cost_usd", "billing_provider", "api_call_count"),
)
Link = Literal["continuation", "delegation", "branch", "none"]


class Function(Struct, gc=False):
    name: str = ""
    arguments: Any = None  # JSON in a string, but decoded in some exports.


class StoredCall(Struct, gc=False):
    id: str | None = None
    function: Function = field(default_factory=Function)


_CALLS = json.Decoder(list[StoredCall])


def stored_calls(stored: object) -> list[StoredCall]:
    """From JSON text, as in the database, or from what a file's JSON decoded to."""
    try:
        return _CALLS.decode(stored) if isinstance(stored, str) else convert(stored or [], list[StoredCall])
    except (ValueError, RecursionError):
        if (
            isinstance(stored, str)
            and (whole := whole_characters(stored.encode(errors="replace")).decode()) != stored
        ):
            return stored_calls(whole)
        return []


class Message(Struct, gc=False):
    role: str
    content: str
    call_id: str
    calls: list[StoredCall]
    at: float | None
    undone: bool = False
    compacted: bool = False


class Head(Struct):
    """A session without its messages."""

    id: str
    started_at: float
    platform: str = ""
    model: str | None = None
    parent: str | None = None
    config: Json = {}
    ended_at: float | None = None
    end_reason: str = ""
    updated_at: float | None = None
    tokens: Tokens | None = None
    usd: float | None = None
    api_calls: int = 0
    provider: str = ""

    @classmethod
    def of_row(cls, row: dict[str, Any]) -> "Head":
        tokens = Tokens(*(count(row.get(column)) for column in TOKEN_COLUMNS))
        return cls(
            id=word(row.get("id")),
            started_at=epoch(row.get("started_at")) or 0,
            platform=word(row.get("source")),
            model=word(row.get("model")) or None,
            parent=word(row.get("parent_session_id")) or None,
            config=mapping(row.get("model_config")),
            ended_at=epoch(row.get("ended_at")),
            end_reason=word(row.get("end_reason")),
            tokens=tokens if tokens.total else None,
            usd=_cost(row),
            api_calls=count(row.get("api_call_count")),
            provider=word(row.get("billing_provider")),
        )

    def link_to(self, parent: "Head") -> Link:
        """`parent_session_id` has three meanings, and older releases don't say which."""
        if "_delegate_from" in self.config or self.platform == "subagent":
            return "delegation"
        if "_branched_from" in self.config:
            return "branch"
        if parent.ended_at is None or self.started_at < parent.ended_at - 0.001:
            return "delegation"
        links: dict[str, Link] = {"compression": "continuation", "branched": "branch"}
        return links.get(parent.end_reason, "none")


def _cost(row: dict[str, Any]) -> float | None:
    """Hermes writes 0 for a model that it has no price for, sometimes calling that an estimate."""
    for column in ("actual_cost_usd", "estimated_cost_usd"):
        if isinstance(value := row.get(column), int | float) and 0 < value < 1e9:
            return float(value)
    return None


class Archive(Protocol):
    """One of the ways in which Hermes keeps sessions."""

    def head(self, session_id: str) -> Head | None: ...

    def children(self, session_id: str) -> list[Head]: ...

    def messages(self, session_id: str) -> list[Message]: ...

    def mentions_skill(self, session_id: str) -> bool: ...

    def fidelity(self, session_id: str) -> int: ...
