"""Writes or sends the stored uses and evaluations as portable records."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from skillgauge import labels
from skillgauge.errors import SkillgaugeError
from skillgauge.exchange import otlp, tables
from skillgauge.exchange.folder import ResultsFolder
from skillgauge.exchange.portable import portable_evaluation, portable_use
from skillgauge.results import Use
from skillgauge.sources.values import Json
from store.database import Store
from store.evaluations import all_evaluations
from store.exports import all_uses, exported_skills
from store.findings import version_text
from store.uses import evidence_of

FOLDER = "eval-results"
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_MISLEADING = (".json", ".xlsx", ".xls", ".tsv", ".txt", ".zip", ".gz")


def format_of(dest: Path) -> str:
    if dest.suffix.lower() in _MISLEADING:
        raise SkillgaugeError(
            "can't write {suffix} files; end the name in .jsonl or .csv, or give --format", suffix=dest.suffix
        )
    return _BY_SUFFIX.get(dest.suffix.lower(), FOLDER)


class Export:
    """Of one skill, or all. `record` words a use. `kept` are the user's files that stood in the way."""

    def __init__(self, store: Store, skill: str | None, record: Callable[[Use], Json]) -> None:
        self._store, self._skills, self._record = store, exported_skills(store, skill), record
        if skill and not self._skills:
            raise SkillgaugeError(
                "there are no results for {skill!r}; `skillgauge skills` lists the names", skill=skill
            )
        self.counts = Counter(uses=0, evaluations=0)
        self.kept: list[str] = []

    def send(self, url: str) -> None:
        self.counts["events"] = otlp.send(url, self._records(evaluations=False))

    def write(self, dest: Path, form: str) -> None:
        records = self._records(evaluations=form == FOLDER)
        if form == FOLDER:
            folder = ResultsFolder(dest)
            folder.write(records, labels.iso(self._store.get("last_sweep") or time.time()))
            self.kept = folder.kept
        elif form == "csv":
            tables.write_csv(dest, records)
        else:
            tables.write_jsonl(dest, records)

    def _records(self, *, evaluations: bool) -> Iterator[Json]:
        for skill in self._skills:
            yield from self._uses(skill)
            if not evaluations:
                continue
            for at, report in all_evaluations(self._store, skill):
                self.counts["evaluations"] += 1
                yield portable_evaluation(report, at)

    def _uses(self, skill: str) -> Iterator[Json]:
        """A version's text goes with its first use."""
        told = set()
        for use in all_uses(self._store, skill):
            text = None if use.skill_digest in told else version_text(self._store, skill, use.skill_digest)
            told.add(use.skill_digest)
            self.counts["uses"] += 1
            yield portable_use(self._record(use), use, evidence_of(self._store, use.id), text)
