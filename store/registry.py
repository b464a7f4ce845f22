"""Which sessions need a look. Every inlet ends here, and the primary key makes their requests one job."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from skillgauge.errors import Problem
from skillgauge.wording import Note
from store.database import Store

MOST_PROBLEMS = 100  # That are kept of one home.
PARKED_AFTER = 3  # Errors in a row.
_FATAL_AFTER = 8  # Claims in a row that ended with the worker's death.
_DAY = 86_400
# No wait that we set is longer than a day, so a later time means that the clock was set back.
_DUE = f"""due_at IS NOT NULL AND (due_at <= ?1 OR due_at > ?1 +
    CASE WHEN attempts THEN {_DAY} ELSE 1800 END + 60)"""
_ASK = """INSERT INTO registry (home, session_id, started_at, seen, asked_at, inlet, due_at)
    VALUES (?, ?, ?, ?, ?, ?, 0)
    ON CONFLICT DO UPDATE SET seen = coalesce(excluded.seen, seen), asked = asked + 1, due_at = 0,
    asked_at = CASE due_at WHEN 0 THEN asked_at ELSE excluded.asked_at END,
    inlet = CASE due_at WHEN 0 THEN inlet ELSE excluded.inlet END,
    attempts = CASE WHEN error IS NULL THEN attempts ELSE 0 END, error = NULL"""


class Claim(NamedTuple):
    home: str
    session_id: str
    started_at: float
    seen: str | None
    asked: int
    asked_at: float
    inlet: str | None


class Parked(Struct):
    home: str
    session_id: str
    error: str


class QueueHealth(Struct):
    waiting: int
    lag_seconds: float | None  # None where nothing waits.
    watching: int  # Sessions with a use that is running or has yet to settle.
    sessions: int
    parked: list[Parked]
    last_sweep: float | None
    last_tick: float | None
    last_heard: dict[str, float]


def note_revisions(
    store: Store, home: str, revisions: Sequence[tuple[str, str, float]], inlet: str, now: float
) -> int:
    """Queue the sessions whose revision is new, and count them. Each is its id, revision and start."""
    query = """SELECT session_id, seen FROM registry WHERE home = ? AND session_id IN (SELECT value
        FROM json_each(?))"""
    seen = dict(store.rows(query, home, json.dumps([key for key, _, _ in revisions])))
    changed = [
        (home, key, started, value, now, inlet) for key, value, started in revisions if seen.get(key) != value
    ]
    if changed:
        with store.transaction():
            store.run_many(_ASK, changed)
            if inlet != "sweep":
                store.set(f"heard:{inlet}", now)
    return len(changed)


def absorb_inbox(store: Store) -> None:
    """Move what hooks and plugins wrote into the registry."""
    if not store.value("SELECT 1 FROM inbox LIMIT 1"):
        return
    with store.transaction():
        for home, session_id, inlet, at in store.rows(
            "SELECT home, session_id, inlet, at FROM inbox ORDER BY id"
        ):
            store.run(_ASK, home, session_id, at, None, at, inlet)
            store.set(f"heard:{inlet}", at)
        store.run(
            """INSERT INTO reported_turns SELECT home, session_id, at, turn FROM inbox
                WHERE turn IS NOT NULL ORDER BY id"""
        )
        store.run("DELETE FROM inbox")


def reported_turns(store: Store, home: str) -> Mapping[str, Sequence[str]]:
    has_any = store.value("SELECT 1 FROM reported_turns WHERE home = ? LIMIT 1", home)
    return ReportedTurns(store, home) if has_any else {}


class ReportedTurns(Mapping[str, Sequence[str]]):
    """What the plugin said about the sessions of one home, fetched as it is asked for."""

    def __init__(self, store: Store, home: str) -> None:
        self._store, self._home = store, home

    def __getitem__(self, session_id: str) -> list[str]:
        query = "SELECT turn FROM reported_turns WHERE home = ? AND session_id = ? ORDER BY rowid"
        return [turn for (turn,) in self._store.rows(query, self._home, session_id)]

    def __iter__(self) -> Iterator[str]:
        rows = self._store.rows("SELECT DISTINCT session_id FROM reported_turns WHERE home = ?", self._home)
        return (session_id for (session_id,) in rows)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def count_due(store: Store, now: float) -> int:
    return int(store.value(f"SELECT count(*) FROM registry WHERE {_DUE}", now))


def next_due(store: Store) -> float | None:
    due: float | None = store.value("SELECT min(due_at) FROM registry WHERE due_at IS NOT NULL")
    return due


def claim(store: Store, now: float, limit: int) -> list[Claim]:
    """The oldest sessions that are due. Call it holding the worker's lock, which is the lease.

    A claim is only a counted attempt: the row stays due, so a dead worker's claims are taken over at once.
    One that has been tried before is taken alone, lest a session that kills the worker bring down others.
    A request dated after `now` is dated anew, since the clock was set back.
    """
    oldest = f"SELECT home, session_id, attempts FROM registry WHERE {_DUE} ORDER BY started_at LIMIT ?2"
    if not store.rows(oldest, now, 1):
        return []
    with store.transaction():
        store.run(
            f"UPDATE registry SET error = 'the worker died on it again and again', due_at = ? + {_DAY}"
            f" WHERE attempts > 0 AND attempts >= {_FATAL_AFTER} AND error IS NULL",
            now,
        )
        tried = store.value(f"SELECT max(attempts) FROM ({oldest})", now, limit)
        rows = store.rows(
            f"""UPDATE registry SET attempts = attempts + 1, asked_at = min(asked_at, ?1)
            WHERE (home, session_id) IN (SELECT home, session_id FROM ({oldest}))
            RETURNING {", ".join(Claim._fields)}""",
            now,
            1 if tried else limit,
        )
    return sorted(map(Claim._make, rows), key=lambda claim: claim.started_at)


def finish(store: Store, claim: Claim, look_again: float | None) -> None:
    """A request that came in during the look keeps the row due."""
    store.run(
        """UPDATE registry SET done = ?, attempts = 0, error = NULL,
            due_at = CASE asked WHEN ? THEN ? ELSE 0 END
        WHERE home = ? AND session_id = ?""",
        *(claim.seen, claim.asked, look_again, claim.home, claim.session_id),
    )


def release(store: Store, claim: Claim, due_at: float) -> None:
    """Give a claim back untried."""
    query = (
        "UPDATE registry SET attempts = max(attempts - 1, 0), due_at = ? WHERE home = ? AND session_id = ?"
    )
    store.run(query, due_at, claim.home, claim.session_id)


def uncount(store: Store, claims: Sequence[Claim]) -> None:
    """Take the attempts back. It writes no more pages than claiming did, so it fits on a nearly full disk."""
    query = "UPDATE registry SET attempts = max(attempts - 1, 0) WHERE home = ? AND session_id = ?"
    with store.transaction():
        store.run_many(query, [(claim.home, claim.session_id) for claim in claims])


def fail(store: Store, claim: Claim, error: str, now: float) -> None:
    """A parked session is tried again when it changes, daily, and by `scan`."""
    store.run(
        f"""UPDATE registry SET error = ?,
            due_at = CASE WHEN attempts >= {PARKED_AFTER} THEN ? + {_DAY} ELSE 0 END
        WHERE home = ? AND session_id = ?""",
        *(error, now, claim.home, claim.session_id),
    )


def leave_to_sweep(store: Store, claims: Sequence[Claim]) -> None:
    """The next sweep that finds these sessions takes them for new."""
    query = "UPDATE registry SET seen = NULL WHERE home = ? AND session_id = ?"
    store.run_many(query, [(claim.home, claim.session_id) for claim in claims])
    store.run_many("UPDATE sources SET stamp = '' WHERE home = ?", {(claim.home,) for claim in claims})


def retry_now(store: Store, home: str) -> None:
    """Stop waiting for a home's parked, locked-out and unsettled sessions."""
    store.run("UPDATE registry SET due_at = 0 WHERE due_at IS NOT NULL AND due_at > 0 AND home = ?", home)


