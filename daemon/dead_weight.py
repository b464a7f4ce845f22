"""Keeps each home's findings about its list of skills, and reads that list only where it may matter."""

from pathlib import Path

import msgspec
from msgspec import structs

from skillgauge.results import Finding
from skillgauge.skills.document import digest
from skillgauge.sources import Source
from skillgauge.sources.base import file_stamp
from skillgauge.sources.listing import home_of, read_listing, surroundings_stamp
from store.database import Store
from store.dead_weight import (
    conversation_starts,
    count_findings,
    count_skills,
    has_unread,
    is_wholly_readable,
    loaded_names,
)
from store.findings import findings_in, replace_findings

_DAY = 86_400


def refresh_dead_weight(
    store: Store, source: Source, skills: dict[Path, str], now: float, *, thorough: bool
) -> None:
    """`skills` holds a stamp of each that is installed.

    What else may spare a skill is looked at daily, or where `thorough`.
    """
    home = str(source.path)
    scope, is_whole = f"listing {home}", is_wholly_readable(store, home)
    switches = file_stamp(home_of(source) / "config.yaml")  # Other agents' show in their roots.
    stamp = digest(*skills, *skills.values(), switches, is_whole, now // _DAY)
    is_same = store.get(f"stamp of {scope}") == _state(store, scope, stamp)
    if is_same and not thorough:
        return
    if is_whole and has_unread(store, home):
        return
    loaded, starts = loaded_names(store), conversation_starts(store, home)
    rest = digest(surroundings_stamp(source, skills), loaded, starts)
    if is_same and store.get(f"rest of {scope}") == rest:
        return
    growth, found = _examine(store, source, scope, (loaded, starts) if is_whole else None, now)
    with store.transaction():
        replace_findings(store, scope, found)
        store.set(scope, growth)
        store.set(f"stamp of {scope}", _state(store, scope, stamp))
        store.set(f"rest of {scope}", rest)


def _examine(
    store: Store, source: Source, scope: str, history: tuple[list[str], list[float]] | None, now: float
) -> tuple[str, list[Finding]]:
    """How the list has grown, as JSON, and the findings. `history` is None where some of it can't be read."""
    from skillgauge.findings.dead_weight import JUMP_LASTS, Growth, follow_growth, jump, unused

    home, listing, stored = str(source.path), read_listing(source), store.get(scope)
    before = msgspec.json.decode(stored, type=Growth) if stored else None
    growth = follow_growth(before, listing, now)
    dead = unused(home, listing, growth, *history) if history else None
    found = [finding for finding in (dead, jump(home, listing, growth)) if finding]
    has_shrunk = bool(before and before.jumped_at and now - before.jumped_at < JUMP_LASTS)
    found_again = {finding.id for finding in found}
    for old in findings_in(store, scope):
        if old.id not in found_again and _was_mended(old, is_whole=bool(history), has_shrunk=has_shrunk):
            found.append(structs.replace(old, state="fixed"))
    return msgspec.json.encode(growth).decode(), found


def _was_mended(old: Finding, *, is_whole: bool, has_shrunk: bool) -> bool:
    """Of one that is not found again. One whose proof is in doubt, or a jump grown old, is just dropped."""
    if old.state == "fixed":
        return True
    is_a_jump = not old.skills
    return has_shrunk if is_a_jump else is_whole


def _state(store: Store, scope: str, stamp: str) -> str:
    return digest(stamp, count_skills(store), count_findings(store, scope))
