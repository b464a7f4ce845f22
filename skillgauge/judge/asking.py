"""Asks a model for a typed answer: cached, priced, and never an exception for the endpoint's faults."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from skillgauge.judge.endpoint import Endpoint, NoAnswer, Usage, send
from skillgauge.judge.prompt import compose, read_answer
from skillgauge.prices import Prices
from skillgauge.redact import MASK, excerpt
from skillgauge.session import Tokens
from skillgauge.settings import Settings
from skillgauge.wording import Note, note

if TYPE_CHECKING:
    from anthropic.types import MessageParam

T = TypeVar("T")
U = TypeVar("U")

MOST_CHARACTERS = 200_000


class Cache(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, value: str) -> None: ...


class Answer(Struct, Generic[T]):
    """Tokens and cost cover every attempt. Those of a cached answer are what it cost when it was made."""

    status: Literal["ok", "not_run", "failed"]
    reason: Note | None = None
    value: T | None = None
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cached: bool = False

    def map(self, change: Callable[[T], U]) -> "Answer[U]":
        return cast("Answer[U]", replace(self, value=None if self.value is None else change(self.value)))


class Judge:
    """A program that makes one has chosen to call a model. Commands go through `if_chosen`."""

    def __init__(self, settings: Settings, cache: Cache | None = None) -> None:
        self._config = settings.judge
        self._prices = Prices(settings.prices)
        self._cache = cache
        self._endpoint = Endpoint.of(self._config)
        self._key = self._endpoint.key
        self.obstacle: Note | None = None  # Why nothing will be sent.
        if self._endpoint.variable and not self._key:
            self.obstacle = note("{variable} is not set", variable=self._endpoint.variable)

    @classmethod
    def if_chosen(cls, settings: Settings, cache: Cache | None = None) -> "Judge":
        """Until the user has chosen a judge it sends nothing: a key that happens to be set is no choice."""
        judge = cls(settings, cache)
        if not settings.judge.enabled:
            judge.obstacle = note("no judge was chosen; give --judge, or add [judge] to the settings")
        return judge

    def not_run(self, reason: Note) -> Answer[Any]:
        return Answer("not_run", reason, model=self._config.model)

    def ask(self, instructions: str, data: Mapping[str, str], answer: type[T]) -> Answer[T]:
        """`answer` is a Struct, list or dict type. Anything that others wrote belongs in `data`."""
        if (size := len(instructions) + sum(map(len, data.values()))) > MOST_CHARACTERS:
            return self.not_run(
                note(
                    "the text has {size:,} characters, and the judge takes {limit:,}",
                    size=size,
                    limit=MOST_CHARACTERS,
                )
            )
        if len(self._key) >= 16:  # The judge's own key is known, whatever its shape.
            data = {name: text.replace(self._key, MASK) for name, text in data.items()}
        system, message = compose(instructions, data, answer)
        # The prompt holds the skill's text and the language, so a change of either is a new entry.
        entry = hashlib.sha256(
            json.dumps([self._config.model, self._endpoint.url, system, message]).encode()
        ).hexdigest()
        if self._cache is not None and (stored := self._cache.get(entry)):
            with suppress(msgspec.DecodeError):  # A damaged entry is asked for again.
                kept = msgspec.json.decode(stored, type=Answer[Any])
                return replace(kept, value=msgspec.convert(kept.value, answer), cached=True)
        if self.obstacle:
            return self.not_run(self.obstacle)
        spent: list[Usage] = []
        try:
            result = self._billed(Answer("ok", value=self._converse(system, message, answer, spent)), spent)
        except NoAnswer as problem:
            return self._billed(Answer("failed", problem.reason), spent)
        if self._cache is not None:
            self._cache.put(entry, msgspec.json.encode(result).decode())
        return result

    def _converse(self, system: str, message: str, answer: type[T], spent: list[Usage]) -> T:
        """At most three answers: a cut-off one gets more room once, and a malformed one is corrected once."""
        messages: list[MessageParam] = [{"role": "user", "content": message}]
        room = self._config.max_tokens
        while True:
            reply = send(self._config, self._endpoint, system, messages, room)
            spent.append(reply.usage or Usage())
            if reply.stop_reason == "refusal":
                raise NoAnswer(note("the model declined to answer; try another judge.model"))
            if reply.stop_reason == "model_context_window_exceeded":
                raise NoAnswer(note("the text and the answer do not fit the model's context window"))
            if reply.stop_reason == "max_tokens":
                if room > self._config.max_tokens:
                    raise NoAnswer(
                        note("the answer was cut off at {tokens} tokens; raise judge.max_tokens", tokens=room)
                    )
                room *= 2
                continue
            try:
                return read_answer(reply.text, answer)
            except ValueError as error:
                fault = excerpt(str(error))
            if len(messages) > 1:
                raise NoAnswer(note("the model's answer was malformed twice: {detail}", detail=fault))
            if reply.text.strip():  # The API rejects an empty message.
                messages.append({"role": "assistant", "content": reply.text})
            messages.append(
                {
                    "role": "user",
                    "content": f"That can't be used: {fault}. Give the whole answer again, as JSON only.",
                }
            )

    def _billed(self, result: Answer[T], spent: list[Usage]) -> Answer[T]:
        model = result.model = self._config.model
        # No real request has an input of nothing: an endpoint that says so is not counting.
        if not spent or not all(
            (u.input_tokens or u.cache_read_input_tokens) and u.output_tokens is not None for u in spent
        ):
            return result
        fresh = sum(u.input_tokens or 0 for u in spent)
        output = sum(u.output_tokens or 0 for u in spent)
        read = sum(u.cache_read_input_tokens or 0 for u in spent)
        written = sum(u.cache_creation_input_tokens or 0 for u in spent)
        tokens = Tokens(fresh, output, read, written)
        own = self._prices.own(model, tokens)
        cost = self._prices.listed(model, tokens) if own is None else own
        return replace(result, input_tokens=fresh + read + written, output_tokens=output, cost_usd=cost)
