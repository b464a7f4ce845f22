"""What a contract may say. A check's tag is its `type`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Text = Annotated[str, Meta(min_length=1)]


class Entry(Struct, frozen=True, kw_only=True, tag_field="type"):
    id: Text
    description: str = ""


class PathExists(Entry, frozen=True, tag="path_exists"):
    path: Text


class Frontmatter(Entry, frozen=True, tag="frontmatter"):
    path: Text
    field: Text
    operator: Literal["equals", "not_equals", "contains", "in", "exists"] = "equals"
    expected: str | list[str] | None = None


class TextContains(Entry, frozen=True, tag="text_contains"):
    path: Text
    values: Annotated[list[Text], Meta(min_length=1)]


class HarnessPasses(Entry, frozen=True, tag="harness_passes"):
    script: Text
    args: list[str] = []
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 60


Check = PathExists | Frontmatter | TextContains | HarnessPasses


class Criterion(Struct, frozen=True):
    id: Text
    description: Text
    min_score: Annotated[float, Meta(ge=1, le=5)] = 3
    weight: Annotated[float, Meta(gt=0, le=1000)] = 1


class Heading(Struct, frozen=True):
    id: Text
    version: Literal["1", "1.0"] = "1"
    skill: str = ""
    objective: str = ""
    description: str = ""
    files: list[Text] = []  # For the judge, besides those that the checks name.
    max_iterations: Annotated[int, Meta(ge=1, le=20)] = 3


class Pinned(Struct, frozen=True):
    """A file as it was before any agent ran."""

    path: str
    content: bytes
    mode: int


class Contract(Heading, frozen=True, kw_only=True):
    source: Pinned
    checks: list[Check]
    rubric: list[Criterion]
    scripts: dict[str, Pinned]  # By the id of their check.
