"""The counts behind a skill's verdict."""

from skillgauge.results import DECIDED
from store.database import Store
from store.findings import CHECKED

_RECENT = f"""SELECT coalesce(sum(outcome = 'failed'), 0), count(*) FROM (
    SELECT outcome FROM uses WHERE skill = ? AND {CHECKED} AND outcome IN {DECIDED}
    AND (outcome != 'failed' OR blame IS NOT 'environment') ORDER BY started_at DESC LIMIT ?)"""


def recent_failures(store: Store, key: str, limit: int) -> tuple[int, int]:
    """The failures among the latest decided uses, and those uses. The environment's are left out."""
    [(failed, uses)] = store.rows(_RECENT, key, limit)
    return failed, uses


def count_skipped(store: Store, key: str) -> int:
    return int(store.value("SELECT count(*) FROM uses WHERE skill = ? AND skipped != 'not_found'", key))
