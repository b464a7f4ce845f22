"""Past checkups, for their trend."""

import msgspec

from skillgauge.lab.checkup.results import Checkup
from store.database import Store


def save_checkup(store: Store, report: Checkup) -> None:
    encoded = msgspec.json.encode(report).decode()
    row = {"skill": report.skill, "model": report.model, "at": report.at, "json": encoded}
    store.db.table("checkups").insert(row)


def past_checkups(store: Store, skill: str | None = None, limit: int = 200) -> list[Checkup]:
    """The latest, oldest first."""
    rows = store.rows(
        "SELECT json FROM checkups WHERE ?1 IS NULL OR skill = ?1 ORDER BY at DESC LIMIT ?2", skill, limit
    )
    return [msgspec.json.decode(stored, type=Checkup) for (stored,) in reversed(rows)]
