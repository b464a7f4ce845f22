"""A conversation in the form that is the same for every agent. Readers build it; scoring only reads it."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal[
    "shell",  # `target` is the command.
    "code",  # A program that the model wrote; what it did can't be told from outside.
    "read",  # `target` is a path, as for `write`.
    "write",
    "search",
    "web",
    "delegate",  # `target` holds the goals.
    "skill",  # Loads a skill, or one of its files.
    "skill_edit",  # `target` is the skill's name.
    "ask",  # Waits for a person.
    "bookkeeping",  # To-do lists, memory, polling.
    "other",
]
# `unknown`: it ran, but the transcript doesn't say how it ended.
Status = Literal["ok", "error", "denied", "interrupted", "pending", "unknown"]
# `open`: the transcript stops in mid-turn. Only the clock can tell whether it still runs.
Ending = Literal["finished", "open", "died", "interrupted", "limit"]
Route = Literal["tool", "slash", "bundle", "cron", "auto", "read"]

OUTPUT_KEPT = 1500
OWN_SERVER = "custom"  # As a provider. No list price applies to it.


class Tokens(NamedTuple):
    """The four counts don't overlap: `input` leaves out what the cache served or took."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def scaled(self, share: float) -> "Tokens":
        """Rounds down, so that shares never add up to more than the whole."""
        if share == 1:
            return self
        fresh, output, read, written = self
        return Tokens(int(fresh * share), int(output * share), int(read * share), int(written * share))

    def part(self, size: int) -> "Tokens":
        """Exactly that many, in the same proportions."""
        left, counts = self.total, []
        for count in self:
            taken = count * size // left if left else 0
            counts.append(taken)
            left, size = left - count, size - taken
        return Tokens._make(counts)

    def less(self, other: "Tokens") -> "Tokens":
        return Tokens(*(max(count - taken, 0) for count, taken in zip(self, other, strict=True)))


def add_tokens(parts: Iterable[Tokens]) -> Tokens:
    fresh = output = read = written = 0
    for part in parts:
        fresh, output, read, written = fresh + part[0], output + part[1], read + part[2], written + part[3]
    return Tokens(fresh, output, read, written)


class Load(Struct):
    """A skill entering the context. `text` is None where the skill was not found."""

    name: str
    route: Route
    text: str | None
    folder: str | None = None
    group: str = ""  # Category or plugin.
    key: str = ""  # What tells this load from others of the same text, such as the call's id.
    portable: bool = False  # `key` is unique in the world, and a fork that copies the load keeps it.
    weak: bool = False  # It may have been opened for another reason, so following it has to show.
    partial: bool = False  # `text` may be cut, filled in or mixed with other output: it names no version.


class Call(Struct, eq=False):
    id: str
    tool: str
    kind: Kind
    target: str
    arguments: int = 0  # A hash, to spot a repeated call.
    status: Status = "pending"
    exit_code: int | None = None
    output: str = ""
    seconds: float | None = None
    loads: tuple[Load, ...] = ()
    background: bool = False
    proposal: bool = False  # It shows the person a plan, which `ok` then approves.
    children: list["Session"] = []

    @property
    def approves_plan(self) -> bool:
        return self.proposal and self.status == "ok"


class Terms(NamedTuple):
    """What a model call's price depends on besides the model. Empty is unrecorded, or the standard."""

    provider: str = ""
    tier: str = ""  # Such as `batch`, `flex` or `priority`.
    speed: str = ""
    region: str = ""


class Reply(Struct, eq=False):
    """One model call, and the tools that it ran."""

    at: float | None
    text: str = ""
    calls: list[Call] = []
    seconds: float | None = None
    model: str | None = None
    tokens: Tokens | None = None
    usd: float | None = None
    estimated: bool = False
    context_size: int = 0  # Characters read and written, by which a session's total is apportioned.
    written_size: int = 0
    lasting: int = 0  # Of its cache writes, those kept for an hour, which cost more.
    terms: Terms = Terms()
    # Further model calls that left no words, such as an advisor's or a compaction. `tokens` includes theirs.
    side_calls: tuple[tuple[str | None, Tokens], ...] = ()
    interjections: list[str] = []  # What the person said next, in mid-turn or while turning down a call.
    skill: str | None = None  # The skill that the agent itself says it was following.
    # What `tokens` were billed under, which a copy keeps. Empty where they are a share of `Session.parts`.
    # After a colon comes what may differ in a subagent's replay.
    bill: str = ""
    guessed: bool = False  # Nothing was recorded, and `tokens` come from the length of the text.


class Turn(Struct, eq=False):
    session_id: str
    prompt: str
    at: float | None
    human: bool = True
    continues: bool = False  # The agent's own machinery spoke, so the task before it goes on.
    loads: list[Load] = []
    replies: list[Reply] = []
    ending: Ending = "open"
    error: str | None = None
    superseded: bool = False
    gap: bool = False  # Some of its messages were compacted away before they were stored.
    seconds: float | None = None  # For records that time a whole turn but not its parts.
    scheduled: bool = False  # A job started it, and nobody waits for the answer.

    def said(self) -> list[str]:
        return [self.prompt, *(words for reply in self.replies for words in reply.interjections)]

    def interject(self, words: str) -> None:
        if self.replies:
            self.replies[-1].interjections.append(words)
        else:
            self.prompt = f"{self.prompt}\n{words}".strip()

    def calls(self) -> Iterator[Call]:
        return (call for reply in self.replies for call in reply.calls)

    def all_loads(self) -> list[Load]:
        """Those that came with the prompt, and then those of its calls."""
        return [*self.loads, *(load for call in self.calls() for load in call.loads)]

    @property
    def answer(self) -> str:
        return self.replies[-1].text if self.replies and not self.replies[-1].calls else ""


class Session(Struct, eq=False):
    """A conversation with its continuations joined. What it delegated is in `children`."""

    id: str
    agent: str
    started_at: float
    last_at: float
    parts: dict[str, Tokens | None]  # The stored sessions that it is made of, each with its own tokens.
    turns: list[Turn] = []
    model: str | None = None
    list_priced: bool = True  # False for a server of the user's own, to which no list price applies.
    closed: bool = False
    path: str = ""  # The file that holds the transcript.
    relayed: bool = False  # A subagent that is no stored session: its parent's records repeat its calls.
    job: str | None = None  # The name, or else the id, of the scheduled job that it is a run of.
    children: list["Session"] = []
    skill_roots: tuple[str, ...] = ()
    oddities: dict[str, int] = {}  # Records that were passed over, by kind.
    fidelity: int = 0  # Of two forms of one conversation, the higher is scored.
    project: str = ""  # The folder in which it began.
    unseen: list[Reply] = []  # What was billed beside the replies of its turns.

    def family(self) -> Iterator["Session"]:
        yield self
        for child in self.children:
            yield from child.family()

    def family_replies(self) -> list[Reply]:
        """The replies in its own turns and in those of all that it delegated."""
        return [reply for member in self.family() for turn in member.turns for reply in turn.replies]


def clip(output: str) -> str:
    """Keep the two ends of a tool's output, where errors are, cutting only between lines or words."""
    if len(output) <= 2 * OUTPUT_KEPT:
        return output
    head, tail = output[:OUTPUT_KEPT], output[-OUTPUT_KEPT:]
    gap = "\n" if "\n" in head and "\n" in tail.rstrip() else " "
    return f"{head.rpartition(gap)[0]}\n…\n{tail.partition(gap)[2]}"
