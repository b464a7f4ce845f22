"""Files that people write: validated by pydantic, and refused with the line at fault."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NoReturn, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from skillgauge.errors import BadValueError, SourceError
from skillgauge.redact import excerpt
from skillgauge.skills.document import read_yaml
from skillgauge.wording import Note, note

T = TypeVar("T")
Where = tuple[str | int, ...]

_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "是", "真"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0", "否", "假"), False
)
_CAUSES = {
    "missing": note("is missing"),
    "model_type": note("expected fields such as `id: name`"),
    "tuple_type": note("must be a list"),
    "list_type": note("must be a list"),
    "string_type": note("must be text; put quotes around it if it has a colon or a bracket"),
}


class Fault(BadValueError):
    """`where` leads from the value being validated to the place at fault."""

    def __init__(self, cause: str | Note, /, *where: str | int, **values: object) -> None:
        super().__init__(cause, **values)
        self.where = where


def unknown(what: Note, typed: str, known: Collection[str]) -> Note:
    close = get_close_matches(typed.lower(), known, 1)
    advice = (
        note("did you mean `{name}`?", name=close[0])
        if close
        else note("use {names}", names=", ".join(known))
    )
    return Fault("unknown {what} `{typed}`; {advice}", what=what, typed=typed, advice=advice).note


def _filled(text: str) -> str:
    if not text.strip():
        raise Fault("a text is empty")
    return text.strip()


def _truth(value: object) -> bool:
    if (word := str(value).strip().lower()) not in _TRUTH:
        raise Fault("is {value!r}; write true or false", value=excerpt(str(value), 40))
    return _TRUTH[word]


def _staying_inside(name: str) -> str:
    path = PureWindowsPath(name)  # It knows both separators.
    if path.anchor or ".." in path.parts or name.startswith("~/"):
        raise Fault("`{name}` leads out of the folder; give a path inside it", name=name)
    return name.replace("\\", "/")


Text = Annotated[str, AfterValidator(_filled)]
Truth = Annotated[bool, BeforeValidator(_truth)]
Inside = Annotated[Text, AfterValidator(_staying_inside)]
Several = Annotated[
    tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Written(BaseModel):
    """Keys may be in any letter case, and one with no value is absent."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        fields = {key.strip().lower(): value for key, value in given.items()}
        unused = [name for name in cls.model_fields if name not in fields]
        for key in (key for key in fields if key not in cls.model_fields):
            if cls.model_config["extra"] == "forbid" or get_close_matches(key, unused, 1, 0.9):
                raise Fault(unknown(note("field"), key, cls.model_fields), key)
        return {key: value for key, value in fields.items() if value not in ("", None)}


class Foreign(Written):
    """Another tool's format, whose other fields pass unless they look like a misspelling."""

    model_config = ConfigDict(extra="ignore")


class Document:
    """One JSON or YAML text, with every value read as text. `first_line` is where it starts in its file."""

    def __init__(self, file: Path, text: str, *, is_json: bool = False, first_line: int = 1) -> None:
        self.file, self._text = file, "\n" * (first_line - 1) + text
        try:
            self.data = self._from_json() if is_json else self._from_yaml()
        except json.JSONDecodeError as error:
            raise SourceError(
                file, "line {lineno}: not JSON: {msg}", lineno=error.lineno, msg=error.msg
            ) from None
        except RecursionError:
            raise SourceError(file, "line 1: nested too deeply") from None
        except ValueError as error:
            raise SourceError(file, re.sub(r"\A(?!line )", "line 1: ", str(error))) from None

    def read(self, form: type[T], **context: object) -> T:
        try:
            return TypeAdapter(form).validate_python(self.data, context=context)
        except ValidationError as error:
            self.refuse(first_fault(error))

    def refuse(self, fault: Fault) -> NoReturn:
        raise SourceError(self.file, worded(fault, line_of(fault, self._text))) from None

    def _from_yaml(self) -> Any:
        data = read_yaml(self._text, as_text=True)  # So that 1.10 or `no` is what was typed.
        self._refuse_repeats()
        return data

    def _from_json(self) -> Any:
        def fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len({key.strip().lower() for key, _ in pairs}) < len(pairs):
                self._refuse_repeats()
            return dict(pairs)

        data = json.loads(self._text, parse_int=str, parse_float=str, object_pairs_hook=fields)
        return self._as_text(data, ())

    def _as_text(self, value: Any, where: Where) -> Any:
        if isinstance(value, dict):
            return {
                self._as_text(key, where): self._as_text(inner, (*where, key.strip().lower()))
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self._as_text(inner, (*where, at)) for at, inner in enumerate(value)]
        if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
            self.refuse(Fault("an escape stands for NUL or for half of a character", *where))
        return str(value).lower() if isinstance(value, bool) else value

    def _refuse_repeats(self) -> None:
        seen = set()
        for where, line in _places(self._text):
            if where in seen:
                raise SourceError(self.file, worded(Fault("is given twice", *where), line))
            seen.add(where)


def read_json(file: Path, text: str, form: type[T]) -> T:
    """For JSON that programs write too, whose values are taken as they are and not as text."""
    try:
        return TypeAdapter(form).validate_json(text)
    except ValidationError as error:
        if (found := error.errors()[0])["type"] == "json_invalid":  # Its cause names the line.
            raise SourceError(file, "not valid JSON: {error}", error=found["ctx"]["error"]) from None
        fault = first_fault(error)
        raise SourceError(file, worded(fault, line_of(fault, text))) from None


def line_of(fault: Fault, text: str) -> int:
    """Of the place at fault, or else of the nearest place around it that the text has."""
    lines = dict(_places(text))
    around = (fault.where[:depth] for depth in range(len(fault.where), 0, -1))
    return next((lines[where] for where in around if where in lines), 1)


def _places(text: str) -> list[tuple[Where, int]]:
    """JSON is YAML too, whose parser keeps lines."""
    for form in (text, text.replace("\t", " ")):
        with suppress(yaml.YAMLError, RecursionError):
            return list(_places_in(yaml.compose(form, yaml.BaseLoader), ()))
    return []


def _places_in(node: yaml.Node | None, where: Where) -> Iterator[tuple[Where, int]]:
    for position, entry in enumerate(node.value if isinstance(node, yaml.CollectionNode) else ()):
        is_pair = isinstance(entry, tuple)
        first, inner = entry if is_pair else (entry, entry)
        here = (*where, str(first.value).strip().lower() if is_pair else position)
        yield here, first.start_mark.line + 1
        yield from _places_in(inner, here)


def first_fault(error: ValidationError) -> Fault:
    found = error.errors()[0]
    if isinstance(own := found.get("ctx", {}).get("error"), Fault):
        return Fault(own.note, *found["loc"], *own.where)
    return Fault(_CAUSES.get(found["type"], found["msg"]), *found["loc"])


def worded(fault: Fault, line: int) -> Note:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault.where).lstrip(".")
    values = {name: excerpt(v, 300) if isinstance(v, str) else v for name, v in fault.note.values.items()}
    cause, place = Note(fault.note.template, values), f"{excerpt(path)}: " if path else ""
    return Fault("line {line}: {place}{cause}", line=line, place=place, cause=cause).note