def reopen_scored(store: Store) -> None:
    store.run(
        """UPDATE registry SET due_at = 0, asked = asked + 1
            WHERE (home, session_id) IN (SELECT home, session_id FROM forms
                UNION ALL SELECT home, conversation FROM runs WHERE outcome != 'worked')"""
    )


def reopen_all(store: Store) -> None:
    store.run("UPDATE registry SET due_at = 0, asked = asked + 1")


def scored_before(store: Store, ids: Sequence[str]) -> set[str]:
    query = "SELECT session_id FROM forms WHERE session_id IN (SELECT value FROM json_each(?))"
    return {session_id for (session_id,) in store.rows(query, json.dumps(ids))}


def parked(store: Store) -> list[Parked]:
    query = f"""SELECT home, session_id, error FROM registry WHERE attempts > 0
        AND attempts >= {PARKED_AFTER} AND error IS NOT NULL"""
    return [Parked(*row) for row in store.rows(query)]


def source_stamp(store: Store, home: str) -> str | None:
    stamp: str | None = store.value("SELECT stamp FROM sources WHERE home = ?", home)
    return stamp


def note_source(store: Store, home: str, stamp: str, problems: Sequence[Problem]) -> None:
    said = json.dumps(msgspec.to_builtins(problems[:MOST_PROBLEMS], enc_hook=str))
    store.run("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", home, stamp, said)


