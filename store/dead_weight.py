"""Keeps each home's findings about its list of skills, and reads that list only where it may matter."""

import msgspec
from msgspec import structs

from skillgauge.results import Finding
from skillgauge.skills.document import digest
from skillgauge.sources import Source
from store.database import Store
from store.findings import findings_in, replace_findings
from store.registry import source_problems

_DAY = 86_400


def refresh_dead_weight(store: Store, source: Source, stamp: str, now: float, *, thorough: bool) -> None:
    """`stamp` changes with the installed skills. What else may spare a skill is looked at daily."""
    home = str(source.path)
    scope = f"listing {home}"
    is_whole = _is_wholly_readable(store, home)
    stamp = digest(stamp, is_whole, now // _DAY)
    if not thorough and store.get(f"stamp of {scope}") == _state(store, scope, stamp):
        return
    if is_whole and _has_unread(store, home):
        return
    from skillgauge.findings.dead_weight import JUMP_LASTS, Growth, follow_growth, jump, unused
    from skillgauge.sources.listing import read_listing

    listing, stored = read_listing(source), store.get(scope)
    before = msgspec.json.decode(stored, type=Growth) if stored else None
    growth = follow_growth(before, listing, now)
    dead = unused(home, listing, growth, _loaded(store), _conversations(store, home)) if is_whole else None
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
    loaded = store.value("SELECT count(*) FROM skills")
    return digest(stamp, loaded, store.value("SELECT count(*) FROM findings WHERE scope = ?", scope))


def _is_wholly_readable(store: Store, home: str) -> bool:
    """A session that could not be read may hold the use."""
    query = "SELECT 1 FROM registry WHERE attempts > 0 AND error IS NOT NULL AND +home = ? LIMIT 1"
    return not (store.value(query, home) or any(one.serious for one in source_problems(store, home)))


def _has_unread(store: Store, home: str) -> bool:
    """The daemon sweeps before it reads. What was found stands until it has caught up."""
    query = "SELECT 1 FROM registry WHERE due_at IS NOT NULL AND done IS NULL AND home = ? LIMIT 1"
    return bool(store.value(query, home))


def _loaded(store: Store) -> list[str]:
    """In any home, and for whatever reason."""
    return [
        name for (name,) in store.rows("SELECT DISTINCT skill_name FROM uses UNION SELECT name FROM skills")
    ]


def _conversations(store: Store, home: str) -> list[float]:
    """A scheduled run or a subagent has one task, and says nothing of what else the person needs."""
    query = """SELECT started_at FROM registry WHERE home = ? AND started_at > 0 AND done IS NOT NULL
        AND session_id NOT GLOB 'cron_*' AND session_id NOT GLOB '*/*' ORDER BY 1"""
    return [at for (at,) in store.rows(query, home)]
