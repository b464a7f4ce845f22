"""What has been read of a home, and which skills were ever loaded."""

from store.database import Store
from store.registry import source_problems


def is_wholly_readable(store: Store, home: str) -> bool:
    """A session that could not be read may hold the use."""
    query = "SELECT 1 FROM registry WHERE attempts > 0 AND error IS NOT NULL AND +home = ? LIMIT 1"
    return not (store.value(query, home) or any(one.serious for one in source_problems(store, home)))


def has_unread(store: Store, home: str) -> bool:
    """The daemon sweeps before it reads. What was found stands until it has caught up."""
    query = "SELECT 1 FROM registry WHERE due_at IS NOT NULL AND done IS NULL AND home = ? LIMIT 1"
    return bool(store.value(query, home))


def loaded_names(store: Store) -> list[str]:
    """In any home, and for whatever reason."""
    return [
        name for (name,) in store.rows("SELECT DISTINCT skill_name FROM uses UNION SELECT name FROM skills")
    ]


def conversation_starts(store: Store, home: str) -> list[float]:
    """A scheduled run or a subagent has one task, and says nothing of what else the person needs."""
    query = """SELECT started_at FROM registry WHERE home = ? AND started_at > 0 AND done IS NOT NULL
        AND session_id NOT GLOB 'cron_*' AND session_id NOT GLOB '*/*' ORDER BY 1"""
    return [at for (at,) in store.rows(query, home)]


def count_skills(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM skills"))


def count_findings(store: Store, scope: str) -> int:
    return int(store.value("SELECT count(*) FROM findings WHERE scope = ?", scope))
