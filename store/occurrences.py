"""The runs and uses that show a finding, and the homes that it may be about."""

import json
from collections.abc import Sequence

from skillgauge.results import Finding
from skillgauge.selection import Selection
from store.database import Store

_LISTED = "(SELECT value FROM json_each(?))"
_SPANNED = "started_at BETWEEN ? AND ? AND outcome = ? AND coalesce(?, job) IS job"


def run_starts(store: Store, finding: Finding, outcome: str) -> list[float]:
    """In order, of the runs with this outcome in its time, and of its job where it has one."""
    query = f"SELECT started_at FROM runs WHERE {_SPANNED} ORDER BY 1"
    return [at for (at,) in store.rows(query, finding.first_at, finding.last_at, outcome, finding.job)]


def has_run_within(store: Store, finding: Finding, outcome: str, within: Selection) -> bool:
    """Among those same runs, in the home of its last."""
    where, *values = within.condition()
    query = f"""SELECT 1 FROM runs WHERE home IN (SELECT home FROM runs WHERE started_at = ?)
        AND {_SPANNED} AND {where} LIMIT 1"""
    own = (finding.last_at, finding.first_at, finding.last_at, outcome, finding.job)
    return bool(store.value(query, *own, *values))


def use_starts(store: Store, ids: Sequence[str]) -> list[float]:
    """In order."""
    query = f"SELECT started_at FROM uses WHERE id IN {_LISTED} ORDER BY 1"
    return [at for (at,) in store.rows(query, json.dumps(ids))]


def has_use_within(store: Store, ids: Sequence[str], within: Selection) -> bool:
    where, *values = within.condition()
    query = f"SELECT 1 FROM uses WHERE id IN {_LISTED} AND {where} LIMIT 1"
    return bool(store.value(query, json.dumps(ids), *values))


def has_loaded_any(store: Store, agent: str, skills: Sequence[str]) -> bool:
    query = f"SELECT 1 FROM uses WHERE skill IN {_LISTED} AND agent = ? LIMIT 1"
    return bool(store.value(query, json.dumps(skills), agent))


def homes_of(store: Store, agent: str) -> list[str]:
    return [home for (home,) in store.rows("SELECT DISTINCT home FROM runs WHERE agent = ?", agent)]


def installed_in(store: Store, names: Sequence[str]) -> list[str]:
    """The folders of the skills with these names."""
    query = f"SELECT folder FROM installed WHERE name IN {_LISTED}"
    return [folder for (folder,) in store.rows(query, json.dumps(names))]


def scope_of(store: Store, finding: Finding) -> str:
    return str(store.value("SELECT scope FROM findings WHERE id = ?", finding.id))
