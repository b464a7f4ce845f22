"""A scheduled job, with or without skills, nearly always finds nothing to do."""

from collections.abc import Iterator, Sequence

from skillgauge.findings.history import finding_id
from skillgauge.findings.runs import cost_of_runs, quotes_of, skills_of
from skillgauge.results import Finding, Run
from skillgauge.wording import note

_RUNS = 10
_LATELY = 30  # Runs.
_NEARLY_ALWAYS = 0.8


def idle_jobs(runs: Sequence[Run]) -> Iterator[Finding]:
    by_job: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.job and run.outcome in ("idle", "worked"):
            by_job.setdefault((run.home, run.job), []).append(run)
    for (home, job), its_runs in by_job.items():
        if _is_mostly_idle(its_runs) or _is_mostly_idle(its_runs[-_LATELY:]):
            yield _finding(home, job, its_runs)


def _finding(home: str, job: str, runs: list[Run]) -> Finding:
    idle, lately = [run for run in runs if run.outcome == "idle"], runs[-_LATELY:]
    return Finding(
        id=finding_id("idle_job", home, job),
        kind="idle_job",
        state="open" if _is_mostly_idle(lately) else "fixed",
        skills=skills_of(lately),
        job=job,
        blame="environment",
        title=note("it nearly always finds nothing to do, and calls the model to learn that"),
        action=note(
            "Give the job a script that wakes the model only when there is work, or run it less often."
        ),
        uses=len(idle),
        of=len(runs),
        first_at=idle[0].started_at,
        last_at=idle[-1].started_at,
        cost=cost_of_runs(idle),
        evidence=quotes_of(idle),
    )


def _is_mostly_idle(runs: Sequence[Run]) -> bool:
    idle = sum(run.outcome == "idle" for run in runs)
    return idle >= _RUNS and idle >= _NEARLY_ALWAYS * len(runs)
