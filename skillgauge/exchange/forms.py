"""The fields of an imported result, as people and older scripts write them. Any of them may be absent."""

import json
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from skillgauge.redact import excerpt, redact
from skillgauge.scoring.grading import WEIGHTS
from skillgauge.sources.values import Json, epoch, listed, mapping, word
from skillgauge.written import Fault, first_fault

_LARGEST = 2**48
_FLOAT = TypeAdapter(float)


def figure(key: str, value: object, most: float = _LARGEST) -> float | None:
    """It may be written in quotes, but `true` is not 1."""
    if value in (None, ""):
        return None
    with suppress(ValidationError):
        if not isinstance(value, bool) and 0 <= (number := _FLOAT.validate_python(value)) <= most:
            return number
    raise Fault(
        "{key} is {value}, and should be a number from 0 to {most:,}",
        key,
        key=key,
        value=excerpt(str(value), 40),
        most=most,
    )


def _score(value: object, info: ValidationInfo) -> float | None:
    return figure(str(info.field_name), value, 5)


def _amount(value: object, info: ValidationInfo) -> float | None:
    return figure(str(info.field_name), value)


def _whole(value: object, info: ValidationInfo) -> int | None:
    number = _amount(value, info)
    return None if number is None else round(number)


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    return redact(json.dumps(value, ensure_ascii=False))


def _entries(main: str) -> BeforeValidator:
    """An entry that is no object stands for its `main` field, and a lone entry for a list of one."""
    return BeforeValidator(
        lambda given: [one if isinstance(one, dict) else {main: one} for one in listed(given) if one]
    )


Score = Annotated[float | None, BeforeValidator(_score)]
Amount = Annotated[float | None, BeforeValidator(_amount)]
Whole = Annotated[int | None, BeforeValidator(_whole)]
Said = Annotated[str | None, BeforeValidator(as_text)]
Line = Annotated[str, BeforeValidator(lambda value: as_text(value) or "")]
Place = Annotated[int | None, BeforeValidator(lambda value: value if type(value) is int else None)]


class Form(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def of(cls, fields: Json) -> Self:
        """Raises the first `Fault`."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise first_fault(error) from None


class Head(Form):
    """What a use and an evaluation both have."""

    skill_name: Annotated[str, BeforeValidator(word)] = ""
    eval_time: float | None = None
    overall_score: Score = None

    @field_validator("eval_time", mode="before")
    @classmethod
    def _as_seconds(cls, given: object) -> float | None:
        if given and epoch(given) is None:
            raise Fault("eval_time is missing or is not an ISO time")
        return epoch(given)


class Dimension(Form):
    score: Score = None
    details: Said = None
    evidence: Annotated[list[Said], BeforeValidator(lambda given: list(filter(None, listed(given))))] = []


class Step(Form):
    number: Whole = None
    step: Line = ""
    status: Annotated[str, BeforeValidator(lambda value: as_text(value) or "❔")] = "❔"
    detail: Line = ""
    call: Said = None
    line: Whole = None


class Attribution(Form):
    target: Said = None
    issue: Line = ""
    confidence: float | None = None
    step: Place = None
    line: Place = None
    suggestedFix: Said = None

    @field_validator("confidence", mode="before")
    @classmethod
    def _as_share(cls, given: object) -> float | None:
        """A share or a percentage. A word such as "high" has no figure."""
        try:
            value = figure("confidence", given, 100)
        except Fault:
            return None
        return value / 100 if value and value > 1 else value


class Issue(Form):
    severity: Said = None
    summary: Said = None
    suggestedFix: Said = None


class Body(Form):
    """What only a use has."""

    dimensions: dict[str, Dimension] = Field(default_factory=dict, validate_default=True)
    total_tokens: Whole = None
    duration_ms: Whole = None
    tool_calls: Whole = None
    tool_errors: Whole = None
    cost_usd: Amount = None
    cpsr: Amount = None
    request: Line = ""
    trace_alignment: Annotated[list[Step], _entries("step")] = []
    attribution: Annotated[list[Attribution], _entries("issue")] = []
    issues: Annotated[list[Issue], _entries("summary")] = []
    unknown: Annotated[dict[str, Said], BeforeValidator(mapping)] = {}

    @field_validator("dimensions", mode="before")
    @classmethod
    def _each_of_ours(cls, given: Any) -> Json:
        """A dimension may be just its score."""
        if given and not isinstance(given, dict):
            raise Fault("dimensions should be an object")
        found = {name: given.get(name) if given else None for name in WEIGHTS}
        return {name: one if isinstance(one, dict) else {"score": one} for name, one in found.items()}
