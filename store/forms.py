"""Which form of each conversation was scored, and of which sessions it is made."""

from collections import defaultdict
from collections.abc import Iterable

from skillgauge.results import Use
from store.database import Store
from store.uses import select_uses


def scored_form(store: Store, agent: str, session_id: str) -> tuple[str, str, int] | None:
    """Its conversation, home and weight."""
    query = "SELECT conversation, home, weight FROM forms WHERE session_id = ? AND agent = ?"
    return next(iter(store.rows(query, session_id, agent)), None)


def put_form(
    store: Store, agent: str, members: Iterable[str], conversation: str, home: str, weight: int
) -> None:
    rows = [(agent, member, conversation, home, weight) for member in members]
    store.run_many("INSERT OR REPLACE INTO forms VALUES (?, ?, ?, ?, ?)", rows)


def own_uses(store: Store, agent: str, conversation: str) -> list[Use]:
    return select_uses(store, "conversation = ? AND agent = ? AND origin IS NULL", conversation, agent)


def was_ever_stored(store: Store, use_id: str) -> bool:
    query = "SELECT 1 FROM uses WHERE id = ?1 UNION SELECT 1 FROM forgotten WHERE session_id = ?1"
    return bool(store.value(query, use_id))


def members_by_conversation(store: Store) -> dict[tuple[str, str], list[str]]:
    """All at once, since no index leads from a conversation to its sessions."""
    members = defaultdict(list)
    query = "SELECT agent, conversation, session_id FROM forms WHERE session_id != conversation"
    for agent, conversation, session_id in store.rows(query):
        members[agent, conversation].append(session_id)
    return members
