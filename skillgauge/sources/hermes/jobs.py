"""`cron/`: which job a session is a run of, and why a run failed."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import SourceError
from skillgauge.skills.catalog import read_text
from skillgauge.sources.base import MAX_RECORD_BYTES
from skillgauge.sources.values import epoch, mapping, mappings, text, word

_RUN = re.compile(r"cron_(.+)_\d{8}_\d{6}")
# `unknown` is a run whose scheduler was found dead.
_FAILED = (
    "SELECT job_id, claimed_at, finished_at, error FROM executions WHERE status IN ('failed', 'unknown')"
)


class _Failure(NamedTuple):
    start: float
    end: float
    error: str


class Jobs:
    """Neither file is needed to score a run, so one that can't be read counts as absent."""

    def __init__(self, folder: Path) -> None:
        self._executions = folder / "executions.db"
        self._listed = folder / "jobs.json"
        self._names: dict[str, str] | None = None
        self._failures: dict[str, list[_Failure]] | None = None

    def forget(self) -> None:
        self._names = self._failures = None

    def stamp(self) -> list[str]:
        """Not the file's time: every run of a job changes that, our own `tick` included."""
        return [str(max(failures).end) for failures in self._read_failures().values()]

    def name(self, session_id: str) -> str | None:
        if not (run := _RUN.fullmatch(session_id)):
            return None
        if self._names is None:
            self._names = {}
            with suppress(SourceError):
                jobs = mappings(mapping(read_text(self._listed, MAX_RECORD_BYTES)).get("jobs"))
                self._names = {word(job.get("id")): word(job.get("name")) for job in jobs}
        return self._names.get(run[1]) or run[1]

    def failure(self, session_id: str, started_at: float) -> str | None:
        """What the scheduler says of a run that failed. It doesn't name the session, so the time decides."""
        if not (run := _RUN.fullmatch(session_id)):
            return None
        if self._failures is None:
            self._failures = self._read_failures()
        failures = self._failures.get(run[1], ())
        fitting = [failure for failure in failures if failure.start <= started_at <= failure.end]
        return max(fitting).error if fitting else None

    def _read_failures(self) -> dict[str, list[_Failure]]:
        failures: dict[str, list[_Failure]] = {}
        uri = f"{self._executions.absolute().as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True, timeout=2)) as database:
            for job, claimed, finished, error in database.execute(_FAILED).fetchall():
                start, end = epoch(claimed), epoch(finished)
                if start and end:
                    failures.setdefault(word(job), []).append(_Failure(start, end, text(error)))
        return failures
