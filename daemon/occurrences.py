"""When a finding showed, and whether it belongs to a period or an agent. Its figures stay as they are."""

from math import inf
from pathlib import PurePath

from skillgauge.results import Finding
from skillgauge.selection import EVERYTHING, Selection
from store import occurrences
from store.database import Store

_OF_RUNS = {"idle_job": "idle", "outage": "died"}  # With the outcome of the runs that show it.
_OF_WHAT_IS_INSTALLED = ("secret", "dead_weight")


def times_shown(store: Store, finding: Finding) -> list[float]:
    """In order. Empty where the stored rows are not exactly those that it counts."""
    if outcome := _OF_RUNS.get(finding.kind):
        times = occurrences.run_starts(store, finding, outcome)
    else:
        times = occurrences.use_starts(store, finding.seen_in)
    return times if len(times) == finding.uses else []


def shows_within(store: Store, finding: Finding, within: Selection) -> bool:
    """Whether one of its uses or runs is selected. One about what is installed lasts while it is open."""
    if within == EVERYTHING:
        return True
    if outcome := _OF_RUNS.get(finding.kind):
        return occurrences.has_run_within(store, finding, outcome, within)
    if finding.seen_in and finding.kind not in _OF_WHAT_IS_INSTALLED:
        return occurrences.has_use_within(store, finding.seen_in, within)
    if not _overlaps(finding, within):
        return False
    return not within.agent or _concerns(store, finding, within.agent)


def _overlaps(finding: Finding, within: Selection) -> bool:
    """In time. An end that is unknown, or has not come yet, is no bound."""
    start, end = finding.first_at or -inf, finding.last_at or inf
    if finding.kind in _OF_WHAT_IS_INSTALLED and finding.state != "fixed":
        end = inf
    return start < within.until and end >= within.since


def _concerns(store: Store, finding: Finding, agent: str) -> bool:
    """It is about that agent's list of skills, or a skill that it has loaded or has in its home."""
    homes = occurrences.homes_of(store, agent)
    if finding.kind == "dead_weight":
        return occurrences.scope_of(store, finding).removeprefix("listing ") in homes
    if occurrences.has_loaded_any(store, agent, finding.skills):
        return True
    folders = map(PurePath, occurrences.installed_in(store, finding.skills))
    return any(folder.is_relative_to(home) for folder in folders for home in homes)
