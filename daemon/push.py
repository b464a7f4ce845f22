"""Sends findings and alerts straight from the daemon through apprise. What it can't deliver, `tick` may."""

import time
from importlib.util import find_spec

from daemon import control, notices
from daemon.notices import Notice
from daemon.refusals import watch_for_refusals
from skillgauge.errors import MissingExtraError
from skillgauge.reports.news import News, compose
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from store import outbox
from store.database import Store

_WAITS = (0, 5, 60, 300, 900)  # Seconds before each attempt.
_WAIT_EVER_AFTER = 3600  # There may be no `tick` to take over.


def is_pushed(store: Store, settings: Settings) -> bool:
    """Whether findings and alerts are the daemon's to send just now."""
    return bool(settings.notify.urls and find_spec("apprise") and control.is_running(store.folder))


def has_given_up(waiting: Notice) -> bool:
    return waiting.attempts >= len(_WAITS)


def push(store: Store, settings: Settings) -> tuple[float | None, int]:
    """Returns when to try again, and how many deliveries failed. No URL gets a notice twice."""
    if not settings.notify.urls or not (notices.waiting(store) or notices.is_first(store)):
        return None, 0
    if not find_spec("apprise"):
        raise MissingExtraError("notify")
    with store.lock("announce"):
        now, waiting, is_first = time.time(), notices.waiting(store), notices.is_first(store)
        due = [w for w in waiting if w.aloud and abs(now - (w.tried_at or 0)) >= _wait(w.attempts)]
        history = outbox.totals(store) if is_first and due else None
        failures = 0
        for url in settings.notify.urls:
            if lacking := [w for w in due if digest(url) not in w.sent_to]:
                sent = _send(url, compose(News([w.item for w in lacking], history=history), settings.lang))
                failures += not sent
                for one in lacking if sent else ():
                    one.sent_to.append(digest(url))
        everywhere = {*map(digest, settings.notify.urls)}
        done = [w for w in waiting if w.aloud and everywhere <= {*w.sent_to}]
        if len(done) == sum(w.aloud for w in waiting):  # Only now is what they stand for told.
            done = waiting
        with store.transaction():
            for one in due:
                notices.note_attempt(store, one, now)
            told = notices.mark_sent(store, done, summary=is_first and len(done) == len(waiting))
        if told:
            notices.note_told(store, told)
        left = [w for w in notices.waiting(store) if w.aloud]
    return min((min(w.tried_at or now, now) + _wait(w.attempts) for w in left), default=None), failures


def _wait(attempts: int) -> int:
    return _WAITS[attempts] if attempts < len(_WAITS) else _WAIT_EVER_AFTER


def _send(url: str, body: str) -> bool:
    import apprise

    service = apprise.Apprise()
    with watch_for_refusals(url) as refusals:
        sent = service.add(url) and bool(service.notify(body=body, body_format=apprise.NotifyFormat.TEXT))
    return sent and not refusals
