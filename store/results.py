"""What storing and grading a batch reads and writes. A series is one skill's uses under one model."""

import json
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from msgspec import structs

from skillgauge.results import Edit, Use
from store.database import Store
from store.uses import oldest_first, select_uses

GRADES = (
    *("effectiveness", "efficiency", "cost", "overall_score", "provisional", "rubric"),
    *("usual_ms", "usual_calls", "usual_tokens", "usual_usd"),
)
_PUT_GRADES = f"UPDATE uses SET {', '.join(f'{name} = ?' for name in GRADES)} WHERE id = ?"
_SERIES = "skill = ? AND model IS ? AND skipped IS NULL AND origin IS NOT 'import'"

grades_of = attrgetter(*GRADES)


def forgotten_among(store: Store, ids: Sequence[str]) -> set[str]:
    query = "SELECT session_id FROM forgotten WHERE session_id IN (SELECT value FROM json_each(?))"
    return {key for (key,) in store.rows(query, json.dumps(ids))}


def is_any_forgotten(store: Store, ids: Iterable[str]) -> bool:
    return any(store.value("SELECT 1 FROM forgotten WHERE session_id = ?", one) for one in ids)


def uses_of_family(store: Store, agent: str, conversations: Sequence[str]) -> list[Use]:
    """Those that were scored here."""
    own = "conversation IN (SELECT value FROM json_each(?)) AND agent = ? AND origin IS NULL"
    return _seldom_any(store, own, json.dumps(conversations), agent)


def has_use(store: Store, use_id: str) -> bool:
    return bool(store.value("SELECT 1 FROM uses WHERE id = ?", use_id))


def use_by_id(store: Store, use_id: str) -> Use | None:
    return next(iter(_seldom_any(store, "id = ?", use_id)), None)


def unsettled_uses(store: Store, home: str, conversation: str) -> list[Use]:
    return _seldom_any(store, "conversation = ? AND home = ? AND NOT settled", conversation, home)


def _seldom_any(store: Store, where: str, *values: object) -> list[Use]:
    """Nearly always none, which a narrow query tells several times sooner."""
    found = store.rows(f"SELECT 1 FROM uses WHERE {where} LIMIT 1", *values)
    return select_uses(store, where, *values) if found else []


def skill_of(store: Store, use_id: str) -> str | None:
    key: str | None = store.value("SELECT skill FROM uses WHERE id = ?", use_id)
    return key


def delete_use(store: Store, use_id: str) -> None:
    store.run("DELETE FROM uses WHERE id = ?", use_id)


def put_edits(store: Store, edits: Iterable[Edit]) -> None:
    store.run_many("INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?)", map(structs.astuple, edits))


def note_version_used(store: Store, use: Use) -> None:
    query = "UPDATE versions SET first_at = ?1 WHERE skill = ? AND digest = ? AND coalesce(first_at > ?1, 1)"
    store.run(query, use.started_at, use.skill, use.skill_digest)


def is_text_of(store: Store, use: Use, text: str | None) -> bool:
    query = "SELECT 1 FROM versions WHERE skill = ? AND digest = ? AND text = ?"
    return bool(store.value(query, use.skill, use.skill_digest, text))


def all_series(store: Store) -> list[tuple[str, str | None]]:
    return store.rows("SELECT DISTINCT skill, model FROM uses")


def successes_before(
    store: Store, skill: str, model: str | None, before: float, columns: Sequence[str], limit: int
) -> list[Any]:
    """Newest first."""
    query = f"""SELECT {", ".join(columns)} FROM uses
        WHERE {_SERIES} AND outcome IN ('verified', 'unverified') AND started_at < ?
        ORDER BY started_at DESC, id DESC LIMIT ?"""
    return store.rows(query, skill, model, before, limit)


def series_from(store: Store, skill: str, model: str | None, since: float) -> Iterator[Use]:
    return oldest_first(store, _SERIES, skill, model, since=since)


def put_grades(store: Store, use: Use) -> None:
    store.run(_PUT_GRADES, *grades_of(use), use.id)


def examine_later(store: Store, skills: Iterable[str]) -> None:
    store.run_many("INSERT OR IGNORE INTO unexamined VALUES (?)", [(skill,) for skill in skills])
