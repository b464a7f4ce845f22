"""One skill's past: its uses as points, its texts, and its evidence in the light of the others."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from skillgauge.evaluation.steps import Tallies, tally_steps
from skillgauge.reports.record import record
from skillgauge.results import Use
from skillgauge.sources.hermes.curator import Change, read_ledger
from skillgauge.trends.figures import Figures, Point, figures
from skillgauge.trends.versions import Version, as_written, diff, versions
from skillgauge.wording import Lang, Note, note
from store.database import Store
from store.health import used_skills
from store.uses import evidence_of

_TALLIED = 50


def points_of(store: Store, skill: str, last: int | None = None) -> list[Point]:
    """The scored uses, oldest first, with one digest for each file however it was loaded."""
    query = f"""SELECT {", ".join(Point._fields)} FROM uses
        WHERE skill = ? AND skipped IS NULL ORDER BY started_at DESC, id DESC LIMIT ?"""
    points = list(map(Point._make, reversed(store.rows(query, skill, last or -1))))
    return as_written(points, texts_of(store, skill))


def texts_of(store: Store, skill: str) -> dict[str, str]:
    """By digest, in the order in which they were first seen."""
    return dict(store.rows("SELECT digest, text FROM versions WHERE skill = ? ORDER BY rowid", skill))


class Hindsight:
    """Reads uses with what the skill's other uses add. Make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tallies: dict[tuple[str, str | None], Tallies] = {}
        self._cpsr: dict[str, float | None] = {}

    def steps(self, skill: str, digest: str | None) -> Tallies:
        """Over the latest uses of one version."""
        if (skill, digest) not in self._tallies:
            query = """SELECT id FROM uses WHERE skill = ? AND skipped IS NULL AND skill_digest = ?
                ORDER BY started_at DESC LIMIT ?"""
            rows = self._store.rows(query, skill, digest, _TALLIED)
            self._tallies[skill, digest] = tally_steps(evidence_of(self._store, use_id) for (use_id,) in rows)
        return self._tallies[skill, digest]

    def recurrence(self, use: Use) -> tuple[int, int]:
        """How many of the skill's scored uses have this one's main cause, and how many there are."""
        query = (
            "SELECT count(*) FILTER (WHERE cause = ?), count(*) FROM uses WHERE skill = ? AND skipped IS NULL"
        )
        [(alike, scored)] = self._store.rows(query, use.cause, use.skill)
        return alike, scored

    def record(self, use: Use, lang: Lang) -> dict[str, Any]:
        if use.skill not in self._cpsr:
            health = used_skills(self._store, use.skill).get(use.skill)
            self._cpsr[use.skill] = health.cpsr if health else None
        return record(use, evidence_of(self._store, use.id), self._cpsr[use.skill], lang)


class Entry(Struct):
    """`improvement` is the change in score from the version before."""

    version: Version
    figures: Figures
    diff: str | None
    changed_by: Note | None
    improvement: float | None


def version_history(store: Store, skill: str) -> list[Entry]:
    """Oldest first. Each version is compared with the last that the same agent ran before it."""
    texts = texts_of(store, skill)
    edits = store.rows(
        "SELECT at, session_id, asked FROM edits WHERE skill_name = (SELECT name FROM skills WHERE key = ?) "
        "ORDER BY at",
        skill,
    )
    homes = store.rows(
        "SELECT DISTINCT home, skill_name FROM uses WHERE skill = ? AND agent = 'hermes'", skill
    )
    ledger = sorted(
        (
            change
            for home, name in homes
            if home
            for change in read_ledger(Path(home))
            if change.skill == name
        ),
        key=lambda change: change.at,
    )
    entries: list[Entry] = []
    for version in versions([point for point in points_of(store, skill) if point.skill_digest]):
        entry, first = Entry(version, figures(version.points), None, None, None), version.points[0]
        if previous := next((e for e in reversed(entries) if e.version.points[0].agent == first.agent), None):
            entry.diff = diff(texts.get(previous.version.digest, ""), texts.get(version.digest, "")) or None
            since = max(
                (p.started_at for p in previous.version.points if p.started_at < first.started_at), default=0
            )
            entry.changed_by = _editor(
                [edit for edit in edits if since <= edit[0] <= first.started_at],
                [change for change in ledger if since <= change.at <= first.started_at],
            )
            if entry.figures.overall_score is not None and previous.figures.overall_score is not None:
                entry.improvement = round(entry.figures.overall_score - previous.figures.overall_score, 2)
        entries.append(entry)
    return entries


def _editor(edits: list[tuple[float, str, int]], ledger: list[Change]) -> Note:
    for change in ledger[-1:]:
        if change.actor == "curator":
            return note("Hermes's curator or background review")
        if change.actor == "user":
            return note("a person, through Hermes")
    for _, session, asked in edits[-1:]:
        if asked:
            return note("the agent, as the user asked, in session {session}", session=session)
        return note("the agent, on its own, in session {session}", session=session)
    return note("not in the transcripts: a person, or a background review")
