"""The whole job, once: sweep, then score."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from daemon.installed import check_installed
from daemon.sweeping import sweep
from daemon.worker import Worker
from scheduler.periodic import queue_digest
from skillgauge.settings import Settings
from skillgauge.sources import Source
from store import registry
from store.database import Store


class Round(Struct):
    """`faults` are what could not be read, and `cautions` what was read with a doubt; a line each."""

    counts: Counter[str]
    faults: list[str]
    cautions: list[str]


def catch_up(
    store: Store,
    settings: Settings,
    sources: Sequence[Source],
    *,
    thorough: bool = False,
    advance: Callable[[int, int], None] | None = None,
) -> Round:
    worker = Worker(store, settings, sources, paced=False)
    worker.follow_rubric()
    registry.absorb_inbox(store)
    problems = sweep(store, sources, thorough=thorough)
    if thorough:
        for home in worker.sources:
            registry.retry_now(store, home)
    worker.drain(advance)
    check_installed(store, sources, thorough=thorough)
    queue_digest(store, settings, time.time())
    problems += worker.busy.values()
    faults = [problem.said(settings.lang) for problem in problems if problem.serious]
    faults += [
        _said_with_home(session) for session in registry.parked(store) if session.home in worker.sources
    ]
    cautions = [problem.said(settings.lang) for problem in problems if not problem.serious]
    return Round(worker.counts, list(dict.fromkeys(faults)), cautions)


def _said_with_home(session: registry.Parked) -> str:
    return session.error if session.home in session.error else f"{session.home}: {session.error}"
