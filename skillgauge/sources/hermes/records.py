"""Hermes's sessions and messages, whichever file they were stored in."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct, convert, field, json

from skillgauge.session import Tokens
from skillgauge.sources.values import Json, count, epoch, mapping, text, whole_characters, word

TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
BILL_COLUMNS = (
    *("model", "billing_provider", "estimated_cost_usd", "actual_cost_usd", "api_call_count"),
    *TOKEN_COLUMNS,
)
HEAD_COLUMNS = (
    *("id", "source", "model_config", "parent_session_id", "started_at", "ended_at", "end_reason"),
    *("git_repo_root", "cwd"),
    *BILL_COLUMNS,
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
    """From JSON text, as in the database, or from what a file's JSON decoded to. Empty if damaged."""
    try:
        return _decoded_calls(stored) if isinstance(stored, str) else convert(stored or [], list[StoredCall])
    except (ValueError, RecursionError):
        return []


def _decoded_calls(source: str) -> list[StoredCall]:
    try:
        return _CALLS.decode(source)
    except ValueError:
        return _CALLS.decode(whole_characters(source.encode(errors="replace")))


class Message(Struct, gc=False):
    role: str
    content: str
    call_id: str
    calls: list[StoredCall]
    at: float | None
    undone: bool = False
    compacted: bool = False
    uid: str = ""  # Shared with its copies.
    kind: str = ""  # How Hermes displays it.
    error: str = ""  # Of a turn that failed.
    guess: tuple[str, Tokens] | None = None  # Of a reply in a session with no bill: that session's id too.

    @classmethod
    def of_row(cls, row: Json) -> "Message":
        """From a file, or an export of the database."""
        return cls(
            word(row.get("role")),
            text(row.get("content")),
            word(row.get("tool_call_id")),
            stored_calls(row.get("tool_calls")),
            epoch(row.get("timestamp")),
            undone=row.get("active") == 0 and not row.get("compacted"),
            compacted=bool(row.get("compacted")),
            uid=word(row.get("message_uid")),
            kind=word(row.get("display_kind")),
            error=shown_error(row.get("display_metadata")),
        )


class Ends(NamedTuple):
    """When a session's messages begin, and the start of the last."""

    first_at: float
    last: Message


def shown_error(metadata: object) -> str:
    return text(mapping(metadata).get("error"))


class Bill(Struct):
    """What a session, or one model in it, was charged. `first` and `last` are the times of its calls."""

    model: str | None = None
    provider: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    calls: int = 0
    first: float = 0
    last: float = 0
    side_job: str = ""  # Names one, such as making a title, which is no part of the session's totals.

    @classmethod
    def of_row(cls, row: Json) -> "Bill":
        tokens = Tokens._make(map(count, map(row.get, TOKEN_COLUMNS)))
        return cls(
            word(row.get("model")) or None,
            word(row.get("billing_provider")),
            tokens if any(tokens) else None,
            _cost(row),
            count(row.get("api_call_count")),
            epoch(row.get("first_seen")) or 0,
            epoch(row.get("last_seen")) or 0,
            f"{word(row.get('session_id'))}/{word(row['task'])}" if row.get("task") else "",
        )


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
    bill: Bill = field(default_factory=Bill)
    project: str = ""

    @classmethod
    def of_row(cls, row: Json) -> "Head":
        bill = Bill.of_row(row)
        return cls(
            id=word(row.get("id")),
            started_at=epoch(row.get("started_at")) or 0,
            platform=word(row.get("source")),
            model=bill.model,
            parent=word(row.get("parent_session_id")) or None,
            config=mapping(row.get("model_config")),
            ended_at=epoch(row.get("ended_at")),
            end_reason=word(row.get("end_reason")),
            bill=bill,
            project=word(row.get("git_repo_root") or row.get("cwd")),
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


def _cost(row: Json) -> float | None:
    """Hermes writes 0 for a model that it has no price for, sometimes calling that an estimate."""
    for column in ("actual_cost_usd", "estimated_cost_usd"):
        value = row.get(column)
        if value and isinstance(value, int | float) and 0 < value < 1e9:
            return float(value)
    return None


class Archive(Protocol):
    """One of the ways in which Hermes keeps sessions."""

    def head(self, session_id: str) -> Head | None: ...

    def children(self, session_id: str) -> list[Head]: ...

    def messages(self, session_id: str) -> list[Message]: ...

    def mentions_skill(self, session_id: str) -> bool: ...

    def fidelity(self, session_id: str) -> int: ...

    def file(self, session_id: str) -> Path: ...

    def bills(self, session_id: str) -> list[Bill]:
        """By model, where that is recorded."""
