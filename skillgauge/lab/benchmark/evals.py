"""Reads `evals/evals.json`, so that every fault shows before anything runs."""

import json
import re
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.lab.benchmark.checks import parse_check
from skillgauge.lab.trial import MAX_FILES_BYTES, Files, read_for_run
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile, read_text

_MAX_BYTES = 2 * 2**20
_MOST_EVALS = 1000
_EXAMPLE = '{"evals": [{"id": 1, "prompt": "…", "expectations": ["contains: …"]}]}'
_TOKENS = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{},]')


class Eval(Struct, frozen=True):
    id: int
    prompt: str
    expectations: tuple[str, ...] = ()
    expected_output: str = ""
    inputs: Files = {}
    name: str = ""

    @property
    def title(self) -> str:
        return self.name or f"eval-{self.id}"


class _Assertion(Struct):
    text: str


class _Written(Struct):
    prompt: str
    id: int | None = None
    name: str | None = None
    eval_name: str | None = None
    expected_output: str | None = None
    files: list[str] | None = None
    expectations: list[str | _Assertion] | None = None
    assertions: list[str | _Assertion] | None = None


def load_evals(skill: SkillFile, file: Path | None = None) -> list[Eval]:
    file = file or skill.folder / "evals" / "evals.json"
    if not file.exists():
        raise SourceError(file, f"no such file; write the cases there as {_EXAMPLE}")
    text = read_text(file, _MAX_BYTES)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise SourceError(file, f"line {error.lineno}: not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise SourceError(file, "nested too deeply, or holds a number that is too long") from None
    entries = _lowered(document).get("evals") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not entries:
        raise SourceError(file, f"line 1: no cases; expected {_EXAMPLE}")
    if len(entries) > _MOST_EVALS:
        raise SourceError(file, f"over the limit of {_MOST_EVALS} cases")
    evals: dict[int, Eval] = {}
    for position, entry in enumerate(entries):
        try:
            case = _read_case(entry, position, skill.folder)
            if evals.setdefault(case.id, case) is not case:
                raise ValueError(f"the id {case.id} is used twice")
        except (ValueError, msgspec.ValidationError) as error:
            where = f"line {_line_of(text, position)}: case {position + 1}"
            raise SourceError(file, f"{where}: {excerpt(str(error), 300)}") from None
    return list(evals.values())


def _lowered(entry: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in entry.items()}


def _read_case(entry: object, position: int, root: Path) -> Eval:
    written = msgspec.convert(_lowered(entry) if isinstance(entry, dict) else entry, _Written, strict=False)
    msgspec.json.encode(written)  # Refuses half of a surrogate pair, which no file could hold.
    if not written.prompt.strip():
        raise ValueError("the prompt is empty")
    if "\0" in written.prompt:
        raise ValueError("the prompt holds a NUL character")
    listed = [*(written.expectations or ()), *(written.assertions or ())]
    texts = [(item if isinstance(item, str) else item.text).strip() for item in listed]
    expected = (written.expected_output or "").strip()
    expectations = tuple(dict.fromkeys(filter(None, texts if any(texts) else [expected])))
    for expectation in expectations:
        parse_check(expectation)
    inputs: Files = {}
    for name in written.files or ():
        for path, content in _input(root, name).items():
            if inputs.setdefault(path, content) != content:
                raise ValueError(f"two of its files would both be {path!r}")
    number = position + 1 if written.id is None else written.id
    return Eval(
        number, written.prompt, expectations, expected, inputs, written.name or written.eval_name or ""
    )


def _input(root: Path, name: str) -> Files:
    """What lies in `evals/files/` goes to the top of the work folder; anything else keeps its path."""
    relative = PurePosixPath(name.replace("\\", "/"))
    source = root / relative
    if (
        relative.is_absolute()
        or ".." in relative.parts
        or not source.resolve().is_relative_to(root.resolve())
    ):
        raise ValueError(f"the file {name!r} is outside the skill's folder")
    target = PurePosixPath(*relative.parts[2:]) if relative.parts[:2] == ("evals", "files") else relative
    if source.is_dir():
        return {str(target / inner): content for inner, content in read_for_run(source, root).items()}
    if not source.is_file():
        raise ValueError(f"the file {name!r} is not in {root}")
    if source.stat().st_size > MAX_FILES_BYTES:
        raise ValueError(f"the file {name!r} is over the limit of {MAX_FILES_BYTES >> 20} MB")
    return {str(target): source.read_bytes()}


def _line_of(text: str, position: int) -> int:
    """Where a case starts, in a text that is known to be JSON."""
    opening = re.match(r"\s*\[", text) or re.search(r'"\s*evals\s*"\s*:\s*\[', text, re.IGNORECASE)
    start, depth = opening.end() if opening else 0, 0
    for token in _TOKENS.finditer(text, start):
        if not position:
            break
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "," and not depth:
            start, position = token.end(), position - 1
    return text.count("\n", 0, len(text) - len(text[start:].lstrip())) + 1
