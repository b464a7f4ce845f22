"""Which skills an export holds, and their uses."""

from collections.abc import Iterator

from skillgauge.results import Use
from store.database import Store
from store.uses import matching, oldest_first


def exported_skills(store: Store, skill: str | None) -> list[str]:
    where, *values = matching(skill)
    query = f"SELECT skill FROM (SELECT skill FROM uses UNION SELECT skill FROM evaluations) WHERE {where}"
    return sorted(key for (key,) in store.rows(query, *values))


def all_uses(store: Store, skill: str) -> Iterator[Use]:
    return oldest_first(store, "skill = ?", skill)
