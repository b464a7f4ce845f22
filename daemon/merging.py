"""Takes in what was pulled from the team's server."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from daemon.batch import Batch
from skillgauge.results import IMPORTED, Measured
from skillgauge.team.parcel import Parcel, Totals
from skillgauge.team.server import Item
from store.database import Store
from store.results import is_any_forgotten, use_by_id
from store.spend import add_lines, own_lines
from store.team import ELSEWHERE, drop_totals, own_run


def merge(
    store: Store, items: Sequence[Item], text_of: Callable[[str, str], str | None], now: float
) -> tuple[int, int]:
    """Counts the uses that changed and those that could not be read. What was measured here stays ours."""
    parcels = _decoded(items)
    versions = {_version_of(parcel) for parcel in parcels.values() if parcel}
    texts = {version: text_of(*version) for version in versions}  # Before the lock, as it is slow.
    with store.lock("worker"), store.transaction():
        batch = Batch(store, now)
        for item, parcel in parcels.items():
            old = use_by_id(store, item.key)
            if old and old.origin is None:
                continue
            if parcel and not is_any_forgotten(store, (parcel.use.conversation, item.key)):
                batch.put(_as_measured(parcel, item.machine, texts[_version_of(parcel)]), old)
            elif old:
                batch.delete(old)
        batch.grade()
    return batch.counts.total(), len(items) - len(parcels)


def _decoded(items: Sequence[Item]) -> dict[Item, Parcel | None]:
    """None for a use that is gone. What this release can't read is left out."""
    parcels: dict[Item, Parcel | None] = {}
    for item in items:
        with suppress(ValueError):
            parcels[item] = msgspec.json.decode(item.body, type=Parcel) if item.body else None
    return parcels


def _version_of(parcel: Parcel) -> tuple[str, str]:
    """The name and digest under which the server keeps its skill's text."""
    return parcel.use.skill_name, parcel.use.skill_digest or ""


def _as_measured(parcel: Parcel, machine: str, text: str | None) -> Measured:
    """Its skill gets its key here. A machine's name must not pass for the origin of imported results."""
    parcel.use.skill = ""
    parcel.use.origin = f"{machine}_" if machine == IMPORTED else machine
    folder = f"/{machine}/skills/{parcel.place}" if parcel.place else None
    return Measured(parcel.use, parcel.evidence, text, folder)


def merge_totals(store: Store, items: Sequence[Item], now: float) -> int:
    """Counts those that could not be read. A conversation that was read here stays ours."""
    unread = 0
    with store.lock("worker"), store.transaction():
        batch = Batch(store, now)
        for item in items:
            agent, _, conversation = item.key.partition(":")
            try:
                totals = msgspec.json.decode(item.body, type=Totals) if item.body else Totals([], None)
            except ValueError:
                unread += 1
                continue
            is_ours = own_lines(store, agent, conversation) or own_run(store, agent, conversation)
            if is_ours or is_any_forgotten(store, [conversation]):
                continue
            drop_totals(store, agent, conversation)
            add_lines(store, totals.lines, item.machine)
            if run := totals.run:
                batch.save_run(run, conversation, f"{ELSEWHERE}{item.machine}:{run.home}")
    return unread
