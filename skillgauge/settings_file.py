"""Validates the text of `config.toml` with pydantic, and says on which line it is wrong."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, get_args, get_origin

from msgspec import Struct, structs
from pydantic import GetCoreSchemaHandler, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, ErrorDetails, PydanticKnownError, core_schema

from skillgauge.errors import BadValueError
from skillgauge.wording import Note, note

T = TypeVar("T")
Place = Sequence[str | int]

_EXPECTED = {"string": "str", "literal": "str", "tuple": "array", "dict": "object"}
_GIVEN = {"list": "array", "dict": "object"}
_LIMITS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
_TAG = re.compile(r"-on-line-(\d+)\Z")


def table_schema(record: type[Struct], handler: GetCoreSchemaHandler) -> CoreSchema:
    """A table with the record's fields and no others, which becomes that record."""
    fields = {
        field.name: core_schema.typed_dict_field(_value_schema(field.type, handler), required=field.required)
        for field in structs.fields(record)
    }
    table = core_schema.typed_dict_schema(fields, extra_behavior="forbid")
    return core_schema.no_info_after_validator_function(lambda given: record(**given), table)


def _value_schema(annotation: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """A number may be written in quotes, but `budget = true` is not one dollar."""
    schema = handler.generate_schema(annotation)
    number = _number_in(annotation)

    def refuse_boolean(value: object) -> object:
        if isinstance(value, bool):
            raise PydanticKnownError("int_type" if number is int else "float_type")
        return value

    return core_schema.no_info_before_validator_function(refuse_boolean, schema) if number else schema


def _number_in(annotation: Any) -> type | None:
    """int or float, if the annotation is one of them, with limits or without, optional or not."""
    if annotation in (int, float):
        return int if annotation is int else float
    if get_origin(annotation) in (tuple, dict) or not get_args(annotation):
        return None
    return _number_in(get_args(annotation)[0])


def validated(text: str, record: type[T]) -> T:
    """Raises ValueError with the first fault."""
    try:
        return TypeAdapter(record).validate_python(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise BadValueError("{fault}{more}", fault=error, more=_hint(str(error), text)) from None
    except RecursionError:
        raise BadValueError("nested too deeply") from None
    except ValidationError as error:
        # A misspelt key explains the missing one.
        fault = min(error.errors(), key=lambda fault: fault["type"] == "missing")
        place = fault["loc"][:-1] if fault["type"] == "missing" else fault["loc"]
        line = _line_of(place, text)
        more = note(" (at line {line})", line=line) if line else ""
        raise BadValueError("{fault}{more}", fault=_worded(fault), more=more) from None


def _hint(fault: str, text: str) -> Note | str:
    """For the usual causes of bad syntax that are hard to see on the line."""
    number = re.search(r"at line (\d+)", fault)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if odd := re.search(r"[\u00a0\u3000“”‘’＝，]", re.sub(r"""".*?"|'.*?'|#.*""", "", line)):
        return note("; write {sign!r} as its plain ASCII form", sign=odd[0])
    return note("; write Windows paths in 'single quotes'") if "\\" in line else ""


def _worded(fault: ErrorDetails) -> BadValueError:
    """A value of the wrong type is not repeated: it may be a URL with a password."""
    kind, place, given, context = fault["type"], fault["loc"], fault["input"], fault.get("ctx", {})
    at = _at(place)
    if kind == "extra_forbidden":
        return BadValueError("Object contains unknown field `{name}`{at}", name=place[-1], at=_at(place[:-1]))
    if kind == "missing":
        return BadValueError("Object missing required field `{name}`{at}", name=place[-1], at=_at(place[:-1]))
    if kind == "literal_error" and isinstance(given, str):
        return BadValueError(
            "Invalid enum value {given!r}{at}; write {expected}",
            given=given,
            at=at,
            expected=context["expected"],
        )
    if limit := next((name for name in _LIMITS if name in context), None):
        number, bound = type(context[limit]).__name__, f"{_LIMITS[limit]} {context[limit]}"
        return BadValueError("Expected `{number}` {bound}{at}", number=number, bound=bound, at=at)
    if kind.endswith(("_type", "_parsing", "_from_float", "literal_error")):
        expected, got = kind.partition("_")[0], type(given).__name__
        expected, got = _EXPECTED.get(expected, expected), _GIVEN.get(got, got)
        return BadValueError("Expected `{expected}`, got `{got}`{at}", expected=expected, got=got, at=at)
    if kind == "predicate_failed":
        return BadValueError("Expected `str` with no NUL character{at}", at=at)
    return BadValueError("{fault}{more}", fault=context.get("error", fault["msg"]), more=at)


def _at(place: Place) -> Note | str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return note(" - at `${path}`", path=path) if path else ""


def _line_of(place: Place, text: str) -> int | None:
    """Where the place's last key is written. Failing that, as for a key spelt with escapes, its table.

    tomllib keeps no positions. So each spelling of the key is tagged with its line, and the text is parsed
    again to see which of them lands in that place.
    """
    keys = [step for step in place if isinstance(step, str)]
    if not keys:
        return None
    written = re.compile(rf"""(?<![\w-]){re.escape(keys[-1])}(?=["']?[ \t]*[=.\]])""")
    tagged = "\n".join(
        written.sub(rf"\g<0>-on-line-{number}", line) for number, line in enumerate(text.split("\n"), 1)
    )
    try:
        lines = list(_tagged_lines(tomllib.loads(tagged), keys))
    except tomllib.TOMLDecodeError:
        lines = []
    return min(lines) if lines else _line_of(keys[:-1], text)


def _tagged_lines(table: object, keys: Sequence[str]) -> Iterator[int]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if _TAG.sub("", key) != keys[0]:
            continue
        if keys[1:]:
            yield from _tagged_lines(value, keys[1:])
        elif tag := _TAG.search(key):
            yield int(tag[1])
