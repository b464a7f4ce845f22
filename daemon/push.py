"""Sends alerts straight from the daemon through apprise. What it can't deliver, `tick` may."""

import time
from collections.abc import Sequence
from importlib.util import find_spec

from daemon import control
from daemon.refusals import watch_for_refusals
from skillgauge.errors import MissingExtraError
from skillgauge.reports.news import News, compose
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from store import alerts, ledgers
from store.alerts import Unsent
from store.database import Store

_WAITS = (0, 5, 60, 300, 900)  # Seconds before each attempt.
_WAIT_EVER_AFTER = 3600  # There may be no `tick` to take over.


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
        waiting = [w for w in alerts.unsent(store) if w.alert.skill not in silent]
        due = [w for w in waiting if abs(now - (w.tried_at or 0)) >= _wait(w.attempts)]
        failures = 0
        for url in settings.notify.urls:
            if lacking := [w for w in due if digest(url) not in w.sent_to]:
                sent = _send(url, lacking, settings)
                failures += not sent
                for one in lacking if sent else ():
                    one.sent_to.append(digest(url))
        delivered = [w.alert for w in due if {*map(digest, settings.notify.urls)} <= {*w.sent_to}]
        with store.transaction():
            for one in due:
                alerts.note_attempt(store, one.alert, one.sent_to, now)
            alerts.mark_sent(store, delivered)
        if delivered:
            ledgers.note_told(store, [alert.id for alert in delivered])
        left = [w for w in alerts.unsent(store) if w.alert.skill not in silent]
    return min((min(w.tried_at or now, now) + _wait(w.attempts) for w in left), default=None), failures


def _wait(attempts: int) -> int:
    return _WAITS[attempts] if attempts < len(_WAITS) else _WAIT_EVER_AFTER


def _send(url: str, waiting: Sequence[Unsent], settings: Settings) -> bool:
    import apprise

    service = apprise.Apprise()
    body = compose(News([], [], [], alerts=[one.alert for one in waiting]), settings.lang)
    with watch_for_refusals(url) as refusals:
        sent = service.add(url) and bool(service.notify(body=body, body_format=apprise.NotifyFormat.TEXT))
    return sent and not refusals
