"""A scheduled job, with or without skills, nearly always finds nothing to do."""

from collections.abc import Iterator, Sequence

from skillgauge.findings.history import MOST_QUOTES, finding_id
from skillgauge.findings.runs import cost_of_runs, skills_of
from skillgauge.results import Finding, Quote, Run
from skillgauge.wording import note

_RUNS = 10
_LATELY = 30  # Runs.
_NEARLY_ALWAYS = 0.8


def idle_jobs(runs: Sequence[Run]) -> Iterator[Finding]:
    by_job: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.job and run.outcome in ("idle", "worked"):
            by_job.setdefault((run.home, run.job), []).append(run)
    for (home, job), own in by_job.items():
        idle = [run for run in own if run.outcome == "idle"]
        if not (_is_mostly_idle(own) or _is_mostly_idle(own[-_LATELY:])):
            continue
        yield Finding(
            id=finding_id("idle_job", home, job),
            kind="idle_job",
            state="open" if _is_mostly_idle(own[-_LATELY:]) else "fixed",
            skills=skills_of(own[-_LATELY:]),
            job=job,
            blame="environment",
            title=note("it nearly always finds nothing to do, and calls the model to learn that"),
            action=note(
                "Give the job a script that wakes the model only when there is work, or run it less often."
            ),
            uses=len(idle),
            of=len(own),
            first_at=idle[0].started_at,
            last_at=idle[-1].started_at,
            cost=cost_of_runs(idle),
            evidence=[Quote(run.use_id, run.said) for run in reversed(idle[-MOST_QUOTES:])],
        )


def _is_mostly_idle(runs: Sequence[Run]) -> bool:
    idle = sum(run.outcome == "idle" for run in runs)
    return idle >= _RUNS and idle >= _NEARLY_ALWAYS * len(runs)
