"""Asks a model for a typed answer: cached, priced, and never an exception for its faults."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Generic, Literal, Protocol, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from skillgauge.judge.agents import OwnAgent
from skillgauge.judge.endpoint import Endpoint
from skillgauge.judge.prompt import compose, read_answer
from skillgauge.judge.route import NoAnswer, Question, Reply, Route
from skillgauge.prices import Prices
from skillgauge.redact import MASK, excerpt
from skillgauge.session import add_tokens
from skillgauge.settings import Settings
from skillgauge.wording import Note, note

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
        self._route: Route = OwnAgent(settings) if self._config.agent else Endpoint(self._config)
        self.obstacle = self._route.obstacle  # Why nothing will be sent.

    @classmethod
    def if_chosen(cls, settings: Settings, cache: Cache | None = None) -> "Judge":
        """Until the user has chosen a judge it sends nothing: a key that happens to be set is no choice."""
        judge = cls(settings, cache)
        if not settings.judge.enabled:
            judge.obstacle = note("no judge was chosen; give --judge, or add [judge] to the settings")
        return judge

    def not_run(self, reason: Note) -> Answer[Any]:
        return Answer("not_run", reason, model=self._route.model)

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
        if len(self._route.key) >= 16:  # The judge's own key is known, whatever its shape.
            data = {name: text.replace(self._route.key, MASK) for name, text in data.items()}
        system, message = compose(instructions, data, answer)
        # The prompt holds the skill's text and the language, so a change of either is a new entry.
        entry = hashlib.sha256(
            json.dumps([self._route.model, self._route.address, system, message]).encode()
        ).hexdigest()
        if self._cache is not None and (stored := self._cache.get(entry)):
            with suppress(msgspec.DecodeError):  # A damaged entry is asked for again.
                kept = msgspec.json.decode(stored, type=Answer[Any])
                return replace(kept, value=msgspec.convert(kept.value, answer), cached=True)
        if self.obstacle:
            return self.not_run(self.obstacle)
        spent: list[Reply] = []
        try:
            result = self._billed(Answer("ok", value=self._converse(system, message, answer, spent)), spent)
        except NoAnswer as problem:
            return self._billed(Answer("failed", problem.reason), spent)
        if self._cache is not None:
            self._cache.put(entry, msgspec.json.encode(result).decode())
        return result

    def _converse(self, system: str, message: str, answer: type[T], spent: list[Reply]) -> T:
        """At most three answers: a cut-off one gets more room once, and a malformed one is corrected once."""
        question = Question(system, [{"role": "user", "content": message}], self._config.max_tokens)
        while True:
            spent.append(reply := self._route.send(question))
            if reply.ending == "refused":
                raise NoAnswer(note("the model declined to answer; try another judge.model"))
            if reply.ending == "no_room":
                raise NoAnswer(note("the text and the answer do not fit the model's context window"))
            if reply.ending == "cut_off":
                if (room := question.max_tokens) > self._config.max_tokens:
                    raise NoAnswer(
                        note("the answer was cut off at {tokens} tokens; raise judge.max_tokens", tokens=room)
                    )
                question.max_tokens *= 2
                continue
            try:
                return read_answer(reply.text, answer)
            except ValueError as error:
                fault = excerpt(str(error))
            if question.schema:
                raise NoAnswer(note("the model's answer was malformed twice: {detail}", detail=fault))
            question.schema = msgspec.json.schema(answer)
            if reply.text.strip():  # The API rejects an empty message.
                question.messages.append({"role": "assistant", "content": reply.text})
            again = f"That can't be used: {fault}. Give the whole answer again, as JSON only."
            question.messages.append({"role": "user", "content": again})

    def _billed(self, result: Answer[T], spent: list[Reply]) -> Answer[T]:
        result.model = next((reply.model for reply in spent if reply.model), self._route.model)
        counts = [reply.tokens for reply in spent if reply.tokens]
        if not spent or len(counts) < len(spent):
            return result
        tokens, costs = add_tokens(counts), [self._cost(result.model, reply) for reply in spent]
        return replace(
            result,
            input_tokens=tokens.total - tokens.output,
            output_tokens=tokens.output,
            cost_usd=None if None in costs else sum(cost or 0 for cost in costs),
        )

    def _cost(self, model: str, reply: Reply) -> float | None:
        """By the user's price, else the agent's figure, else the list."""
        if not reply.tokens:
            return None
        if (own := self._prices.own(model, reply.tokens)) is not None:
            return own
        if reply.usd is not None or not reply.list_priced:
            return reply.usd
        return self._prices.listed(model, reply.tokens)
