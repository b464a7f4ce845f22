"""What was asked of a skill, for harvesting trigger cases."""

from skillgauge.results import Use
from store.database import Store
from store.uses import evidence_of, select_uses

_MOST_READ = 500


def requests_of(store: Store, skill: str) -> list[tuple[Use, str]]:
    """Newest first, with the uses that were not scored."""
    uses = select_uses(store, "skill = ? ORDER BY started_at DESC LIMIT ?", skill, _MOST_READ)
    return [(use, request) for use in uses if (request := evidence_of(store, use.id).request)]


def off_limits(store: Store) -> tuple[set[str], float]:
    """The sessions that were forgotten, and the time before which evidence was pruned."""
    forgotten = {session for (session,) in store.rows("SELECT session_id FROM forgotten")}
    return forgotten, store.get("pruned_before") or 0
