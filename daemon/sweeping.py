"""One sweep over the homes."""

import time
from collections.abc import Iterable

from scheduler.sweep import sweep_home
from skillgauge.errors import Problem
from skillgauge.sources import Source
from store import ledgers
from store.database import Store


def sweep(store: Store, sources: Iterable[Source], *, thorough: bool = False) -> list[Problem]:
    """Queues the sessions that changed, once it is sure that none which was forgotten would be scored."""
    _keep_forgetting(store)
    problems = [problem for source in sources for problem in sweep_home(store, source, thorough=thorough)]
    store.set("last_sweep", time.time())
    return problems


def _keep_forgetting(store: Store) -> None:
    """A database that was rebuilt, restored or begun anew may not know all that was forgotten."""
    if unknown := ledgers.copy_forgotten(store):
        from daemon.forgetting import forget_sessions

        forget_sessions(store, sorted(unknown), time.time(), unknown_too=True, set_aside_too=False)
