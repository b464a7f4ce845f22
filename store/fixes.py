"""What the stored uses and runs say of the changes in the journal."""

from collections.abc import Iterable, Iterator

from skillgauge.fixes.journal import Journal, Record
from skillgauge.fixes.watching import Verdict, judge_runs, judge_uses
from skillgauge.results import Finding, Run
from store.database import Store
from store.uses import evidence_of, select_uses

_MOST_WATCHED = 200


def standing_changes(store: Store) -> list[Record]:
    return [record for record in Journal(store.folder).records() if record.state == "applied"]


def is_answered(finding: Finding, changes: Iterable[Record]) -> bool:
    """A change took its cause away where the skill's text can't show that, and it has not come back."""
    is_unseen = finding.job or (finding.change and finding.change.old in finding.change.new)
    return bool(is_unseen) and any(
        finding.id in c.findings and c.at > (finding.last_at or 0) for c in changes
    )


def verdict_on(store: Store, record: Record) -> Verdict | None:
    """None until there are enough uses. Only this machine's count, since only it has the change."""
    if not (watch := record.watch):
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