def source_problems(store: Store, home: str) -> list[Problem]:
    said = store.value("SELECT problems FROM sources WHERE home = ?", home) or "[]"
    rows = json.loads(said)
    return [Problem(Path(path), cause, serious, *map(_as_note, why)) for path, cause, serious, *why in rows]


def _as_note(stored: Any) -> Any:
    """A note is stored as a list, and so is one among its values."""
    if not isinstance(stored, list):
        return stored
    template, values = stored
    return Note(template, {name: _as_note(value) for name, value in values.items()})


def note_oddities(store: Store, home: str, session_id: str, counts: dict[str, int]) -> None:
    store.run_many(
        "INSERT OR REPLACE INTO oddities VALUES (?, ?, ?, ?)",
        [(home, session_id, *count) for count in counts.items()],
    )


def oddities(store: Store, home: str) -> dict[str, int]:
    """How many records were passed over in the sessions that were decoded, by kind."""
    return dict(
        store.rows("SELECT kind, sum(count) FROM oddities WHERE home = ? GROUP BY kind ORDER BY 2 DESC", home)
    )


def known_sources(store: Store) -> list[str]:
    return [home for (home,) in store.rows("SELECT home FROM sources")]


def queue_health(store: Store, now: float) -> QueueHealth:
    query = "SELECT count(*), min(asked_at) FROM registry WHERE due_at IS NOT NULL AND due_at = 0"
    [(waiting, oldest)] = store.rows(query)
    [(unread, oldest_unread)] = store.rows("SELECT count(*), min(at) FROM inbox")
    since = min((at for at in (oldest, oldest_unread) if at is not None), default=None)
    heard = store.rows("SELECT substr(key, 7), value FROM meta WHERE key LIKE 'heard:%'")
    return QueueHealth(
        waiting=waiting + unread,
        lag_seconds=None if since is None else round(max(now - since, 0), 1),
        watching=store.value(
            "SELECT count(*) FROM registry WHERE due_at IS NOT NULL AND due_at > 0 AND attempts = 0"
        ),
        sessions=store.value("SELECT count(*) FROM registry"),
        parked=parked(store),
        last_sweep=store.get("last_sweep"),
        last_tick=store.get("last_tick"),
        last_heard=dict(heard + store.rows("SELECT inlet, max(at) FROM inbox GROUP BY inlet")),
    )
