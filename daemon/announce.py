"""Hands the news to `tick`: send, flush, then mark. A crash may repeat a notice but never loses one."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from daemon.push import has_given_up, is_pushed
from skillgauge.reports.news import News, compose
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from store import alerts, ledgers, outbox
from store.database import Store

_DAY = 86_400


def announce(
    store: Store,
    send: Callable[[str], None],
    faults: Sequence[str],
    *,
    settings: Settings,
    quiet: bool,
    preview: bool = False,
    again: bool = False,
    skill: str | None = None,
    recent: int | None = None,
) -> None:
    """`again` tells of the `recent` sessions even if they were told before. A preview leaves no trace."""
    with store.lock("announce"):
        now = time.time()
        fresh = {
            topic: fault for fault in faults if outbox.is_fresh(store, topic := f"fault {digest(fault)}", now)
        }
        with store.savepoint(keep=not preview):
            if again and recent:
                outbox.queue_again(store, skill=skill, recent=recent)
            waiting = outbox.pending(store, now, skill=skill, recent=recent)
        silent, unsent = alerts.muted(store), alerts.unsent(store)
        pushed = bool(unsent) and is_pushed(store, settings)
        ours = [w.alert for w in unsent if skill in (None, w.alert.skill) and (not pushed or has_given_up(w))]
        news = News(
            list(fresh.values()),
            [trouble for trouble in waiting.troubles if trouble.use.skill not in silent],
            [tally for tally in waiting.tallies if not quiet and tally.skill not in silent],
            alerts=[a for a in ours if a.skill not in silent and not (quiet and a.kind == "better")],
        )
        whole = not (skill or recent)
        if whole and not store.get("summarised"):
            news.backlog = waiting.tallies
        if message := compose(news, settings.lang):
            send(message)
        if not preview:
            told = [*ledgers.names_of_news(store, waiting.rows), *(alert.id for alert in ours)]
            with store.transaction():
                outbox.mark_sent(
                    store, waiting.rows, [*fresh, *(trouble.topic for trouble in waiting.troubles)], now
                )
                alerts.mark_sent(store, [*ours, *(w.alert for w in unsent if w.alert.skill in silent)])
                store.set("last_tick", now)
                if whole:
                    store.set("summarised", True)
            ledgers.note_told(store, told)


def breakdown_is_news(folder: Path, message: str) -> bool:
    """With the database out of reach, a small file remembers when this was last said."""
    for marker in _markers(folder):
        with suppress(OSError, ValueError, TypeError):
            said, at = json.loads(marker.read_bytes())
            if said == digest(message) and abs(time.time() - at) < _DAY:
                return False
    return True


def note_breakdown(folder: Path, message: str) -> None:
    for marker in _markers(folder):
        with suppress(OSError):
            marker.unlink(missing_ok=True)
            with open(
                marker, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)
            ) as file:
                json.dump([digest(message), time.time()], file)
            return


def clear_breakdown(folder: Path) -> None:
    for marker in _markers(folder):
        with suppress(OSError):
            marker.unlink(missing_ok=True)


def _markers(folder: Path) -> tuple[Path, Path]:
    """The second place serves when the data folder is itself full or read-only."""
    import tempfile

    return folder / "breakdown.json", Path(tempfile.gettempdir(), f"skillgauge-{digest(folder)}.json")
