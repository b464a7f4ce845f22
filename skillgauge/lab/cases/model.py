"""The one case that every recipe runs, whichever format it was written in."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from msgspec import Struct, field
from pydantic import AfterValidator, Field, model_validator

from skillgauge.lab.checks.base import Check
from skillgauge.lab.checks.guarding import Pinned
from skillgauge.lab.checks.kinds import AnyCheck
from skillgauge.lab.trial import Files
from skillgauge.written import Fault, Foreign, Inside, Lowered, Several, Text, Truth, Written

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
Count = Annotated[int, Field(ge=1)]


class Structure(Written):
    format: Annotated[Literal["json", "table", "list", "code"] | None, Lowered] = None
    headings: Several[Text] = ()
    fields: Several[Text] = ()
    min_chars: Count | None = None
    max_chars: Count | None = None

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.max_chars and (self.min_chars or 0) > self.max_chars:
            raise Fault("min_chars is over max_chars")
        return self


class Criterion(Written):
    id: Text
    description: Text
    min_score: Annotated[float, Field(ge=1, le=5)] = 3
    weight: Annotated[float, Field(gt=0, le=1000)] = 1


class Terms(Written):
    """What a result must meet."""

    id: Text
    checks: Several[AnyCheck] = ()
    rubric: tuple[Criterion, ...] = ()

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> Self:
        refuse_repeated([check.id for check in self.checks], "checks")
        refuse_repeated([item.id for item in self.rubric], "rubric")
        return self


class WrittenCase(Terms):
    """`files` go to the agent, from the folder `files_in`. `output` is scored in place of the reply."""

    prompt: Text
    type: Annotated[
        Literal["positive", "boundary", "negative", "unrelated", "adversarial"] | None, Lowered
    ] = None
    should_load: Truth | None = None
    files: Several[Inside] = ()
    files_in: Inside = "."
    output: str = ""
    expected: str = ""
    keywords: Several[Text] = ()
    forbidden: Several[Text] = ()
    structure: Structure = Structure()
    family: str | None = None
    notes: str = ""

    @property
    def wants_load(self) -> bool | None:
        """None where only the answer matters."""
        if self.should_load is None and self.type not in (None, "adversarial"):
            return self.type in ("positive", "boundary")
        return self.should_load

    @property
    def scores_answer(self) -> bool:
        return bool(self.expected or self.keywords or self.forbidden or self.structure != Structure())


class Case(WrittenCase):
    """`guessed` where `should_load` was inferred from history, and nobody has confirmed it."""

    prompt: str = ""  # A contract that is only checked needs none.
    name: str = ""
    inputs: Files = Field(default_factory=dict)
    expected_output: str = ""  # In words, for the judge.
    shown: tuple[str, ...] = ()  # Files for the judge of a rubric, besides those that the checks name.
    guessed: bool = False
    line: int | None = None

    @property
    def wording(self) -> str:
        """The same for two spellings of one request."""
        return " ".join(self.prompt.casefold().split())

    def without(self, kind: type[Check]) -> Self:
        """The same case with no checks of this kind."""
        checks = tuple(check for check in self.checks if not isinstance(check, kind))
        return self.model_copy(update={"checks": checks})


def trigger_case(name: str, prompt: str, should_load: bool, **rest: object) -> Case:
    kind = "positive" if should_load else "negative"
    return Case.model_validate({"id": name, "prompt": prompt, "type": kind, **rest})


def refuse_repeated(ids: list[str], *where: str) -> None:
    seen = set()
    for position, name in enumerate(ids):
        if name in seen:
            raise Fault("the id `{name}` is used twice", *where, position, "id", name=name)
        seen.add(name)


def address(endpoint: str) -> tuple[str, int] | None:
    """Of a URL or `host:port`."""
    try:
        parts = urlsplit(endpoint if "://" in endpoint else f"//{endpoint}")
        port = parts.port or _PORTS.get(parts.scheme)
    except ValueError:
        return None
    return (parts.hostname, port) if parts.hostname and port else None


def _endpoint(text: str) -> str:
    if not address(text):
        raise Fault("give an http(s) URL or host:port")
    return text


class Needs(Written):
    programs: Several[Text] = ()
    variables: Several[Text] = ()
    endpoints: Several[Annotated[Text, AfterValidator(_endpoint)]] = ()


class Rules(Foreign):
    """What the smoke test of triggers goes by."""

    positive_concepts: dict[str, Several[Text]] = Field(default_factory=dict)
    required_families: Several[Text] = ()
    families_required: Annotated[int, Field(ge=0)] | None = None
    negative_patterns: Several[Text] = ()


class Suite(Struct):
    """The cases of a file, and what it says about them all. Those of `drafts` are not among `cases`."""

    file: Path
    cases: list[Case]
    needs: Needs = field(default_factory=Needs)
    weights: dict[str, float] = {}
    rules: Rules = field(default_factory=Rules)
    skill: str = ""
    max_iterations: int = 3
    source: Pinned | None = None
    drafts: list[Path] = []
    for_other_skills: int = 0
    need_setup: int = 0  # Left out, since only their own tool can prepare them.
