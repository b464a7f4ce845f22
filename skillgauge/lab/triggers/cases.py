"""Reads trigger cases: a spreadsheet's CSV, `trigger_cases.json`, or skill-creator's eval set."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from skillgauge.errors import SourceError
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile, read_text
from skillgauge.skills.document import split_name

MAX_FILE_BYTES = 2**20
USUAL_FILES = ("trigger_cases.json", "trigger_cases.csv", "eval_set.json")
LOAD_CHECKS = {"skill_loaded": True, "skill_not_loaded": False}

_GROUPS = {"should_trigger": True, "should_not_trigger": False, "near_neighbor": False}
_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "是", "真"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0", "否", "假"), False
)
_COLUMNS = ("id", "skill", "should_trigger", "prompt", "expected_checks", "notes", "family", "guessed")
_Text = Annotated[str, Meta(pattern=r"\S")]


class Case(Struct, frozen=True):
    """`guessed` where `should_trigger` was inferred from history, and nobody has confirmed it."""

    id: str
    prompt: str
    should_trigger: bool
    family: str | None = None
    checks: tuple[str, ...] = ()
    notes: str = ""
    guessed: bool = False
    line: int | None = None

    @property
    def wording(self) -> str:
        """The same for two spellings of one request."""
        return " ".join(self.prompt.casefold().split())


class Rules(Struct):
    """What the smoke test goes by."""

    positive_concepts: dict[str, list[_Text]] = {}
    required_families: list[str] = []
    families_required: Annotated[int, Meta(ge=0)] | None = None
    negative_patterns: list[_Text] = []


class Suite(Struct):
    file: Path
    cases: list[Case]
    rules: Rules
    for_other_skills: int = 0


class _Listed(Struct):
    text: _Text
    family: str | None = None


class _Grouped(Rules):
    should_trigger: list[_Listed | _Text] = []
    should_not_trigger: list[_Listed | _Text] = []
    near_neighbor: list[_Listed | _Text] = []


class _Query(Struct):
    query: _Text
    should_trigger: bool
    family: str | None = None


def find_cases(skill: SkillFile) -> Path | None:
    return next((file for name in USUAL_FILES if (file := skill.folder / "evals" / name).is_file()), None)


def load_cases(file: Path, skill_name: str) -> Suite:
    text = read_text(file, MAX_FILE_BYTES)
    is_json = file.suffix.lower() == ".json" or (file.suffix.lower() != ".csv" and text.lstrip()[:1] in "[{")
    try:
        if "\0" in text:
            raise ValueError("not UTF-8 text (UTF-16?); save it again as UTF-8")
        suite = _from_json(file, text) if is_json else _from_table(file, text, skill_name)
    except ValueError as error:
        raise SourceError(file, str(error)) from None
    if not suite.cases:
        others = f"; {suite.for_other_skills} row(s) name another skill" if suite.for_other_skills else ""
        raise SourceError(file, f"holds no case for {skill_name}{others}")
    first: dict[str, Case] = {}
    for case in suite.cases:
        if (other := first.setdefault(case.wording, case)).should_trigger != case.should_trigger:
            where = f"line {case.line}: " if case.line else ""
            raise SourceError(file, f"{where}{case.id} and {other.id} give one request opposite answers")
    return suite


def _from_json(file: Path, text: str) -> Suite:
    try:
        data = json.loads(text, object_pairs_hook=_no_repeats)
        json.dumps(data, ensure_ascii=False).encode()  # Half of a surrogate pair could not be reported.
        if isinstance(data, list):
            queries = enumerate(msgspec.convert(data, list[_Query], strict=False), 1)
            return Suite(
                file, [Case(str(n), q.query.strip(), q.should_trigger, q.family) for n, q in queries], Rules()
            )
        grouped = msgspec.convert(data, _Grouped, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except msgspec.ValidationError as error:
        path = re.findall(r"\w+", str(error).partition(" - at `$")[2])
        cause = "a text is empty" + str(error).partition("'\\\\S'")[2] if "regex" in str(error) else error
        raise ValueError(f"{_line_at(text, path)}{cause}") from None
    known, declared = _Grouped.__struct_fields__, grouped.positive_concepts
    for key in data:
        if key not in known and (close := get_close_matches(key.lower(), known, 1, 0.85)):
            raise ValueError(f"{_line_at(text, [key])}unknown key {key!r}; did you mean {close[0]}?")
    for family in grouped.required_families:
        if not declared.get(family):
            raise ValueError(f"{_line_at(text, ['required_families'])}{family!r} is not in positive_concepts")
    if declared and (grouped.families_required or 0) > len(declared):
        raise ValueError(f"{_line_at(text, ['families_required'])}only {len(declared)} families are declared")
    cases = []
    for group, expected in _GROUPS.items():
        for number, item in enumerate(getattr(grouped, group), 1):
            listed = _Listed(item) if isinstance(item, str) else item
            cases.append(Case(f"{group}-{number}", listed.text.strip(), expected, listed.family or group))
    return Suite(file, cases, grouped)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r} is given twice in one object")
    return dict(pairs)


def _line_at(text: str, path: list[str]) -> str:
    """Where a path of keys and positions leads. JSON is YAML, whose parser keeps lines."""
    import yaml

    with suppress(yaml.YAMLError, RecursionError):
        node = yaml.compose(text.replace("\t", " "), yaml.BaseLoader)
        for part in path:
            if isinstance(node, yaml.MappingNode):
                node = next((value for key, value in node.value if key.value == part), node)
            elif isinstance(node, yaml.SequenceNode) and part.isdigit():
                node = node.value[int(part)]
        return f"line {node.start_mark.line + 1}: " if node else ""
    return ""


def _from_table(file: Path, text: str, skill_name: str) -> Suite:
    suite = Suite(file, [], Rules())
    for line, row in _records(text):
        if row.get("skill") and split_name(row["skill"])[1].casefold() != skill_name.casefold():
            suite.for_other_skills += 1
            continue
        if not row.get("prompt"):
            raise ValueError(f"line {line}: the prompt is empty")
        checks = tuple(filter(None, map(str.strip, row.get("expected_checks", "").split("|"))))
        if any(" " in check for check in checks):
            raise ValueError(
                f"line {line}: expected_checks holds {excerpt(row['expected_checks'], 40)!r}, not ids with | "
                "between them; does the prompt need quotes around it?"
            )
        case = Case(
            row.get("id") or str(len(suite.cases) + 1),
            re.sub(
                r"^'(?=[-=+@])", "", row["prompt"]
            ),  # The apostrophe that keeps a cell from being a formula.
            _truth(row.get("should_trigger", ""), "should_trigger", line),
            row.get("family") or None,
            tuple(check.lower() if check.lower() in LOAD_CHECKS else check for check in checks),
            row.get("notes", ""),
            _truth(row.get("guessed") or "false", "guessed", line),
            line,
        )
        suite.cases.append(case)
    return suite


def _truth(value: str, column: str, line: int) -> bool:
    if value.lower() not in _TRUTH:
        raise ValueError(f"line {line}: {column} is {excerpt(value, 40)!r}; write true or false")
    return _TRUTH[value.lower()]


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
    raise ValueError("line 1: no header row with the columns prompt and should_trigger")


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text).readlines()
    top, separator, names = _header(lines)
    if twice := [name for name in _COLUMNS if names.count(name) > 1]:
        raise ValueError(f"line {top}: two columns are called {twice[0]}")
    width = max(position for position, name in enumerate(names, 1) if name)
    reader = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True, strict=True)
    line = top + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[width:]):
                raise ValueError(
                    f"line {line}: more cells than columns; put quotes around text with {separator!r}"
                )
            if any(cells) and _names(cells) != names:
                yield line, dict(zip(names, cells, strict=False))
            line = top + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}; check its quotes") from None
