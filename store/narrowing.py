"""Which findings belong to a period or an agent. Their figures stay those of the whole history."""

import json
from math import inf
from pathlib import PurePath

from skillgauge.results import Finding
from skillgauge.selection import EVERYTHING, Selection
from store.database import Store

_LISTED = "(SELECT value FROM json_each(?))"
_OUTCOMES = {"idle_job": "idle", "outage": "died"}
_OF_WHAT_IS_INSTALLED = ("secret", "dead_weight")


def shows_within(store: Store, finding: Finding, within: Selection) -> bool:
    """Whether one of its uses or runs is selected. One about what is installed lasts while it is open."""
    if within == EVERYTHING:
        return True
    where, *values = within.condition()
    if outcome := _OUTCOMES.get(finding.kind):
        query = f"""SELECT 1 FROM runs WHERE home IN (SELECT home FROM runs WHERE started_at = ?)
            AND started_at BETWEEN ? AND ? AND outcome = ? AND coalesce(?, job) IS job AND {where} LIMIT 1"""
        own = (finding.last_at, finding.first_at, finding.last_at, outcome, finding.job)
        return bool(store.value(query, *own, *values))
    if finding.seen_in and finding.kind not in _OF_WHAT_IS_INSTALLED:
        query = f"SELECT 1 FROM uses WHERE id IN {_LISTED} AND {where} LIMIT 1"
        return bool(store.value(query, json.dumps(finding.seen_in), *values))
    lasts = finding.state != "fixed" and finding.kind in _OF_WHAT_IS_INSTALLED
    start, end = finding.first_at or -inf, inf if lasts else finding.last_at or inf
    is_in_time = start < within.until and end >= within.since
    return is_in_time and (not within.agent or _concerns(store, finding, within.agent))


def _concerns(store: Store, finding: Finding, agent: str) -> bool:
    """It is about that agent's list of skills, or a skill that it has loaded or has in its home."""
    homes = [home for (home,) in store.rows("SELECT DISTINCT home FROM runs WHERE agent = ?", agent)]
    if finding.kind == "dead_weight":
        scope = store.value("SELECT scope FROM findings WHERE id = ?", finding.id)
        return scope.removeprefix("listing ") in homes
    skills = json.dumps(finding.skills)
    if store.value(f"SELECT 1 FROM uses WHERE skill IN {_LISTED} AND agent = ? LIMIT 1", skills, agent):
        return True
    folders = store.rows(f"SELECT folder FROM installed WHERE name IN {_LISTED}", skills)
    return any(PurePath(folder).is_relative_to(home) for (folder,) in folders for home in homes)
