"""One provider or client error over a stretch of runs: one finding, however many skills it hit."""

from collections.abc import Iterator, Sequence

from skillgauge import labels
from skillgauge.findings.history import MOST_QUOTES, finding_id
from skillgauge.findings.runs import cost_of_runs, skills_of
from skillgauge.results import Finding, Quote, Run
from skillgauge.scoring.errors import signature
from skillgauge.wording import note

_RUNS = 3
_PAUSE = 36 * 3600  # A daily job that dies every day is one stretch.


def outages(runs: Sequence[Run]) -> Iterator[Finding]:
    stretches: dict[tuple[str, str], list[list[Run]]] = {}
    for run in (run for run in runs if run.outcome == "died" and run.said):
        own = stretches.setdefault((run.home, signature(run.said)), [])
        if not own or run.started_at - own[-1][-1].started_at > _PAUSE:
            own.append([])
        own[-1].append(run)
    for (home, error), own in stretches.items():
        at_home = [run for run in runs if run.home == home]
        yield from (_finding(error, dead, at_home) for dead in own if len(dead) >= _RUNS)


def _finding(error: str, dead: list[Run], runs: list[Run]) -> Finding:
    first, last, jobs = dead[0], dead[-1], {run.job for run in dead}
    alike = [run for run in runs if run.job in jobs and run.started_at >= first.started_at]
    recovered = next(
        (r for r in alike if r.started_at > last.started_at and r.outcome in ("idle", "worked")), None
    )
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
        job=first.job if len(jobs) == 1 else None,
        blame="environment",
        title=note("runs got no answer from the model: {error}", error=last.said),
        action=action,
        uses=len(dead),
        of=sum(run.started_at <= last.started_at for run in alike),
        failed=len(dead),
        first_at=first.started_at,
        last_at=last.started_at,
        cost=cost_of_runs(dead),
        evidence=[Quote(run.use_id, run.said) for run in reversed(dead[-MOST_QUOTES:])],
    )
