"""The daemon's timetable."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC

from apscheduler.schedulers.background import BackgroundScheduler

SWEEP_SECONDS = 600


@contextmanager
def every(jobs: Mapping[Callable[[], None], float]) -> Iterator[None]:
    """Run each job every so many seconds. One that a sleeping machine missed runs once on waking."""
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for job, seconds in jobs.items():
        scheduler.add_job(job, "interval", seconds=seconds)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)
