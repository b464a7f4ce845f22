"""The judge's word on uses whose outcome the facts left open."""

from typing import Literal

from msgspec import convert, structs

from skillgauge.results import DOUBTFUL, Opinion, Use
from store.database import Store
from store.results import has_use

_COLUMNS = ", ".join(Opinion.__struct_fields__)
# A use that went on after it was judged is no longer the one that the judge saw.
_IS_CURRENT = "opinions.calls IS uses.tool_calls AND opinions.lasted_ms IS uses.duration_ms"


def put_opinion(store: Store, use: Use, opinion: Opinion) -> None:
    """Nothing is kept of a use that has been deleted meanwhile."""
    row = {"use_id": use.id, "calls": use.tool_calls, "lasted_ms": use.duration_ms, **structs.asdict(opinion)}
    with store.changing("opinions") as opinions:
        if has_use(store, use.id):
            opinions.insert(row, replace=True)


def opinion_of(store: Store, use_id: str) -> Opinion | None:
    query = f"""SELECT {_COLUMNS} FROM opinions
        WHERE use_id = ? AND EXISTS (SELECT 1 FROM uses WHERE id = use_id AND {_IS_CURRENT})"""
    for row in store.rows(query, use_id):
        return convert(dict(zip(Opinion.__struct_fields__, row, strict=True)), Opinion, strict=False)
    return None


def uncounted(store: Store, *, opinions_count: bool) -> list[tuple[str, Literal["right", "wrong"] | None]]:
    """The uses whose `judged` is not what their opinion and the setting make it, with what it should be."""
    query = f"""SELECT id, due FROM (
            SELECT id, judged, (
                SELECT CASE achieved WHEN 'yes' THEN 'right' WHEN 'no' THEN 'wrong' END FROM opinions
                WHERE ? AND use_id = id AND {_IS_CURRENT} AND coalesce(skipped, origin) IS NULL
                AND coalesce(measured_outcome, outcome) IN (?, ?)
            ) AS due FROM uses WHERE id IN (
                SELECT use_id FROM opinions UNION SELECT id FROM uses WHERE judged NOT NULL AND origin IS NULL
            )
        ) WHERE judged IS NOT due"""
    return store.rows(query, opinions_count, *DOUBTFUL)


def drop_opinions(store: Store, before: float) -> None:
    """Of the uses that began before then. A deleted use takes its opinion with it."""
    store.run("DELETE FROM opinions WHERE use_id IN (SELECT id FROM uses WHERE started_at < ?)", before)
