"""Reads and writes rows of uses and their evidence."""

import json
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import structs

from skillgauge.errors import SkillgaugeError
from skillgauge.results import Evidence, Use
from skillgauge.selection import EVERYTHING, Selection
from store.database import Store

FIELDS = Use.__struct_fields__
COLUMNS = ", ".join(f'uses."{name}"' for name in FIELDS)
_NAMES = [f'"{name}"' for name in FIELDS]
_UPSERT = f"""INSERT INTO uses ({", ".join(_NAMES)}) VALUES ({", ".join("?" * len(FIELDS))})
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _NAMES[1:])}"""
_PAGE = 2000
ORDERS = {
    "cost": "cost_usd DESC",
    "tokens": "total_tokens DESC",
    "name": "skill COLLATE NOCASE",
    "time": "started_at DESC",
    "score": "overall_score NULLS LAST",
    "duration": "duration_ms DESC",
}


def select_uses(store: Store, where: str, *values: object) -> list[Use]:
    rows = store.rows(f"SELECT {COLUMNS} FROM uses WHERE {where}", *values)
    return [msgspec.convert(dict(zip(FIELDS, row, strict=True)), Use, strict=False) for row in rows]


def oldest_first(store: Store, where: str, *values: object, since: float = -1) -> Iterator[Use]:
    """A page at a time, so that neither memory nor the read lock grows with the history."""
    after: tuple[float, str] = (since, "")
    order = f"started_at >= ? AND (started_at, id) > (?, ?) ORDER BY started_at, id LIMIT {_PAGE}"
    while page := select_uses(store, f"({where}) AND {order}", *values, after[0], *after):
        yield from page
        if len(page) < _PAGE:
            return
        after = (page[-1].started_at, page[-1].id)


def put_use(store: Store, use: Use) -> None:
    store.run(_UPSERT, *structs.astuple(use))


def put_evidence(store: Store, use_id: str, evidence: Evidence) -> None:
    store.run(
        """INSERT INTO evidence VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json
            WHERE json != excluded.json""",
        *(use_id, msgspec.json.encode(evidence).decode()),
    )


def evidence_of(store: Store, use_id: str) -> Evidence:
    stored = store.value("SELECT json FROM evidence WHERE use_id = ?", use_id)
    return msgspec.json.decode(stored, type=Evidence) if stored else Evidence()


def matching(
    skill: str | None = None,
    session: str | None = None,
    within: Selection = EVERYTHING,
    outcomes: Sequence[str] = (),
) -> tuple[str, *tuple[object, ...]]:
    """A condition with its values. A skill's bare name stands for every skill of that name."""
    selected, *values = within.condition()
    conditions = [selected]
    if outcomes:
        conditions.append(f"skipped IS NULL AND outcome IN ({', '.join('?' * len(outcomes))})")
        values += outcomes
    if skill:
        conditions.append("skill IN (SELECT ? UNION SELECT key FROM skills WHERE name = ? COLLATE NOCASE)")
        values += [skill, skill]
    if session:
        conditions.append(
            "(session_id = ? OR conversation IN (SELECT ? UNION SELECT conversation FROM forms WHERE "
            "session_id = ?))"
        )
        values += [session] * 3
    return (" AND ".join(conditions), *values)


def first_uses(store: Store, order: str, limit: int, where: str, *values: object) -> list[Use]:
    """By one of `ORDERS`. A limit of -1 is none."""
    return select_uses(store, f"{where} ORDER BY {ORDERS[order]}, started_at DESC LIMIT ?", *values, limit)


def in_order(store: Store, order: str, where: str, *values: object) -> Iterator[Use]:
    """All, by one of `ORDERS`, a page at a time."""
    query = f"SELECT id FROM uses WHERE {where} ORDER BY {ORDERS[order]}, started_at DESC"
    ids = [use_id for (use_id,) in store.rows(query, *values)]
    for start in range(0, len(ids), _PAGE):
        page = ids[start : start + _PAGE]
        found = select_uses(store, "id IN (SELECT value FROM json_each(?))", json.dumps(page))
        by_id = {use.id: use for use in found}
        yield from (by_id[use_id] for use_id in page if use_id in by_id)


def latest_uses(
    store: Store,
    limit: int,
    *,
    skill: str | None = None,
    session: str | None = None,
    scored: bool = False,
    offset: int = 0,
) -> list[Use]:
    """Newest first."""
    where, *values = matching(skill, session)
    where += " AND skipped IS NULL" if scored else ""
    return select_uses(store, f"{where} ORDER BY started_at DESC LIMIT ? OFFSET ?", *values, limit, offset)


def get_use(store: Store, prefix: str) -> Use:
    start = prefix.strip().lower()
    found = select_uses(store, "id >= ?1 AND id < ?1 || '~' LIMIT 2", start) if start else []
    if len(found) > 1:
        raise SkillgaugeError(
            "several uses have an id that starts with {prefix!r}; give more of it", prefix=prefix
        )
    if not found:
        raise SkillgaugeError("no use has the id {prefix!r}; `skillgauge uses` lists them", prefix=prefix)
    return found[0]
