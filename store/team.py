"""Our side of team mode: what is yet to be pushed, and merging what was pulled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from skillgauge.results import IMPORTED, Measured
from skillgauge.team.parcel import Parcel, pack
from skillgauge.team.server import Item, Outgoing
from store.alerts import examine
from store.database import Store
from store.results import Batch
from store.uses import evidence_of, select_uses

_AT_ONCE = 500


class Load(NamedTuple):
    """`upto` is what to strike off once the server has the rest."""

    upto: int
    uses: list[Outgoing]
    texts: dict[tuple[str, str], str]
    forgotten: list[str]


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


def next_load(store: Store, *, share_text: bool) -> Load | None:
    if not (rows := store.rows(f"SELECT id, kind, key FROM unpushed ORDER BY id LIMIT {_AT_ONCE}")):
        return None
    load = Load(rows[-1][0], [], {}, sorted({key for _, kind, key in rows if kind == "forgotten"}))
    for key in {key for _, kind, key in rows if kind == "use"}:
        if not (found := select_uses(store, "id = ? AND origin IS NULL", key)):
            load.uses.append(Outgoing(key))
        elif (use := found[0]).settled and use.skipped != "opt_out":
            folder = store.value(
                "SELECT folder FROM skill_folders WHERE name = ? AND skill = ? ORDER BY rowid",
                use.skill_name,
                use.skill,
            )
            body = msgspec.json.encode(
                pack(use, evidence_of(store, key), folder, share_text=share_text)
            ).decode()
            load.uses.append(Outgoing(key, use.conversation, use.skill_name, use.skill_digest, body))
            version = (use.skill_name, use.skill_digest or "")
            if version not in load.texts and (
                text := store.value(
                    "SELECT text FROM versions WHERE skill = ? AND digest = ?", use.skill, use.skill_digest
                )
            ):
                load.texts[version] = text
    return load


def strike_off(store: Store, load: Load) -> None:
    store.run("DELETE FROM unpushed WHERE id <= ?", load.upto)


def merge(
    store: Store, items: Sequence[Item], text_of: Callable[[str, str], str | None], now: float
) -> tuple[int, int]:
    """Counts the uses that changed and those that could not be read. What was measured here stays ours."""
    parcels: dict[Item, Parcel | None] = {}
    for item in items:
        try:
            parcels[item] = msgspec.json.decode(item.body, type=Parcel) if item.body else None
        except ValueError:
            continue
    versions = {(p.use.skill_name, p.use.skill_digest or "") for p in parcels.values() if p}
    texts = {version: text_of(*version) for version in versions}  # Before the lock, as it is slow.
    with store.lock("worker"), store.transaction():
        batch = Batch(store, now)
        for item, parcel in parcels.items():
            old = next(iter(select_uses(store, "id = ?", item.key)), None)
            if old and old.origin is None:
                continue
            if parcel and not store.value(
                "SELECT 1 FROM forgotten WHERE session_id IN (?, ?)", parcel.use.conversation, item.key
            ):
                use = parcel.use
                use.origin, use.skill = item.machine + "_" * (item.machine == IMPORTED), ""
                folder = f"/{item.machine}/skills/{parcel.place}" if parcel.place else None
                batch.put(
                    Measured(
                        use, parcel.evidence, texts.get((use.skill_name, use.skill_digest or "")), folder
                    ),
                    old,
                )
            elif old:
                batch.delete(old)
        batch.grade()
    return batch.counts.total(), len(items) - len(parcels)


def not_yet_forgotten(store: Store, keys: Sequence[str]) -> list[str]:
    """Of the ids that the team has forgotten, those of which we may still hold something."""
    return [key for key in keys if not store.value("SELECT 1 FROM forgotten WHERE session_id = ?", key)]


def machines(store: Store, own: str) -> list[str]:
    """Empty until something has been pulled."""
    query = f"SELECT DISTINCT origin FROM main.uses WHERE origin IS NOT NULL AND origin != '{IMPORTED}'"
    others = {origin for (origin,) in store.rows(query)}
    return sorted(others | {own}) if others else []


def only_machine(store: Store, machine: str, own: str) -> None:
    """Narrow this connection to one machine's uses, for reading.

    Temporary objects hide the tables of the same name, so every query works as it is, and alerts are found
    afresh for that machine without touching the stored ones.
    """
    store.run("CREATE TEMP TABLE chosen (machine TEXT)")
    store.run("INSERT INTO chosen VALUES (?)", machine)
    local = "OR origin IS NULL" if machine == own else ""
    store.run(
        f"CREATE TEMP VIEW uses AS SELECT * FROM main.uses WHERE origin = (SELECT machine FROM chosen) "
        f"{local}"
    )
    for table in ("alerts", "unexamined", "findings"):
        store.run(
            store.value("SELECT sql FROM main.sqlite_master WHERE name = ?", table).replace(
                "TABLE", "TEMP TABLE", 1
            )
        )
    store.run("INSERT INTO unexamined SELECT DISTINCT skill FROM uses")
    examine(store, narrowed=True)
