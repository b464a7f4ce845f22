"""Hands the news to `tick`: send, flush, then mark. A crash may repeat a notice but never loses one."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from daemon import notices, outbox
from daemon.notices import Notice
from daemon.push import has_given_up, is_pushed
from daemon.standing import list_findings
from skillgauge.reports.news import News, compose
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from skillgauge.tallies import Trouble
from skillgauge.trends.standing import is_during
from skillgauge.trends.troubles import is_fresh
from store import alerts, ledgers
from store.database import Store
from store.outbox import announced, totals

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
    """`quiet` leaves out single uses. `again` tells of the `recent` sessions even if they were told before.

    A preview leaves no trace.
    """
    with store.lock("announce"):
        now = time.time()
        fresh = _fresh_faults(store, faults, now)
        with store.savepoint(keep=not preview):
            if again and recent:
                outbox.queue_again(store, skill=skill, recent=recent)
            waiting = outbox.pending(store, now, skill=skill, recent=recent)
        due, pushed = notices.waiting(store), is_pushed(store, settings)
        ours = [one for one in due if _is_about(one, skill) and (not pushed or has_given_up(one))]
        news = News(
            [one.item for one in ours if one.aloud and not (quiet and _is_praise(one))], [*fresh.values()]
        )
        news.takes_replies = True
        silent = alerts.muted(store)
        if again or not quiet:
            news.troubles = _apart_from_outages(
                store, [t for t in waiting.troubles if t.use.skill not in silent]
            )
        if not quiet:
            news.tallies = [tally for tally in waiting.tallies if tally.skill not in silent]
        whole = not (skill or recent)
        summary = whole and (bool(ours) or not pushed) and notices.is_first(store)
        if summary or (whole and not store.get("summarised")):
            news.history = totals(store)
        if message := compose(news, settings.lang):
            send(message)
        if not preview:
            told = ledgers.names_of_news(store, waiting.rows)
            with store.transaction():
                outbox.mark_sent(store, waiting.rows, [*fresh, *(t.topic for t in waiting.troubles)], now)
                told += notices.mark_sent(store, ours, summary=summary)
                store.set("last_tick", now)
                if whole:
                    store.set("summarised", True)
            notices.note_told(store, told)


def _fresh_faults(store: Store, faults: Sequence[str], now: float) -> dict[str, str]:
    """By topic."""
    told, topics = announced(store), {f"fault {digest(fault)}": fault for fault in faults}
    return {topic: fault for topic, fault in topics.items() if is_fresh(topic, told, now)}


def _is_about(notice: Notice, skill: str | None) -> bool:
    finding, alert = notice.item.finding, notice.item.alert
    if verdict := notice.item.verdict:
        return skill in (None, verdict.watch.skill)
    return skill is None or (skill in finding.skills if finding else bool(alert and alert.skill == skill))


def _is_praise(notice: Notice) -> bool:
    return bool(notice.item.alert and notice.item.alert.kind == "better")


def _apart_from_outages(store: Store, troubles: list[Trouble]) -> list[Trouble]:
    """An outage is one message, however many skills it hits and however long it lasts."""
    dead = [trouble for trouble in troubles if (trouble.use.cause or "").startswith("provider:")]
    outages = [finding for finding in list_findings(store) if finding.kind == "outage"] if dead else []
    return [
        t for t in troubles if not (t in dead and any(is_during(one, t.use.started_at) for one in outages))
    ]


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
