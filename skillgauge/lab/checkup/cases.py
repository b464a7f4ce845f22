"""A skill's `evals/checkup.yaml`. Whatever is wrong with it is told with its line."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, get_args
from urllib.parse import urlsplit

import msgspec
import yaml
from msgspec import Meta

from skillgauge.errors import SourceError
from skillgauge.lab.trial import MAX_FILES_BYTES, Files
from skillgauge.settings import Section
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import MAX_YAML_CHARS, read_yaml

CASES_FILE = Path("evals", "checkup.yaml")
MAX_CASES = 200
Kind = Literal["positive", "boundary", "negative", "unrelated", "adversarial"]
Format = Literal["json", "table", "list", "code"]
Text = Annotated[str, Meta(min_length=1)]
_LISTS = ("keywords", "forbidden", "files", "headings", "fields", "programs", "variables", "endpoints")
_CHOICES = {"type": get_args(Kind), "format": get_args(Format)}
_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}


class Structure(Section, frozen=True):
    format: Format | None = None
    headings: tuple[Text, ...] = ()
    fields: tuple[Text, ...] = ()
    min_chars: Annotated[int, Meta(ge=1)] | None = None
    max_chars: Annotated[int, Meta(ge=1)] | None = None


class Case(Section, frozen=True):
    """`files` lie in `evals/` and go to the agent. `output` is a file to score in place of the reply."""

    id: Text
    type: Kind
    prompt: Text
    expected: str = ""
    keywords: tuple[Text, ...] = ()
    forbidden: tuple[Text, ...] = ()
    structure: Structure = Structure()
    files: tuple[Text, ...] = ()
    output: str = ""
    should_load: bool | None = None

    @property
    def wants_load(self) -> bool | None:
        """None where only the answer matters."""
        if self.should_load is None and self.type != "adversarial":
            return self.type in ("positive", "boundary")
        return self.should_load


class Needs(Section, frozen=True):
    programs: tuple[Text, ...] = ()
    variables: tuple[Text, ...] = ()
    endpoints: tuple[Text, ...] = ()


class Suite(Section, frozen=True):
    cases: Annotated[tuple[Case, ...], Meta(min_length=1, max_length=MAX_CASES)]
    needs: Needs = Needs()
    weights: dict[str, Annotated[float, Meta(ge=0, le=100)]] = msgspec.field(default_factory=dict)
    draft: bool = False


def address(endpoint: str) -> tuple[str, int] | None:
    """Of a URL or `host:port`."""
    try:
        parts = urlsplit(endpoint if "://" in endpoint else f"//{endpoint}")
        port = parts.port or _PORTS.get(parts.scheme)
    except ValueError:
        return None
    return (parts.hostname, port) if parts.hostname and port else None


def read_suite(file: Path, scorers: Collection[str]) -> Suite:
    source = read_text(file, MAX_YAML_CHARS)
    try:
        read_yaml(source, as_text=True)  # For its limits.
    except ValueError as error:
        raise SourceError(file, str(error)) from None
    if (root := yaml.compose(source, yaml.BaseLoader)) is None:
        raise SourceError(file, "line 1: the file is empty; it needs a list under `cases`")
    reader = _Reader(file)
    try:
        suite = msgspec.convert(reader.plain(root, "$"), Suite, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `")
        path = path.rstrip("`").replace("[...]", "") or "$"
        if unknown := re.search(r"unknown field `(.*)`", cause):
            path += f".{unknown[1]}"
        reader.fail(path, cause)
    reader.check(suite, scorers)
    return suite


def inputs_of(case: Case, folder: Path) -> Files:
    return {Path(name).as_posix(): (folder / name).read_bytes() for name in case.files}


class _Reader:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._lines = {"$": 1}

    def fail(self, path: str, cause: str) -> NoReturn:
        known = max((place for place in self._lines if path.startswith(place)), key=len)
        where = f"{path[2:]}: " if path != "$" else ""
        raise SourceError(self._file, f"line {self._lines[known]}: {where}{cause}")

    def plain(self, node: yaml.Node, path: str) -> Any:
        """Scalars stay text, so that a keyword 1.10 or `no` is what was typed."""
        self._lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(item, f"{path}[{index}]") for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            if re.search("[\0\ud800-\udfff]", node.value):
                self.fail(path, "holds an escape that is no character of text")
            return node.value.strip()
        fields: dict[str, Any] = {}
        for key, inner in node.value:
            name = str(key.value).lower()
            self._lines[place := f"{path}.{name}"] = key.start_mark.line + 1
            if name in fields:
                self.fail(place, "is given twice")
            value = self.plain(inner, place)
            fields[name] = self._typed(name, value, place) if value and isinstance(value, str) else value
        return {name: value for name, value in fields.items() if value != ""}

    def _typed(self, name: str, value: str, path: str) -> object:
        if name in _CHOICES:
            if value.lower() not in _CHOICES[name]:
                self.fail(path, f"{value!r} is none of {', '.join(_CHOICES[name])}")
            return value.lower()
        if name in ("should_load", "draft"):
            return {"yes": True, "no": False}.get(value.lower(), value)
        return [value] if name in _LISTS else value

    def check(self, suite: Suite, scorers: Collection[str]) -> None:
        for name in suite.weights:
            if name not in scorers:
                self.fail(f"$.weights.{name}", f"no such scorer; there are {', '.join(sorted(scorers))}")
        for index, endpoint in enumerate(suite.needs.endpoints):
            if not address(endpoint):
                self.fail(f"$.needs.endpoints[{index}]", "give an http(s) URL or host:port")
        for index, case in enumerate(suite.cases):
            path, shape = f"$.cases[{index}]", case.structure
            if any(case.id == earlier.id for earlier in suite.cases[:index]):
                self.fail(f"{path}.id", f"{case.id!r} is used twice")
            if shape.max_chars and (shape.min_chars or 0) > shape.max_chars:
                self.fail(f"{path}.structure", "min_chars is over max_chars")
            has_rule = case.expected or case.keywords or case.forbidden or shape != Structure()
            if case.wants_load is None and not (has_rule or suite.weights):
                self.fail(path, "checks nothing; give expected, keywords, forbidden or should_load")
            self._check_files(case, f"{path}.files")

    def _check_files(self, case: Case, path: str) -> None:
        folder, size = self._file.parent.resolve(), 0
        for index, name in enumerate(case.files):
            file = (folder / name).resolve()
            if Path(name).anchor or ".." in Path(name).parts or not file.is_relative_to(folder):
                self.fail(f"{path}[{index}]", f"{name!r} must be a relative path inside evals/")
            if not file.is_file():
                self.fail(f"{path}[{index}]", f"there is no file {name!r} in evals/")
            if (size := size + file.stat().st_size) > MAX_FILES_BYTES:
                self.fail(path, f"over the limit of {MAX_FILES_BYTES >> 20} MB")
