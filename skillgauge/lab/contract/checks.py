"""One function a check type. Each says whether it passed, and what it saw."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.lab.contract.files import MAX_FILE_BYTES, inside, intact
from skillgauge.lab.contract.terms import Contract, Frontmatter, HarnessPasses, PathExists, TextContains
from skillgauge.lab.scratch import Scratch
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import read_yaml, split_front
from skillgauge.wording import Note, note

Finding = tuple[bool, Note]

# With -I, no module that the agent put beside a harness can stand in for one that it imports.
_INTERPRETERS = {
    ".py": [sys.executable, "-I", "-X", "utf8"],
    ".sh": ["bash"],
    ".js": ["node"],
    ".mjs": ["node"],
}


class CheckResult(Struct, frozen=True):
    id: str
    passed: bool
    evidence: Note


class _Unmet(Exception):
    def __init__(self, evidence: Note) -> None:
        self.evidence = evidence


def run_checks(contract: Contract, workdir: Path) -> list[CheckResult]:
    results = []
    for check in contract.checks:
        try:
            passed, evidence = _CHECKS[type(check)](check, workdir, contract)
        except _Unmet as unmet:
            passed, evidence = False, unmet.evidence
        results.append(CheckResult(check.id, passed, evidence))
    return results


def _existing(workdir: Path, name: str) -> Path:
    if (file := inside(workdir, name)) is None:
        raise _Unmet(note("{path} leads out of the work folder", path=name))
    if not os.path.exists(file):
        raise _Unmet(note("{path} is not in the work folder", path=name))
    return file


def _text(workdir: Path, name: str) -> str:
    if not (file := _existing(workdir, name)).is_file():
        raise _Unmet(note("{path} is not a regular file", path=name))
    try:
        return read_text(file, MAX_FILE_BYTES)
    except SourceError as error:
        raise _Unmet(note("{path} can't be read: {cause}", path=name, cause=error.cause)) from None


def _path_exists(check: PathExists, workdir: Path, _: Contract) -> Finding:
    _existing(workdir, check.path)
    return True, note("{path} exists", path=check.path)


def _text_contains(check: TextContains, workdir: Path, _: Contract) -> Finding:
    text = _text(workdir, check.path)
    if missing := [value for value in check.values if value not in text]:
        return False, note("{path} lacks {values}", path=check.path, values=_quoted(missing))
    return True, note("{path} has {values}", path=check.path, values=_quoted(check.values))


def _frontmatter(check: Frontmatter, workdir: Path, _: Contract) -> Finding:
    if (source := split_front(_text(workdir, check.path))[0]) is None:
        return False, note("{path} has no front matter", path=check.path)
    try:
        value = read_yaml("\n" + source, as_text=True)  # The first line is the `---`.
    except ValueError as error:
        return False, note("{path} can't be read: {cause}", path=check.path, cause=excerpt(str(error)))
    for key in [check.field] if isinstance(value, dict) and check.field in value else check.field.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if not value:
        return False, note("{path} has no value for {field}", path=check.path, field=check.field)
    actual, expected = _items(value), _items(check.expected)
    holds = {
        "exists": True,
        "equals": actual == expected,
        "not_equals": actual != expected,
        "contains": all(item in (value if isinstance(value, str) else actual) for item in expected),
        "in": all(item in expected for item in actual),
    }[check.operator]
    seen = {"path": check.path, "field": check.field, "value": _quoted(actual)}
    if holds:
        return True, note("{field} in {path} is {value}", **seen)
    wanted = f"{check.operator} {_quoted(expected)}"
    return False, note("{field} in {path} is {value}; wanted: {wanted}", **seen, wanted=wanted)


def _items(value: object) -> list[str]:
    """Values are compared as written, so that 1.10 is not 1.1, but True is true."""
    words = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
    return [word.lower() if word.lower() in ("true", "false") else word for word in words]


def _quoted(values: list[str]) -> str:
    return excerpt(", ".join(f'"{value}"' for value in values), 400)


def _harness_passes(check: HarnessPasses, workdir: Path, contract: Contract) -> Finding:
    script = contract.scripts[check.id]
    if not intact(script):
        return False, note(
            "{script} was changed after the contract was read, so it was not run", script=check.script
        )
    command = [*_INTERPRETERS.get(Path(script.path).suffix.lower(), []), script.path, *check.args]
    with Scratch() as scratch:
        try:
            code = scratch.run(command, workdir, dict(os.environ), check.timeout).code
        except OSError as error:
            return False, note(
                "{script} could not be started: {cause}", script=check.script, cause=excerpt(str(error))
            )
        said = [line for name in ("stdout", "stderr") for line in scratch.printed(name).splitlines()[-4:]]
    if code is None:
        return False, note(
            "{script} was stopped after {seconds:g} s", script=check.script, seconds=check.timeout
        )
    output = " | ".join(map(excerpt, said)) or "-"
    return code == 0, note(
        "{script} exited with {code}: {output}", script=check.script, code=code, output=output
    )


_CHECKS: dict[type, Callable[[Any, Path, Contract], Finding]] = {
    PathExists: _path_exists,
    Frontmatter: _frontmatter,
    TextContains: _text_contains,
    HarnessPasses: _harness_passes,
}
