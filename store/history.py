"""One skill's past: its uses as points, its texts, and its evidence in the light of the others."""

from typing import Any

from skillgauge.evaluation.steps import Tallies, tally_steps, with_history
from skillgauge.reports.record import record
from skillgauge.results import Evidence, Use
from skillgauge.trends.figures import Point
from skillgauge.wording import Lang
from store.database import Store
from store.health import used_skills
from store.uses import evidence_of

_TALLIED = 50


def points_of(store: Store, skill: str) -> list[Point]:
    """The scored uses, oldest first."""
    query = f"""SELECT {", ".join(Point._fields)} FROM uses
        WHERE skill = ? AND skipped IS NULL ORDER BY started_at, id"""
    return list(map(Point._make, store.rows(query, skill)))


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

    def evidence(self, use: Use) -> Evidence:
        evidence = evidence_of(self._store, use.id)
        if any(cause.target == "model" and cause.step for cause in evidence.attribution):
            return with_history(evidence, self.steps(use.skill, use.skill_digest))
        return evidence

    def record(self, use: Use, lang: Lang) -> dict[str, Any]:
        if use.skill not in self._cpsr:
            health = used_skills(self._store, use.skill).get(use.skill)
            self._cpsr[use.skill] = health.cpsr if health else None
        return record(use, self.evidence(use), self._cpsr[use.skill], lang)
