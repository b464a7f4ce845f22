"""Finds the results in a folder or file. One that can't be read is yielded as its error."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.exchange.parsing import Report, Result, parse
from skillgauge.skills.catalog import read_text
from skillgauge.sources.values import epoch
from skillgauge.wording import Note, note
from skillgauge.written import Fault, line_of

Found = Result | Report | SourceError

LARGEST = 10_000_000
_SUMMARIES = ("index.json", "history.json", "_evaluated_sessions.json", "_auto_trigger_state.json")
_LINES = (".jsonl", ".ndjson")
_RESULT = re.compile(r"_(auto|manual)\b.*\.json$", re.IGNORECASE)
_STAMP = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)[T_ -]?(\d\d)[:_-]?(\d\d)[:_-]?(\d\d)")


def read_results(path: Path) -> Iterator[Found]:
    if (path / "eval_results").is_dir():
        path /= "eval_results"
    if path.is_dir():
        yield from _folder(path)
    elif not path.exists():
        raise SourceError(path, "no such file or folder")
    elif path.suffix.lower() in _LINES:
        yield from _lines(path)
    elif path.suffix.lower() == ".json":
        yield read_file(path)
    else:
        raise SourceError(
            path, "only an eval_results folder, a .json result or a .jsonl export can be imported"
        )


def is_result(name: str) -> bool:
    return bool(_RESULT.search(name)) and not name.startswith(".") and name.lower() not in _SUMMARIES


def read_file(file: Path) -> Found:
    stamp = _STAMP.match(file.name)
    at = epoch("{}-{}-{}T{}:{}:{}".format(*stamp.groups())) if stamp else None
    try:
        if not file.is_file():
            return SourceError(file, "not a regular file")
        return _parsed(read_text(file, LARGEST), file, "", file.absolute().parent.name, at)
    except SourceError as error:
        return error


def _folder(path: Path) -> Iterator[Found]:
    closed: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=closed.append):
        folders.sort()
        yield from (read_file(Path(folder, name)) for name in sorted(names) if is_result(name))
    yield from (SourceError(Path(error.filename), error.strerror or str(error)) for error in closed)


def _lines(file: Path) -> Iterator[Found]:
    with file.open("rb") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(LARGEST + 1), b""), start=1):
            if len(line) > LARGEST:
                yield SourceError(
                    file,
                    "line {number} is over the limit of {largest:,} bytes; stopped there",
                    number=number,
                    largest=LARGEST,
                )
                return
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield _parsed(text, file, note("line {number}: ", number=number))
            except UnicodeDecodeError:
                yield SourceError(
                    file, "line {number}: not UTF-8 text; save it again as UTF-8", number=number
                )


def _parsed(
    text: str, file: Path, where: Note | str, skill: str | None = None, at: float | None = None
) -> Found:
    try:
        # Python's json module writes NaN for a figure that could not be worked out.
        return parse(json.loads(text, parse_constant=lambda _: None), skill, at)
    except json.JSONDecodeError as error:
        return SourceError(file, "{where}not valid JSON ({error})", where=where, error=error)
    except RecursionError:
        return SourceError(file, "{where}nested too deeply", where=where)
    except Fault as fault:
        where = where or note("line {number}: ", number=line_of(fault, text))
        return SourceError(file, "{where}{error}", where=where, error=fault)
    except ValueError as error:
        return SourceError(file, "{where}{error}", where=where, error=error)
