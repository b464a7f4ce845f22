"""OpenAI's chat completions, which most other providers and local servers speak too."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from skillgauge.judge.route import Question, Reply, counted
from skillgauge.session import Tokens
from skillgauge.wording import note

if TYPE_CHECKING:
    import anthropic

_ENDINGS: dict[str | None, Literal["cut_off", "refused"]] = {"length": "cut_off", "content_filter": "refused"}


class _Part(Struct):
    type: str
    text: str | None = None


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None

    @property
    def tokens(self) -> Tokens | None:
        cached = (self.prompt_tokens_details or _Details()).cached_tokens or 0
        return counted((self.prompt_tokens or 0) - cached, self.completion_tokens, cached)


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class ChatApi:
    url = "https://api.openai.com/v1"
    url_variable = "OPENAI_BASE_URL"
    key_variable = "OPENAI_API_KEY"
    not_this_api = note("the response is not a chat completion; check judge.base_url")

    def __init__(self) -> None:
        self._limit = "max_tokens"

    def base(self, url: str) -> str:
        """A bare host gets the usual /v1. Any other path is the provider's own."""
        url = url.strip().rstrip("/").removesuffix("/chat/completions")
        return url if "/" in url.partition("://")[2] else f"{url}/v1"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def ask(self, client: "anthropic.Anthropic", model: str, question: Question) -> Reply:
        """Servers differ on two fields, and only a refusal tells which kind this one is."""
        import anthropic
        import httpx2

        body: dict[str, Any] = {
            "model": model,
            "messages": [{"role": "system", "content": question.system}, *question.messages],
            self._limit: question.max_tokens,
        }
        if question.schema:
            form = {"name": "answer", "schema": _without_patterns(question.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        try:
            response = client.post("/chat/completions", cast_to=httpx2.Response, body=body)
        except (anthropic.BadRequestError, anthropic.UnprocessableEntityError) as error:
            if self._limit == "max_tokens" and "max_completion_tokens" in str(error):
                self._limit = "max_completion_tokens"
                return self.ask(client, model, question)
            if question.schema:
                return self.ask(client, model, msgspec.structs.replace(question, schema=None))
            raise
        completion = msgspec.json.decode(response.read(), type=_Completion)
        choice = completion.choices[0]
        ending = "refused" if choice.message.refusal else _ENDINGS.get(choice.finish_reason)
        return Reply(choice.message.text, (completion.usage or _Usage()).tokens, ending or "finished")


def _without_patterns(schema: Any) -> Any:
    """A local server's grammar takes few patterns. The answer is checked against them here anyway."""
    if isinstance(schema, list):
        return [_without_patterns(item) for item in schema]
    if isinstance(schema, dict):
        kept = {k: v for k, v in schema.items() if not (k == "pattern" and isinstance(v, str))}
        return {key: _without_patterns(value) for key, value in kept.items()}
    return schema
