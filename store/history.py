"""One skill's past: its uses as points, its texts, its edits and its evidence."""

from collections.abc import Iterator

from skillgauge.results import Evidence, Use
from skillgauge.tallies import Point
from store.database import Store
from store.uses import evidence_of


def scored_points(store: Store, skill: str, last: int | None) -> list[Point]:
    """Oldest first."""
    query = f"""SELECT {", ".join(Point._fields)} FROM uses
        WHERE skill = ? AND skipped IS NULL ORDER BY started_at DESC, id DESC LIMIT ?"""
    return list(map(Point._make, reversed(store.rows(query, skill, last or -1))))


def texts_of(store: Store, skill: str) -> dict[str, str]:
    """By digest, in the order in which they were first seen."""
    return dict(store.rows("SELECT digest, text FROM versions WHERE skill = ? ORDER BY rowid", skill))


def latest_evidence(store: Store, skill: str, digest: str | None, limit: int) -> Iterator[Evidence]:
    """Of one version's scored uses, newest first."""
    query = """SELECT id FROM uses WHERE skill = ? AND skipped IS NULL AND skill_digest = ?
        ORDER BY started_at DESC LIMIT ?"""
    return (evidence_of(store, use_id) for (use_id,) in store.rows(query, skill, digest, limit))


def count_alike(store: Store, use: Use) -> tuple[int, int]:
    """The skill's scored uses that have this one's main cause, and all of them."""
    query = "SELECT count(*) FILTER (WHERE cause = ?), count(*) FROM uses WHERE skill = ? AND skipped IS NULL"
    [(alike, scored)] = store.rows(query, use.cause, use.skill)
    return alike, scored


def edits_of(store: Store, skill: str) -> list[tuple[float, str, int]]:
    """The time of each, its session, and whether the user asked for it. Oldest first."""
    query = """SELECT at, session_id, asked FROM edits
        WHERE skill_name = (SELECT name FROM skills WHERE key = ?) ORDER BY at"""
    return store.rows(query, skill)


def hermes_homes_of(store: Store, skill: str) -> list[tuple[str | None, str]]:
    """Each with the skill's name there."""
    return store.rows(
        "SELECT DISTINCT home, skill_name FROM uses WHERE skill = ? AND agent = 'hermes'", skill
    )
