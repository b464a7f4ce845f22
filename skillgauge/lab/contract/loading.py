"""Reads a contract, and refuses a malformed one with its file, line and cause."""

import os
import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct, structs

from skillgauge.errors import SourceError
from skillgauge.lab.contract.files import inside, pin
from skillgauge.lab.contract.terms import (
    Check,
    Contract,
    Criterion,
    Frontmatter,
    HarnessPasses,
    Heading,
    Pinned,
)
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import read_yaml

S = TypeVar("S", bound=Struct)
Where = tuple[str | int, ...]

MAX_CONTRACT_BYTES = 100_000
_TYPES = {kind.__struct_config__.tag: kind for kind in get_args(Check)}


class _Fault(Exception):
    def __init__(self, where: Where, cause: str) -> None:
        self.where, self.cause = where, cause


def load_contract(file: Path, workdir: Path | None = None) -> Contract:
    """Call it before the agent runs. It pins each harness, from beside the file or else from `workdir`."""
    import yaml

    text = read_text(file, MAX_CONTRACT_BYTES)
    try:
        document = read_yaml(text, as_text=True)
    except ValueError as error:
        raise SourceError(file, str(error)) from None
    lines: dict[Where, int] = {}
    try:
        _locate(yaml.compose(text, yaml.BaseLoader), (), lines)
        return _contract(document, file, [file.parent, *([workdir] if workdir else [])])
    except _Fault as fault:
        line = lines.get(fault.where) or lines.get(fault.where[:-1], 1)
        raise SourceError(file, f"line {line}: {excerpt(fault.cause, 400)}") from None


def _locate(node: Any, where: Where, lines: dict[Where, int]) -> None:
    if node is None or node.id == "scalar":
        return
    for position, entry in enumerate(node.value):
        first, inner = entry if node.id == "mapping" else (entry, entry)
        here = (*where, first.value if node.id == "mapping" else position)
        repeated, lines[here] = here in lines, first.start_mark.line + 1
        if repeated:
            raise _Fault(here, f"`{here[-1]}` is given twice")
        _locate(inner, here, lines)


def _contract(document: object, file: Path, folders: list[Path]) -> Contract:
    fields = _mapping(document, ())
    if isinstance(fields.get("files"), str):
        fields = fields | {"files": [fields["files"]]}
    heading = _record(fields, Heading, (), besides=("checks", "rubric"))
    for position, name in enumerate(heading.files):
        _stay_inside(name, ("files", position))
    checks = {where: _check(entry, where) for where, entry in _entries(fields, "checks").items()}
    rubric = {where: _record(entry, Criterion, where) for where, entry in _entries(fields, "rubric").items()}
    if not checks and not rubric:
        raise _Fault(("checks",), "there are no `checks` and no `rubric`")
    seen = set()
    for entries in (checks, rubric):
        for where, entry in entries.items():
            if (where[0], entry.id) in seen:
                raise _Fault((*where, "id"), f"the id `{entry.id}` is used twice")
            seen.add((where[0], entry.id))
    scripts = {
        check.id: _script(check.script, folders, (*where, "script"))
        for where, check in checks.items()
        if isinstance(check, HarnessPasses)
    }
    return Contract(
        **structs.asdict(heading),
        source=pin(file),
        checks=[*checks.values()],
        rubric=[*rubric.values()],
        scripts=scripts,
    )


def _mapping(value: object, where: Where) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _Fault(where, "expected fields such as `id: name`")
    return value


def _entries(fields: dict[str, Any], name: str) -> dict[Where, dict[str, Any]]:
    if not isinstance(entries := fields.get(name) or [], list):
        raise _Fault((name,), f"`{name}` must be a list, with `- ` before each entry")
    return {(name, position): _mapping(entry, (name, position)) for position, entry in enumerate(entries)}


def _unknown(what: str, typed: str, known: Collection[str]) -> str:
    close = get_close_matches(typed.lower(), known, 1)
    return f"unknown {what} `{typed}`; " + (
        f"did you mean `{close[0]}`?" if close else f"use {', '.join(known)}"
    )


def _record(fields: dict[str, Any], kind: type[S], where: Where, besides: tuple[str, ...] = ()) -> S:
    known = (*kind.__struct_fields__, *besides)
    for name in fields:
        if name not in known:
            raise _Fault((*where, name), _unknown("field", name, known))
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        name = re.split(r"\W", path)[0]
        raise _Fault((*where, name), f"`{name}`: {cause}" if name else cause) from None


def _check(fields: dict[str, Any], where: Where) -> Check:
    if (typed := str(fields.get("type", ""))) not in _TYPES:
        cause = (
            _unknown("check type", typed, _TYPES) if typed else f"a check needs a `type`: {', '.join(_TYPES)}"
        )
        raise _Fault((*where, "type"), cause)
    if isinstance(fields.get("values"), str):
        fields = fields | {"values": [fields["values"]]}
    check: Check = _record(fields, _TYPES[typed], where, besides=("type",))
    name = "script" if isinstance(check, HarnessPasses) else "path"
    _stay_inside(fields[name], (*where, name))
    if any("\0" in word for word in fields.get("args", ())):
        raise _Fault(where, "an argument holds a NUL character")
    if isinstance(check, Frontmatter):
        if check.operator == "exists" and check.expected is not None:
            raise _Fault((*where, "expected"), "`exists` takes no `expected`")
        if check.operator != "exists" and not check.expected:
            raise _Fault((*where, "expected"), f"`{check.operator}` needs `expected`")
    return check


def _stay_inside(name: str, where: Where) -> None:
    path = PureWindowsPath(name)  # It knows both separators.
    if path.anchor or ".." in path.parts or name.startswith("~/"):
        raise _Fault(where, f"`{name}` leads out of the folder; give a path inside it")
    if "\0" in name:
        raise _Fault(where, "a path holds a NUL character")


def _script(name: str, folders: list[Path], where: Where) -> Pinned:
    for folder in folders:
        if (file := inside(folder, name)) is None:
            raise _Fault(where, f"`{name}` is a link that leads out of {folder}")
        if os.path.isfile(file):
            return pin(file)
    raise _Fault(where, f"the script `{name}` is not there; put it beside the contract")
