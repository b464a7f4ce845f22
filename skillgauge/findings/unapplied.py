"""A skill is attached or loaded again and again, and not applied."""

from collections.abc import Iterator

from skillgauge.findings.history import (
    SkillHistory,
    finding_id,
    is_outage,
    known_sum,
    latest,
    rounded_cost,
)
from skillgauge.results import Evidence, Finding, Quote, Use
from skillgauge.wording import note

_TIMES = 10
_NEARLY_ALWAYS = 0.9


def unapplied(history: SkillHistory) -> Iterator[Finding]:
    by_job: dict[str | None, list[tuple[Use, Evidence]]] = {}
    for use, evidence in history.loads:
        if _could_have_been_applied(use):
            by_job.setdefault(use.job, []).append((use, evidence))
    for job, loads in by_job.items():
        unused = [(use, evidence) for use, evidence in loads if _was_not_applied(use, evidence)]
        if len(unused) >= _TIMES and len(unused) >= _NEARLY_ALWAYS * len(loads):
            yield _finding(history, job, unused, of=len(loads))


def _could_have_been_applied(use: Use) -> bool:
    """A file that was merely read may have been read for any reason, and does not count."""
    was_brought_in = use.loaded_by in ("cron", "auto", "tool")
    return was_brought_in and use.skipped in (None, "read_only") and not is_outage(use)


def _was_not_applied(use: Use, evidence: Evidence) -> bool:
    """An idle run may still have needed the skill, to look for work."""
    return any(fact.kind == "unapplied" for fact in evidence.facts) or use.skipped == "read_only"


def _finding(
    history: SkillHistory, job: str | None, unused: list[tuple[Use, Evidence]], *, of: int
) -> Finding:
    if job:
        title = note("it is attached to the job “{job}”, whose runs don't apply it", job=job)
        action = note("Detach it, and let the job's prompt name it for when there is work.")
    else:
        title = note("the agent keeps loading it, and then doesn't apply it")
        action = note("Narrow its description to the cases that it is for.")
    carried = [fact for _, evidence in unused for fact in evidence.facts if fact.kind == "unapplied"]
    tokens = known_sum((fact.tokens, 1) for fact in carried)
    return Finding(
        id=finding_id("unapplied", history.key, job),
        kind="unapplied",
        state="open",
        skills=[history.key],
        job=job,
        blame="environment",
        title=title,
        action=action,
        uses=len(unused),
        of=of,
        first_at=unused[0][0].started_at,
        last_at=unused[-1][0].started_at,
        cost=rounded_cost(None, tokens, None),
        evidence=[Quote(use.id, evidence.answer or evidence.request) for use, evidence in latest(unused)],
        seen_in=[use.id for use, _ in unused],
    )
