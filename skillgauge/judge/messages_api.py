"""Anthropic's Messages API."""

from typing import TYPE_CHECKING, Literal, cast

import msgspec
from msgspec import Struct

from skillgauge.judge.route import Question, Reply, counted
from skillgauge.wording import note

if TYPE_CHECKING:
    import anthropic
    from anthropic.types import MessageParam

_ENDINGS: dict[str | None, Literal["cut_off", "refused", "no_room"]] = {
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "no_room",
}


class _Block(Struct):
    type: str
    text: str | None = None


class Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Response(Struct):
    """The SDK does not check a response's shape, and compatible endpoints vary, so it is checked here."""

    content: list[_Block]
    stop_reason: str | None = None
    usage: Usage | None = None


class MessagesApi:
    url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    not_this_api = note("the response is not from a Messages API; check judge.base_url")

    def base(self, url: str) -> str:
        return url.strip().rstrip("/").removesuffix("/messages").removesuffix("/v1")  # The SDK adds these.

    def headers(self, key: str) -> dict[str, str]:
        """Some compatible endpoints read only one of the two that hold the key."""
        keys = {"Authorization": f"Bearer {key}", "X-Api-Key": key} if key else {}
        return {"anthropic-version": "2023-06-01", **keys}

    def ask(self, client: "anthropic.Anthropic", model: str, question: Question) -> Reply:
        raw = client.messages.with_raw_response.create(
            model=model,
            max_tokens=question.max_tokens,
            system=question.system,
            messages=cast("list[MessageParam]", question.messages),
        )
        response = msgspec.json.decode(raw.http_response.read(), type=_Response)
        return Reply(
            "".join(block.text or "" for block in response.content if block.type == "text"),
            counted(*msgspec.structs.astuple(response.usage or Usage())),
            _ENDINGS.get(response.stop_reason) or "finished",
        )
