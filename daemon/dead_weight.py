"""Keeps each home's findings about its list of skills, and reads that list only where it may matter."""

import msgspec
from msgspec import structs

from skillgauge.results import Finding
from skillgauge.skills.document import digest
from skillgauge.sources import Source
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


def refresh_dead_weight(store: Store, source: Source, stamp: str, now: float, *, thorough: bool) -> None:
    """`stamp` changes with the installed skills. What else may spare a skill is looked at daily."""
    home = str(source.path)
    scope = f"listing {home}"
    is_whole = is_wholly_readable(store, home)
    stamp = digest(stamp, is_whole, now // _DAY)
    if not thorough and store.get(f"stamp of {scope}") == _state(store, scope, stamp):
        return
    if is_whole and has_unread(store, home):
        return
    from skillgauge.findings.dead_weight import JUMP_LASTS, Growth, follow_growth, jump, unused
    from skillgauge.sources.listing import read_listing

    listing, stored = read_listing(source), store.get(scope)
    before = msgspec.json.decode(stored, type=Growth) if stored else None
    growth = follow_growth(before, listing, now)
    dead = (
        unused(home, listing, growth, loaded_names(store), conversation_starts(store, home))
        if is_whole
        else None
    )
    found = [finding for finding in (dead, jump(home, listing, growth)) if finding]
    has_shrunk = bool(before and before.jumped_at and now - before.jumped_at < JUMP_LASTS)
    with store.transaction():
        for old in findings_in(store, scope):
            if all(old.id != new.id for new in found):
                found += _left_of(old, is_whole, has_shrunk)
        replace_findings(store, scope, found)
        store.set(scope, msgspec.json.encode(growth).decode())
        store.set(f"stamp of {scope}", _state(store, scope, stamp))


def _left_of(old: Finding, is_whole: bool, has_shrunk: bool) -> list[Finding]:
    """Of one that is not found again. One whose proof is in doubt, or a jump grown old, was not mended."""
    is_mended = old.state == "fixed" or (is_whole if old.skills else has_shrunk)
    return [structs.replace(old, state="fixed")] if is_mended else []


def _state(store: Store, scope: str, stamp: str) -> str:
    return digest(stamp, count_skills(store), count_findings(store, scope))
