"""The changes that were made, as owner-only files in the data folder, where they outlive a `rebuild`.

`ID.json` is small and read by every `tick`. `ID.edits` holds the bytes before and after.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from skillgauge import files
from skillgauge.errors import SourceError
from skillgauge.fixes.plan import Edit, FileEdit, Plan, Watch
from skillgauge.wording import Note


class Record(Struct, kw_only=True):
    """One that stays `begun` was cut short, and `undo` takes back as much of it as was made."""

    id: str
    at: float
    state: Literal["begun", "applied", "undone"]
    title: Note
    skills: list[str]
    findings: list[str]
    watch: Watch | None
    undone_at: float | None = None


class Made(Struct):
    """`job_files` are the lists of jobs, whole, before and after the edits of their jobs."""

    edits: list[Edit]
    job_files: list[FileEdit] = []


class Journal:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / "fixes"

    def records(self) -> list[Record]:
        """Oldest first. One that is damaged is passed over: the backups still have its files."""
        found = []
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError, ValueError):
                found.append(msgspec.json.decode(file.read_bytes(), type=Record))
        return sorted(found, key=lambda record: record.at)

    def made(self, record: Record) -> Made:
        file = self._folder / f"{record.id}.edits"
        try:
            return msgspec.json.decode(file.read_bytes(), type=Made)
        except (FileNotFoundError, ValueError):
            raise SourceError(file, "is missing or damaged; the old files are in `backups`") from None

    def put(self, record: Record, made: Made | None = None) -> None:
        files.private_folder(self._folder)
        if made:
            files.write(self._folder / f"{record.id}.edits", msgspec.json.encode(made))
        files.write(self._folder / f"{record.id}.json", msgspec.json.encode(record))

    def drop(self, record: Record, *, keep_record: bool = False) -> None:
        for ending in (".edits",) if keep_record else (".json", ".edits"):
            (self._folder / f"{record.id}{ending}").unlink(missing_ok=True)

    def note_shown(self, request: str, plan: Plan | None) -> None:
        """Remember what a request last showed, since the yes may come in a later command. None forgets."""
        with suppress(OSError, SourceError):  # The data folder may be read-only.
            if plan:
                files.private_folder(self._folder)
                files.write(self._shown(request), plan.token.encode())
            else:
                self._shown(request).unlink(missing_ok=True)

    def shown(self, request: str) -> str | None:
        """The token of that plan."""
        with suppress(FileNotFoundError):
            return self._shown(request).read_text("ascii", errors="replace")
        return None

    def _shown(self, request: str) -> Path:
        return self._folder / f"{files.fingerprint(request.encode(errors='replace'))[:16]}.shown"
