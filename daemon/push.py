"""Sends alerts straight from the daemon through apprise. What it can't deliver is left to `tick`."""

import time
from collections.abc import Sequence
from importlib.util import find_spec

from daemon import control
from skillgauge.errors import MissingExtraError
from skillgauge.reports.news import News, compose
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from store import alerts
from store.alerts import Unsent
from store.database import Store

_WAITS = (0, 5, 60, 300, 900)  # Seconds before each attempt.


def is_pushed(store: Store, settings: Settings) -> bool:
    """Whether alerts are the daemon's to send just now."""
    return bool(settings.notify.urls and find_spec("apprise") and control.is_running(store.folder))


def has_given_up(waiting: Unsent) -> bool:
    return waiting.attempts >= len(_WAITS)


def push(store: Store, settings: Settings) -> tuple[float | None, int]:
    """Returns when to try again, and how many deliveries failed. No URL gets an alert twice."""
    if not settings.notify.urls or not alerts.unsent(store):
        return None, 0
    if not find_spec("apprise"):
        raise MissingExtraError("notify")
    with store.lock("announce"):
        now, silent = time.time(), alerts.muted(store)
        waiting = [w for w in alerts.unsent(store) if w.alert.skill not in silent and not has_given_up(w)]
        due = [w for w in waiting if abs(now - (w.tried_at or 0)) >= _WAITS[w.attempts]]
        failures = 0
        for url in settings.notify.urls:
            if lacking := [w for w in due if digest(url) not in w.sent_to]:
                sent = _send(url, lacking, settings)
                failures += not sent
                for one in lacking if sent else ():
                    one.sent_to.append(digest(url))
        with store.transaction():
            for one in due:
                alerts.note_attempt(store, one.alert, one.sent_to, now)
            alerts.mark_sent(
                store, (w.alert for w in due if {*map(digest, settings.notify.urls)} <= {*w.sent_to})
            )
    return (now + _WAITS[1] if failures or len(due) < len(waiting) else None), failures


def _send(url: str, waiting: Sequence[Unsent], settings: Settings) -> bool:
    import apprise

    service = apprise.Apprise()
    body = compose(News([], [], [], alerts=[one.alert for one in waiting]), settings.lang)
    return service.add(url) and bool(service.notify(body=body, body_format=apprise.NotifyFormat.TEXT))
