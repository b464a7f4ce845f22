"""Writes the `eval_results` layout. Only a file that is still as an export left it is ever replaced."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import count, groupby
from pathlib import Path
from typing import Any

import msgspec

from skillgauge import files
from skillgauge.errors import SourceError
from skillgauge.exchange.parsing import Report, Result
from skillgauge.exchange.portable import RESTORE
from skillgauge.exchange.reading import is_result, read_file
from skillgauge.skills.document import digest
from skillgauge.sources.values import Json

_LEDGER = ".skillgauge-export"
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)[\d¹²³]|eval_results")
_TREND = ("eval_time", "trigger", "skill_version", "overall_score", "cpsr", "total_tokens", "duration_ms")


def folder_name(skill: str) -> str:
    """One path component on every system, and another for every other name, even where case is ignored."""
    plain = re.sub(r"[^\w@-]+", "-", skill.casefold()).strip("-_")[:50]
    if plain and plain == skill and not _RESERVED.fullmatch(plain):
        return plain
    return f"{plain or 'skill'}+{digest(skill, size=8)}"


class ResultsFolder:
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise SourceError(root, "is a file, and this format is a folder; choose another name")
        if (root / _LEDGER).is_symlink():
            raise SourceError(root / _LEDGER, "is a link, which an export doesn't follow")
        self.root = files.private_folder(root)
        self.kept: list[str] = []  # Files of the user's that stood in the way.
        self._ledger: dict[str, tuple[str, str]] = {}  # By path: the result in it, and the hash of its bytes.
        if (root / _LEDGER).exists():
            try:
                self._ledger = msgspec.json.decode(
                    (root / _LEDGER).read_bytes(), type=dict[str, tuple[str, str]]
                )
            except ValueError:
                raise SourceError(root / _LEDGER, "is damaged; export to a new folder") from None

    def write(self, records: Iterable[Json], checked_at: str) -> None:
        """`records` come skill by skill."""
        index, sessions = (
            self._earlier("index.json") or {},
            set(self._earlier("_evaluated_sessions.json") or []),
        )
        try:
            for skill, group in groupby(records, lambda one: one.get("skill_key") or one["skill_name"]):
                folder = folder_name(skill)
                trend = self._skill(folder, group, sessions)
                self._put(f"{folder}/history.json", trend)
                index[skill] = {
                    "folder": folder,
                    "results": len(trend),
                    "latest": trend[-1] if trend else None,
                }
            self._put("index.json", index)
            self._put("_evaluated_sessions.json", sorted(sessions - {""}))
            self._put("_auto_trigger_state.json", {"last_check": checked_at})
        finally:
            files.write(self.root / _LEDGER, msgspec.json.encode(self._ledger))

    def _skill(self, folder: str, records: Iterable[Json], sessions: set[str]) -> list[Json]:
        if (self.root / folder).is_symlink():
            raise SourceError(self.root / folder, "is a link, which an export doesn't follow")
        (self.root / folder).mkdir(mode=0o700, exist_ok=True)
        present = {}
        for name in filter(is_result, os.listdir(self.root / folder)):
            if self._is_ours(path := f"{folder}/{name}"):
                present[self._ledger[path][0]] = path
            elif isinstance(found := read_file(self.root / path), Result | Report):
                present[found.use.id if isinstance(found, Result) else str(found.at)] = path
        trend = []
        for record in records:
            key = record.get("id") or str(record[RESTORE]["evaluated_at"])
            when = record.get("started_at") or record["eval_time"]
            path = present.get(key) or self._free_path(folder, when, record["trigger"])
            self._put(path, record, key)
            sessions.add(record.get("session_id", ""))
            if not record.get("skipped"):
                entry = {"at": when, "file": path.partition("/")[2]}
                trend.append(entry | {name: record.get(name) for name in _TREND})
        return sorted(trend, key=lambda entry: entry["at"])

    def _free_path(self, folder: str, when: str, trigger: str) -> str:
        stem = f"{folder}/{datetime.fromisoformat(when):%Y%m%d_%H%M%S}"
        kind = "manual" if trigger == "manual" else "auto"
        paths = (f"{stem}{f'-{number}' if number > 1 else ''}_{kind}.json" for number in count(1))
        return next(path for path in paths if not os.path.lexists(self.root / path))

    def _is_ours(self, path: str) -> bool:
        file = self.root / path
        if path not in self._ledger or file.is_symlink() or not file.is_file():
            return False
        return _hash(file.read_bytes()) == self._ledger[path][1]

    def _earlier(self, path: str) -> Any:
        return msgspec.json.decode((self.root / path).read_bytes()) if self._is_ours(path) else None

    def _put(self, path: str, value: object, key: str = "") -> None:
        if os.path.lexists(self.root / path) and not self._is_ours(path):
            self.kept.append(path)
            return
        content = msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"
        files.write(self.root / path, content, durable=False)
        self._ledger[path] = (key, _hash(content))


def _hash(content: bytes) -> str:
    return files.fingerprint(content)[:16]
