"""Checks on the files in the work folder. A path that leads out of it, even by a link, never passes."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, ValidationInfo, model_validator

from skillgauge.errors import SourceError
from skillgauge.lab.checks.base import Check, Seen, Unmet, Work
from skillgauge.lab.checks.guarding import MAX_FILE_BYTES, Pinned, inside, intact, pin
from skillgauge.lab.scratch import Scratch
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import read_yaml, split_front
from skillgauge.wording import note
from skillgauge.written import Fault, Inside, Lowered, Several, Text

# With -I, no module that the agent put beside a harness can stand in for one that it imports.
_INTERPRETERS = {
    ".py": [sys.executable, "-I", "-X", "utf8"],
    ".sh": ["bash"],
    ".js": ["node"],
    ".mjs": ["node"],
}


class OnPath(Check):
    path: Inside

    def existing(self, work: Work) -> Path:
        if (file := inside(work.folder, self.path)) is None:
            raise Unmet(note("{path} leads out of the work folder", path=self.path))
        if not os.path.exists(file):
            raise Unmet(note("{path} is not in the work folder", path=self.path))
        return file

    def text(self, work: Work) -> str:
        if not (file := self.existing(work)).is_file():
            raise Unmet(note("{path} is not a regular file", path=self.path))
        try:
            return read_text(file, MAX_FILE_BYTES)
        except SourceError as error:
            raise Unmet(note("{path} can't be read: {cause}", path=self.path, cause=error.cause)) from None


class PathExists(OnPath):
    def look(self, work: Work) -> Seen:
        self.existing(work)
        return True, note("{path} exists", path=self.path)


class TextContains(OnPath):
    values: Annotated[Several[Annotated[str, Field(min_length=1)]], Field(min_length=1)]

    def look(self, work: Work) -> Seen:
        text = self.text(work)
        if missing := [value for value in self.values if value not in text]:
            return False, note("{path} lacks {values}", path=self.path, values=_quoted(missing))
        return True, note("{path} has {values}", path=self.path, values=_quoted([*self.values]))


class Frontmatter(OnPath):
    field: Text
    operator: Annotated[Literal["equals", "not_equals", "contains", "in", "exists"], Lowered] = "equals"
    expected: Several[str] = ()

    @model_validator(mode="after")
    def _fits_its_operator(self) -> Self:
        if bool(self.expected) == (self.operator == "exists"):
            if self.expected:
                raise Fault("`{operator}` takes no `expected`", operator=self.operator)
            raise Fault("`{operator}` needs `expected`", operator=self.operator)
        return self

    def look(self, work: Work) -> Seen:
        if not (value := self._value(work)):
            return False, note("{path} has no value for {field}", path=self.path, field=self.field)
        actual, expected = _items(value), _items([*self.expected])
        holds = {
            "exists": True,
            "equals": actual == expected,
            "not_equals": actual != expected,
            "contains": all(item in (value if isinstance(value, str) else actual) for item in expected),
            "in": all(item in expected for item in actual),
        }[self.operator]
        seen = {"path": self.path, "field": self.field, "value": _quoted(actual)}
        if holds:
            return True, note("{field} in {path} is {value}", **seen)
        wanted = f"{self.operator} {_quoted(expected)}"
        return False, note("{field} in {path} is {value}; wanted: {wanted}", **seen, wanted=wanted)

    def _value(self, work: Work) -> object:
        if (source := split_front(self.text(work))[0]) is None:
            raise Unmet(note("{path} has no front matter", path=self.path))
        try:
            value = read_yaml("\n" + source, as_text=True)  # The first line is the `---`.
        except ValueError as error:
            cause = excerpt(str(error))
            raise Unmet(note("{path} can't be read: {cause}", path=self.path, cause=cause)) from None
        for key in [self.field] if isinstance(value, dict) and self.field in value else self.field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _items(value: object) -> list[str]:
    """Values are compared as written, so that 1.10 is not 1.1, but True is true."""
    words = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
    return [word.lower() if word.lower() in ("true", "false") else word for word in words]


def _quoted(values: list[str]) -> str:
    return excerpt(", ".join(f'"{value}"' for value in values), 400)


def _pinned_script(given: object, info: ValidationInfo) -> Pinned:
    name: str = TypeAdapter(Inside).validate_python(given)
    if not (folders := (info.context or {}).get("script_folders")):
        raise Fault("a harness runs outside any sandbox, so name this file on the command line to allow it")
    for folder in folders:
        if (file := inside(folder, name)) is None:
            raise Fault("`{name}` is a link that leads out of {folder}", name=name, folder=folder)
        if os.path.isfile(file):
            return pin(file)
    raise Fault("the script `{name}` is not there; put it beside the contract", name=name)


class HarnessPasses(Check):
    script: Annotated[Pinned, PlainValidator(_pinned_script)]
    args: Several[str] = ()
    timeout: Annotated[float, Field(gt=0, le=3600)] = 60

    def look(self, work: Work) -> Seen:
        file = Path(self.script.path)
        name, command = file.name, [*_INTERPRETERS.get(file.suffix.lower(), []), str(file), *self.args]
        if not intact(self.script):
            said = note("{script} was changed after the contract was read, so it was not run", script=name)
            return False, said
        with Scratch() as scratch:
            try:
                code = scratch.run(command, work.folder, dict(os.environ), self.timeout).code
            except OSError as error:
                cause = excerpt(str(error))
                return False, note("{script} could not be started: {cause}", script=name, cause=cause)
            lines = [line for out in ("stdout", "stderr") for line in scratch.printed(out).splitlines()[-4:]]
        if code is None:
            return False, note("{script} was stopped after {seconds:g} s", script=name, seconds=self.timeout)
        output = " | ".join(map(excerpt, lines)) or "-"
        return code == 0, note("{script} exited with {code}: {output}", script=name, code=code, output=output)
