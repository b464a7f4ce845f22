"""What every way to a model has in common, be it an endpoint or the user's own agent."""

from typing import Any, Literal, Protocol, TypedDict

from msgspec import Struct

from skillgauge.session import Tokens
from skillgauge.wording import Note, note


class NoAnswer(Exception):
    def __init__(self, reason: Note) -> None:
        super().__init__(reason.render())
        self.reason = reason


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class Question(Struct):
    """`schema` is given once an answer has missed it, for an endpoint that can hold its model to one."""

    system: str
    messages: list[Message]
    max_tokens: int
    schema: dict[str, Any] | None = None


class Reply(Struct):
    """`model` and `usd` are an agent's own word on what answered, and at what price."""

    text: str
    tokens: Tokens | None
    ending: Literal["finished", "cut_off", "refused", "no_room"] = "finished"
    model: str | None = None
    usd: float | None = None
    list_priced: bool = True


class Route(Protocol):
    @property
    def model(self) -> str:
        """Where an agent chooses it, the agent's name."""

    @property
    def address(self) -> str:
        """With the model, it tells this judge's cached answers from another's."""

    @property
    def key(self) -> str:
        """The secret that is sent with a question, if any."""

    @property
    def obstacle(self) -> Note | None:
        """Why nothing can be sent."""

    def send(self, question: Question) -> Reply:
        """Raises NoAnswer."""


def counted(
    fresh: int | None, output: int | None, read: int | None = None, written: int | None = None
) -> Tokens | None:
    """No real request has an input of nothing: whoever says so is not counting."""
    if output is None or not (fresh or read or written):
        return None
    return Tokens(max(fresh or 0, 0), output, read or 0, written or 0)


def too_slow(seconds: float) -> Note:
    return note("no answer in {seconds:g} seconds; raise judge.timeout", seconds=seconds)
