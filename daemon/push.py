"""Sends findings and alerts straight from the daemon through apprise. What it can't deliver, `tick` may."""

import time
from collections.abc import Sequence
from importlib.util import find_spec

from daemon import control, notices
from daemon.notices import Notice
from daemon.refusals import watch_for_refusals
from skillgauge.errors import MissingExtraError
from skillgauge.reports.news import News, compose
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from skillgauge.tallies import Totals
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
    if not settings.notify.urls:
        return None, 0
    if not (notices.waiting(store) or notices.is_first(store)):
        return None, 0
    if not find_spec("apprise"):
        raise MissingExtraError("notify")
    with store.lock("announce"):
        now = time.time()
        waiting, is_first = notices.waiting(store), notices.is_first(store)
        due = [one for one in waiting if _is_due(one, now)]
        history = outbox.totals(store) if is_first and due else None
        failures = _deliver(due, history, settings)
        done = _done_with(waiting, settings.notify.urls)
        with store.transaction():
            for one in due:
                notices.note_attempt(store, one, now)
            told = notices.mark_sent(store, done, summary=is_first and len(done) == len(waiting))
        if told:
            notices.note_told(store, told)
        return _next_attempt(notices.waiting(store), now), failures


def _is_due(notice: Notice, now: float) -> bool:
    """It is to be said, and its wait is over. The clock may have been set back."""
    return notice.aloud and abs(now - (notice.tried_at or 0)) >= _wait(notice.attempts)


def _deliver(due: list[Notice], history: Totals | None, settings: Settings) -> int:
    """Sends each URL one message with what it lacks, and adds it to `sent_to`. Counts the URLs that fail."""
    failures = 0
    for url in settings.notify.urls:
        lacking = [one for one in due if digest(url) not in one.sent_to]
        if not lacking:
            continue
        if _send(url, compose(News([one.item for one in lacking], history=history), settings.lang)):
            for one in lacking:
                one.sent_to.append(digest(url))
        else:
            failures += 1
    return failures


def _done_with(waiting: list[Notice], urls: Sequence[str]) -> list[Notice]:
    """Those that every URL has. The silent ones only once all others are, since those tell their story."""
    everywhere = set(map(digest, urls))
    aloud = [one for one in waiting if one.aloud]
    delivered = [one for one in aloud if everywhere.issubset(one.sent_to)]
    return waiting if len(delivered) == len(aloud) else delivered


def _next_attempt(waiting: list[Notice], now: float) -> float | None:
    """None where nothing is left to say."""
    times = (min(one.tried_at or now, now) + _wait(one.attempts) for one in waiting if one.aloud)
    return min(times, default=None)


def _wait(attempts: int) -> int:
    return _WAITS[attempts] if attempts < len(_WAITS) else _WAIT_EVER_AFTER


def _send(url: str, body: str) -> bool:
    import apprise

    service = apprise.Apprise()
    with watch_for_refusals(url) as refusals:
        sent = service.add(url) and bool(service.notify(body=body, body_format=apprise.NotifyFormat.TEXT))
    return sent and not refusals
