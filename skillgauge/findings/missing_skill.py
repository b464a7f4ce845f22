"""A job or the agent keeps asking for a skill that isn't there."""

from collections.abc import Iterator

from skillgauge.findings.history import SkillHistory, cost_of, finding_id, latest
from skillgauge.results import Finding, Quote
from skillgauge.wording import note

_TIMES = 3


def missing_skill(history: SkillHistory) -> Iterator[Finding]:
    misses = [(use, evidence) for use, evidence in history.loads if use.skipped == "not_found"]
    if len({use.conversation for use, _ in misses}) < _TIMES:
        return
    last, _ = misses[-1]
    job = last.job
    if job:
        title = note("the job “{job}” asks for it, and it is not installed", job=job)
        action = note("Install the skill, or take it off that job.")
    else:
        title = note("the agent keeps asking for it, and it is not installed")
        action = note(
            "Install the skill, or remove its name from the instructions that lead the agent to it."
        )
    is_found = history.loads[-1][0] is not last or (history.is_installed and not job)
    yield Finding(
        id=finding_id("missing_skill", history.key),
        kind="missing_skill",
        state="fixed" if is_found else "open",
        skills=[history.key],
        job=job,
        blame="environment",
        title=title,
        action=action,
        uses=len(misses),
        of=len(history.loads),
        first_at=misses[0][0].started_at,
        last_at=last.started_at,
        cost=cost_of((use, int(use.loaded_by == "tool")) for use, _ in misses),
        evidence=[Quote(use.id, evidence.request) for use, evidence in latest(misses)],
        seen_in=[use.id for use, _ in misses],
    )
