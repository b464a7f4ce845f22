"""Past checkups, for their trend. Their record is the lab's, so the caller names its type."""

from typing import Protocol, TypeVar

import msgspec

from store.database import Store


class Filed(Protocol):
    """What a checkup is filed under."""

    skill: str
    model: str
    at: float


Report = TypeVar("Report", bound=Filed)


def save_checkup(store: Store, report: Filed) -> None:
    encoded = msgspec.json.encode(report).decode()
    with store.changing("checkups") as checkups:
        checkups.insert({"skill": report.skill, "model": report.model, "at": report.at, "json": encoded})


def past_checkups(
    store: Store, shape: type[Report], skill: str | None = None, limit: int = 200
) -> list[Report]:
    """The latest, oldest first."""
    rows = store.table("checkups").rows_where("skill = coalesce(?, skill)", [skill], "at DESC", limit=limit)
    return [msgspec.json.decode(row["json"], type=shape) for row in reversed([*rows])]
