"""The last reading of each conversation."""

from collections.abc import Iterable

import msgspec

from skillgauge.readings import Reading
from store.database import Store

FIDELITY = 10**9  # A form's weight is its fidelity times this, plus the family's model calls.


def last_reading(store: Store, agent: str, session_id: str) -> Reading | None:
    stored = store.get(_key(agent, session_id))
    try:
        return msgspec.json.decode(stored, type=Reading) if stored else None
    except msgspec.DecodeError:
        return None


def note_reading(store: Store, agent: str, session_id: str, reading: Reading) -> None:
    store.set(_key(agent, session_id), msgspec.json.encode(reading).decode())


def drop_readings(store: Store, sessions: Iterable[tuple[str, str]]) -> None:
    """Each is an agent and a session's id."""
    store.run_many("DELETE FROM meta WHERE key = ?", [(_key(*session),) for session in sessions])


def _key(agent: str, session_id: str) -> str:
    return f"reading:{agent}:{session_id}"
