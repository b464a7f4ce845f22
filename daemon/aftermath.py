"""What the stored uses and runs say of the changes in the journal."""

from skillgauge.fixes.journal import Journal, Record
from skillgauge.fixes.watching import CLEAN_USES, Aftermath, judge_runs, judge_uses
from skillgauge.results import Finding
from store.database import Store
from store.fixes import count_uses_after, runs_with_loads, settled_uses
from store.uses import evidence_of

_MOST_WATCHED = 200


def last_changes(store: Store) -> dict[str, Record]:
    """The latest change that answered each finding, by the finding's id."""
    return {key: record for record in Journal(store.folder).records() for key in record.findings}


def is_back(store: Store, finding: Finding, change: Record) -> bool:
    """The broken command is in the text again, and the clean uses were those of the patched text."""
    if not (finding.change and change.undone_at):
        return False
    return count_uses_after(store, finding.skills[0], change.undone_at) < CLEAN_USES


def verdict_on(store: Store, record: Record) -> Aftermath | None:
    """None until there are enough uses. Only this machine's count, since only it has the change."""
    if record.state != "applied" or not (watch := record.watch):
        return None
    if watch.job:
        runs = runs_with_loads(store, watch.job, watch.skill, record.at, _MOST_WATCHED)
        return judge_runs(record.id, record.title, watch, runs)
    uses = settled_uses(store, watch.skill, record.at, _MOST_WATCHED)
    return judge_uses(record.id, record.title, watch, ((use, evidence_of(store, use.id)) for use in uses))
