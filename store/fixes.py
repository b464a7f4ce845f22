"""What the stored uses and runs say of the changes in the journal."""

from collections.abc import Iterator

from skillgauge.fixes.journal import Journal, Record
from skillgauge.fixes.watching import CLEAN_USES, Aftermath, judge_runs, judge_uses
from skillgauge.results import Finding, Run
from store.database import Store
from store.uses import evidence_of, select_uses

_MOST_WATCHED = 200


def last_changes(store: Store) -> dict[str, Record]:
    """The latest change that answered each finding, by the finding's id."""
    return {key: record for record in Journal(store.folder).records() for key in record.findings}


def is_answered(finding: Finding, change: Record) -> bool:
    """It took the cause away where the skill's text can't show that, and that has not come back."""
    is_unseen = finding.job or (finding.change and finding.change.old in finding.change.new)
    return bool(is_unseen) and change.state == "applied" and change.at > (finding.last_at or 0)


def is_back(store: Store, finding: Finding, change: Record) -> bool:
    """The broken command is in the text again, and the clean uses were those of the patched text."""
    if not (finding.change and change.undone_at):
        return False
    since = "SELECT count(*) FROM uses WHERE skill = ? AND started_at > ? AND skipped IS NULL"
    return bool(store.value(since, finding.skills[0], change.undone_at) < CLEAN_USES)


def is_own_doing(finding: Finding, change: Record) -> bool:
    """It closed because the owner changed something, or opened because they took that back."""
    if finding.state == "fixed":
        return change.state == "applied"
    return (change.undone_at or 0) > (finding.last_at or 0)


def verdict_on(store: Store, record: Record) -> Aftermath | None:
    """None until there are enough uses. Only this machine's count, since only it has the change."""
    if record.state != "applied" or not (watch := record.watch):
        return None
    if watch.job:
        runs = _runs_with_loads(store, watch.job, watch.skill, record.at)
        return judge_runs(record.id, record.title, watch, runs)
    where = "skill = ? AND started_at >= ? AND skipped IS NULL AND origin IS NULL AND settled"
    uses = select_uses(store, f"{where} ORDER BY started_at LIMIT ?", watch.skill, record.at, _MOST_WATCHED)
    return judge_uses(record.id, record.title, watch, ((use, evidence_of(store, use.id)) for use in uses))


def latest_runs(store: Store, job: str) -> list[Run]:
    """Those that got an answer."""
    return _runs(store, "job = ? AND outcome != 'died' ORDER BY started_at DESC LIMIT 20", job)


def _runs_with_loads(store: Store, job: str, skill: str, since: float) -> Iterator[tuple[Run, bool]]:
    carried = """SELECT 1 FROM uses WHERE conversation = ? AND skill = ?
        AND (loaded_by = 'cron' OR skipped = 'not_found')"""
    for run in _runs(
        store, "job = ? AND started_at >= ? ORDER BY started_at LIMIT ?", job, since, _MOST_WATCHED
    ):
        yield run, bool(store.value(carried, run.conversation, skill))


def _runs(store: Store, where: str, *values: object) -> list[Run]:
    query = (
        f"SELECT conversation, agent, started_at, job, outcome, calls, tokens, usd FROM runs WHERE {where}"
    )
    return [Run(*row) for row in store.rows(query, *values)]
