"""One provider or client error over a stretch of runs: one finding, however many skills it hit."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from skillgauge import labels
from skillgauge.findings.history import finding_id
from skillgauge.findings.runs import cost_of_runs, quotes_of, skills_of
from skillgauge.results import Finding, Run
from skillgauge.scoring.errors import signature
from skillgauge.wording import note

_RUNS = 3
_PAUSE = 36 * 3600  # A daily job that dies every day is one stretch.


def outages(runs: Sequence[Run]) -> Iterator[Finding]:
    by_error: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.outcome == "died" and run.said:
            by_error.setdefault((run.home, signature(run.said)), []).append(run)
    for (_, error), dead in by_error.items():
        for stretch in _stretches(dead):
            if len(stretch) >= _RUNS:
                yield _finding(error, stretch, _of_the_same_jobs(stretch, runs))


def _stretches(runs: list[Run]) -> list[list[Run]]:
    """The runs, divided at each long pause."""
    stretches = [[runs[0]]]
    for before, run in pairwise(runs):
        if run.started_at - before.started_at > _PAUSE:
            stretches.append([])
        stretches[-1].append(run)
    return stretches


def _of_the_same_jobs(dead: list[Run], runs: Sequence[Run]) -> list[Run]:
    """All runs, from the start of the outage on, of the jobs that it hit. Conversations count as one job."""
    first, jobs = dead[0], {run.job for run in dead}
    return [
        run
        for run in runs
        if run.home == first.home and run.job in jobs and run.started_at >= first.started_at
    ]


def _finding(error: str, dead: list[Run], alike: list[Run]) -> Finding:
    first, last = dead[0], dead[-1]
    later = [run for run in alike if run.started_at > last.started_at]
    recovered = next((run for run in later if run.outcome != "died"), None)
    action = note("Check the provider and the agent's log, or set a fallback model.")
    if recovered:
        ended = labels.iso(recovered.started_at)
        action = note(
            "It was over by {time}. A fallback model would carry the runs through the next.", time=ended
        )
    return Finding(
        id=finding_id("outage", first.home, error, first.conversation),
        kind="outage",
        state="fixed" if recovered else "open",
        skills=skills_of(dead),
        job=first.job if all(run.job == first.job for run in dead) else None,
        blame="environment",
        title=note("runs got no answer from the model: {error}", error=last.said),
        action=action,
        uses=len(dead),
        of=len(alike) - len(later),
        failed=len(dead),
        first_at=first.started_at,
        last_at=last.started_at,
        cost=cost_of_runs(dead),
        evidence=quotes_of(dead),
    )
