"""What was asked of a skill, for drafting cases."""

import json

from skillgauge.results import Evidence, Finding, Use
from store.database import Store
from store.uses import evidence_of, select_uses

_MOST_READ = 500


def off_limits(store: Store) -> tuple[set[str], float]:
    """The sessions that were forgotten, and the time before which evidence was pruned."""
    forgotten = {session for (session,) in store.rows("SELECT session_id FROM forgotten")}
    return forgotten, store.get("pruned_before") or 0


def own_history(store: Store, key: str, agent: str | None) -> list[tuple[Use, Evidence]]:
    """The skill's latest uses, newest first: no namesake's, and only `agent`'s where that is known."""
    where = "skill = ?1 AND coalesce(?2, agent) = agent ORDER BY started_at DESC LIMIT ?3"
    return [(use, evidence_of(store, use.id)) for use in select_uses(store, where, key, agent, _MOST_READ)]


def uses_behind(
    store: Store, origin: Use | Finding, key: str, agent: str | None
) -> list[tuple[Use, Evidence]]:
    """That use, or those that show that finding, as far as they are the skill's own. Newest first."""
    ids = [origin.id] if isinstance(origin, Use) else [*origin.seen_in, *(q.use for q in origin.evidence)]
    where = """id IN (SELECT value FROM json_each(?3)) AND skill = ?1 AND coalesce(?2, agent) = agent
        ORDER BY started_at DESC"""
    uses = select_uses(store, where, key, agent, json.dumps(ids))
    return [(use, evidence_of(store, use.id)) for use in uses]


def uses_starting_with(store: Store, prefix: str) -> list[Use]:
    """By id. Two at most, which tells one from several."""
    return select_uses(store, "id >= ?1 AND id < ?1 || '~' LIMIT 2", prefix)
