"""A skill's uses as the points of its trends."""

from skillgauge.tallies import Point
from skillgauge.trends.versions import as_written
from store.database import Store
from store.history import scored_points, texts_of


def points_of(store: Store, skill: str, last: int | None = None) -> list[Point]:
    """The scored uses, oldest first, with one digest for each file however it was loaded."""
    return as_written(scored_points(store, skill, last), texts_of(store, skill))
