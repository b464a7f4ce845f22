"""Alerts, and the state of the queue."""

import os
import time

from daemon import control
from daemon.standing import present_alerts
from skillgauge_cli.web.dashboard.visit import Context, Visit
from store import registry
from store.alerts import muted


def alerts(visit: Visit) -> Context:
    key = visit.asked.get("skill")
    return visit.paged(present_alerts(visit.store, key), 20) | {"key": key, "muted": muted(visit.store)}


def queue(visit: Visit) -> Context:
    """Nobody can mend the errors of a home that has been removed, so they are left out."""
    store = visit.store
    health = registry.queue_health(store, time.time())
    gone = {home for home in registry.known_sources(store) if not os.path.exists(home)}
    return visit.paged([session for session in health.parked if session.home not in gone]) | {
        "queue": health,
        "running": control.is_running(visit.app.folder),
        "homes": {
            home: None if home in gone else registry.source_problems(store, home)
            for home in registry.known_sources(store)
        },
        "most_problems": registry.MOST_PROBLEMS,
    }
