"""A use's evidence in the light of the skill's other uses."""

from typing import Any

from daemon.health import used_skills
from skillgauge.reports.record import record
from skillgauge.results import Use
from skillgauge.wording import Lang
from store.database import Store
from store.history import count_alike
from store.uses import evidence_of


class Hindsight:
    """Reads uses with what the skill's other uses add. Make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cpsr: dict[str, float | None] = {}

    def recurrence(self, use: Use) -> tuple[int, int]:
        """How many of the skill's scored uses have this one's main cause, and how many there are."""
        return count_alike(self._store, use)

    def record(self, use: Use, lang: Lang) -> dict[str, Any]:
        if use.skill not in self._cpsr:
            health = used_skills(self._store, use.skill).get(use.skill)
            self._cpsr[use.skill] = health.cpsr if health else None
        return record(use, evidence_of(self._store, use.id), self._cpsr[use.skill], lang)
