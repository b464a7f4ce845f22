"""Writes records to one new file, as JSONL or CSV."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import msgspec

from skillgauge import files
from skillgauge.errors import SourceError
from skillgauge.redact import printable
from skillgauge.scoring.grading import WEIGHTS
from skillgauge.sources.values import Json

COLUMNS = (
    *("id", "started_at", "agent", "session_id", "skill_name", "skill_key", "skill_version", "model"),
    *("trigger", "origin", "skipped", "outcome", "marked", "overall_score", *WEIGHTS, "provisional"),
    *("deviated", "tool_calls", "tool_errors", "total_tokens", "cost_usd", "cpsr", "duration_ms"),
    *("blame", "issue", "request", "corrected"),
)
_FORMULA = tuple("=+-@＝＋－＠")


def write_jsonl(file: Path, records: Iterable[Json]) -> None:
    with _new_file(file, "utf-8") as stream:
        stream.writelines(msgspec.json.encode(record).decode() + "\n" for record in records)


def write_csv(file: Path, records: Iterable[Json]) -> None:
    """Without the byte order mark, Excel reads the file in the system's code page."""
    with _new_file(file, "utf-8-sig") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        for record in records:
            main: dict[str, Any] = next(iter(record["attribution"]), {})
            row = record | {name: record["dimensions"][name]["score"] for name in WEIGHTS}
            row |= {"blame": main.get("target"), "issue": main.get("issue")}
            writer.writerow(cell(row[name]) for name in COLUMNS)


def cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if not isinstance(value, str):
        return value
    text = " ".join(printable(value).split())
    return f"'{text}" if text.startswith(_FORMULA) else text


@contextmanager
def _new_file(file: Path, encoding: str) -> Iterator[TextIO]:
    _refuse_if_taken(file)
    with files.replacing(file) as draft:
        stream = io.TextIOWrapper(draft, encoding=encoding, newline="")
        try:
            yield stream
        finally:
            stream.detach()
        _refuse_if_taken(file)  # A long export leaves time for that.


def _refuse_if_taken(file: Path) -> None:
    if os.path.lexists(file):
        raise SourceError(file, "already exists and was left as it is; choose another name")
