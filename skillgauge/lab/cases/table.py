"""Trigger cases in a spreadsheet's CSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from skillgauge.errors import BadValueError, SourceError
from skillgauge.lab.cases.model import Case, Suite, trigger_case
from skillgauge.lab.checks.base import Check, Unmade
from skillgauge.lab.checks.conduct import LOAD_CHECKS, Loads
from skillgauge.redact import excerpt
from skillgauge.skills.document import split_name
from skillgauge.wording import note
from skillgauge.written import Text, Truth, Written, first_fault, worded

COLUMNS = ("id", "skill", "should_trigger", "prompt", "expected_checks", "notes", "family", "guessed")


class _Row(Written):
    id: str = ""
    skill: str = ""
    should_trigger: Truth
    prompt: Text
    expected_checks: str = ""
    notes: str = ""
    family: str | None = None
    guessed: Truth = False

    def case(self, number: int, line: int) -> Case:
        names = filter(None, map(str.strip, self.expected_checks.split("|")))
        checks = {check.id: check for check in map(_named_check, names)}
        if any(" " in name for name in checks):
            raise BadValueError(
                "line {line}: expected_checks holds {expected_checks!r}, not ids with | between them; "
                "does the prompt need quotes around it?",
                line=line,
                expected_checks=excerpt(self.expected_checks, 40),
            )
        prompt = re.sub(r"^'(?=[-=+@])", "", self.prompt)  # It keeps a cell from being a formula.
        rest = self.model_dump(include={"family", "notes", "guessed"})
        name = self.id or str(number)
        return trigger_case(name, prompt, self.should_trigger, checks=[*checks.values()], line=line, **rest)


def _named_check(name: str) -> Check:
    if name.lower() in LOAD_CHECKS:
        return Loads(id=name.lower())
    return Unmade(id=name, why=note("it needs --contract FILE"))


def from_table(file: Path, text: str, skill: str | None) -> Suite:
    suite, line = Suite(file, []), 1
    try:
        for line, cells in _records(text):
            if skill and cells.get("skill") and split_name(cells["skill"])[1].casefold() != skill.casefold():
                suite.for_other_skills += 1
            else:
                row = _Row.model_validate({name: cells.get(name) for name in COLUMNS})
                suite.cases.append(row.case(len(suite.cases) + 1, line))
    except ValidationError as error:
        raise SourceError(file, worded(first_fault(error), line)) from None
    except ValueError as error:
        raise SourceError(file, "{error}", error=error) from None
    return suite


def take_checks(suite: Suite, contract: Suite) -> None:
    """Gives each row the contract's checks that it names, and refuses one that the contract lacks."""
    known = {check.id: check for case in contract.cases for check in case.checks}
    for position, case in enumerate(suite.cases):
        lacking = [check.id for check in case.checks if isinstance(check, Unmade) and check.id not in known]
        if lacking:
            raise SourceError(
                suite.file,
                "line {line}: {file} has no check called {lacking!r}",
                line=case.line or 1,
                file=contract.file,
                lacking=lacking[0],
            )
        checks = tuple(known[c.id] if isinstance(c, Unmade) else c for c in case.checks)
        suite.cases[position] = case.model_copy(update={"checks": checks})


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line, the separator that makes it a header, and its names."""
    for number, line in enumerate(lines, 1):
        for separator in ",;\t|" if "prompt" in line.lower() else "":
            with suppress(csv.Error):
                names = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
                if {"prompt", "should_trigger"} <= set(names):
                    return number, separator, names
    raise BadValueError("line 1: no header row with the columns prompt and should_trigger")


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text).readlines()
    top, separator, names = _header(lines)
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise BadValueError("line {top}: two columns are called {twice}", top=top, twice=twice[0])
    width = max(position for position, name in enumerate(names, 1) if name)
    reader = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True, strict=True)
    line = top + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[width:]):
                raise BadValueError(
                    "line {line}: more cells than columns; put quotes around text with {separator!r}",
                    line=line,
                    separator=separator,
                )
            if any(cells) and _names(cells) != names:
                yield line, dict(zip(names, cells, strict=False))
            line = top + reader.line_num + 1
    except csv.Error as error:
        raise BadValueError("line {line}: {error}; check its quotes", line=line, error=error) from None
