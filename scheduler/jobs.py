"""The daemon's timetable."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler

SWEEP_SECONDS = 600


@contextmanager
def every(jobs: Mapping[Callable[[], None], float]) -> Iterator[None]:
    """Run each job every so many seconds. One that a sleeping machine missed runs once on waking."""
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
    for job, seconds in jobs.items():
        scheduler.add_job(job, "interval", seconds=seconds)
    scheduler.start()
    ended = threading.Event()

    def mind_the_clock() -> None:
        """APScheduler would wait for as long as the clock was set back."""
        while not ended.wait(min(jobs.values())):
            for job in scheduler.get_jobs():
                if job.next_run_time.timestamp() > time.time() + jobs[job.func]:
                    job.modify(next_run_time=datetime.fromtimestamp(time.time(), UTC))

    minder = threading.Thread(target=mind_the_clock, daemon=True)
    minder.start()
    try:
        yield
    finally:
        ended.set()
        minder.join()
        scheduler.shutdown(wait=False)
