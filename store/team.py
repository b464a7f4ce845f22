"""Our side of team mode: what is yet to be pushed, and which machine each result is from."""

from collections.abc import Sequence

from skillgauge.results import IMPORTED, Run
from store.database import Store
from store.findings import RUNS

ELSEWHERE = "team:"  # The home of another machine's run is this, that machine's name, a colon and a label.
_RUN_IS_OURS = f"home NOT LIKE '{ELSEWHERE}%'"


def meet(store: Store, identity: str) -> None:
    """A new server, or new terms of sharing: push and pull everything. Triggers queue later changes."""
    if store.get("team") != identity:
        with store.transaction():
            store.set("team", identity)
            store.set("team_horizon", 0)
            store.run("INSERT INTO unpushed (kind, key) SELECT 'forgotten', session_id FROM forgotten")
            store.run(
                "INSERT INTO unpushed (kind, key) SELECT 'use', id FROM uses WHERE origin IS NULL ORDER BY "
                "started_at"
            )
            store.run(
                f"""INSERT INTO unpushed (kind, key)
                SELECT 'session', agent || ':' || conversation FROM spend WHERE origin = ''
                UNION SELECT 'session', agent || ':' || conversation FROM runs WHERE {_RUN_IS_OURS}"""
            )


def own_run(store: Store, agent: str, conversation: str) -> Run | None:
    query = f"""SELECT conversation, agent, started_at, job, outcome, calls, tokens, usd, said, home
        FROM runs WHERE conversation = ? AND agent = ? AND {_RUN_IS_OURS}"""
    return next((Run(*row) for row in store.rows(query, conversation, agent)), None)


def unpushed(store: Store, limit: int) -> list[tuple[int, str, str]]:
    """The oldest changes, each as its row, its kind and its key."""
    return store.rows("SELECT id, kind, key FROM unpushed ORDER BY id LIMIT ?", limit)


def strike_off(store: Store, upto: int) -> None:
    store.run("DELETE FROM unpushed WHERE id <= ?", upto)


def drop_totals(store: Store, agent: str, conversation: str) -> None:
    for table in ("spend", "runs"):
        store.run(f"DELETE FROM {table} WHERE conversation = ? AND agent = ?", conversation, agent)


def not_yet_forgotten(store: Store, keys: Sequence[str]) -> list[str]:
    """Of the ids that the team has forgotten, those of which we may still hold something."""
    return [key for key in keys if not store.value("SELECT 1 FROM forgotten WHERE session_id = ?", key)]


def machines(store: Store, own: str) -> list[str]:
    """Empty until something has been pulled."""
    query = f"""SELECT origin FROM main.uses WHERE origin IS NOT NULL AND origin != '{IMPORTED}'
        UNION SELECT origin FROM main.spend_days WHERE origin != ''"""
    others = {origin for (origin,) in store.rows(query)}
    return sorted(others | {own}) if others else []


def only_machine(store: Store, machine: str, own: str) -> None:
    """Narrow this connection to one machine's results, for reading.

    Temporary objects hide the tables of the same name, so every query works as it is, and `examine` finds
    that machine's alerts afresh without touching the stored ones.
    """
    store.run("CREATE TEMP TABLE chosen (machine TEXT)")
    store.run("INSERT INTO chosen VALUES (?)", machine)
    local = "OR origin IS NULL" if machine == own else ""
    store.run(
        f"CREATE TEMP VIEW uses AS SELECT * FROM main.uses WHERE origin = (SELECT machine FROM chosen) "
        f"{local}"
    )
    origin = "''" if machine == own else "(SELECT machine FROM chosen)"
    for table in ("spend", "spend_days"):
        store.run(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE origin = {origin}")
    theirs = f"instr(home, '{ELSEWHERE}' || (SELECT machine FROM chosen) || ':') = 1"
    store.run(
        f"CREATE TEMP VIEW runs AS SELECT * FROM main.runs WHERE {_RUN_IS_OURS if machine == own else theirs}"
    )
    for table in ("alerts", "unexamined", "findings"):
        store.run(
            store.value("SELECT sql FROM main.sqlite_master WHERE name = ?", table).replace(
                "TABLE", "TEMP TABLE", 1
            )
        )
    store.run("INSERT INTO unexamined SELECT skill FROM uses UNION SELECT ?", RUNS)
