"""Hands the news to `tick`: send, flush, then mark. A crash may repeat a notice but never loses one."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from daemon import notices, outbox
from daemon.notices import Notice
from daemon.push import has_given_up, is_pushed
from daemon.standing import list_findings
from skillgauge.reports.news import News, compose
from skillgauge.results import Finding
from skillgauge.settings import Settings
from skillgauge.skills.document import digest
from skillgauge.tallies import Trouble
from skillgauge.trends.standing import is_during
from skillgauge.trends.troubles import is_fresh
from store import alerts, ledgers
from store.database import Store
from store.outbox import announced, totals

_DAY = 86_400


class Wanted(NamedTuple):
    """What is to be told: all that is new, or that of one `skill`, or of so many `recent` sessions.

    `quiet` leaves out single uses. `again` tells of the `recent` sessions even if they were told before.
    """

    quiet: bool = False
    again: bool = False
    skill: str | None = None
    recent: int | None = None

    @property
    def is_everything(self) -> bool:
        return not (self.skill or self.recent)


def announce(
    store: Store,
    send: Callable[[str], None],
    faults: Sequence[str],
    settings: Settings,
    wanted: Wanted,
    *,
    preview: bool = False,
) -> None:
    """Sends one message, or none where there is no news. A preview leaves no trace."""
    with store.lock("announce"):
        now = time.time()
        fresh = _fresh_faults(store, faults, now)
        with store.savepoint(keep=not preview):
            uses = _pending_uses(store, wanted, now)
        due, pushed = notices.waiting(store), is_pushed(store, settings)
        ours = _left_to_tick(due, wanted.skill, pushed=pushed)
        news = _news(store, ours, [*fresh.values()], uses, wanted)
        # The first message with findings sums up the history. It is the daemon's, unless that has given up.
        summary = wanted.is_everything and (bool(ours) or not pushed) and notices.is_first(store)
        is_first_tick = wanted.is_everything and not store.get("summarised")
        if summary or is_first_tick:
            news.history = totals(store)
        if message := compose(news, settings.lang):
            send(message)
        if preview:
            return
        told = ledgers.names_of_news(store, uses.rows)
        with store.transaction():
            outbox.mark_sent(store, uses.rows, [*fresh, *(t.topic for t in uses.troubles)], now)
            told += notices.mark_sent(store, ours, summary=summary)
            store.set("last_tick", now)
            if wanted.is_everything:
                store.set("summarised", True)
        notices.note_told(store, told)


def _pending_uses(store: Store, wanted: Wanted, now: float) -> outbox.Pending:
    if wanted.again and wanted.recent:
        outbox.queue_again(store, skill=wanted.skill, recent=wanted.recent)
    return outbox.pending(store, now, skill=wanted.skill, recent=wanted.recent)


def _left_to_tick(due: list[Notice], skill: str | None, *, pushed: bool) -> list[Notice]:
    """While the daemon sends them itself, only those on which it has given up."""
    if pushed:
        due = list(filter(has_given_up, due))
    return due if skill is None else [one for one in due if _is_about(one, skill)]


def _news(store: Store, due: list[Notice], faults: list[str], uses: outbox.Pending, wanted: Wanted) -> News:
    """What is said of all that waits. The rest is marked as told without a word."""
    aloud = [one for one in due if one.aloud]
    silent = alerts.muted(store)
    if wanted.quiet:
        items, tallies = [one.item for one in aloud if not _is_praise(one)], []
    else:
        items = [one.item for one in aloud]
        tallies = [tally for tally in uses.tallies if tally.skill not in silent]
    troubles = _worth_telling(store, uses.troubles, silent) if wanted.again or not wanted.quiet else []
    return News(items, faults, troubles, tallies, takes_replies=True)


def _fresh_faults(store: Store, faults: Sequence[str], now: float) -> dict[str, str]:
    """By topic."""
    told, topics = announced(store), {f"fault {digest(fault)}": fault for fault in faults}
    return {topic: fault for topic, fault in topics.items() if is_fresh(topic, told, now)}


def _is_about(notice: Notice, skill: str) -> bool:
    item = notice.item
    if item.verdict:
        return item.verdict.watch.skill == skill
    if item.finding:
        return skill in item.finding.skills
    return item.alert is not None and item.alert.skill == skill


def _is_praise(notice: Notice) -> bool:
    return bool(notice.item.alert and notice.item.alert.kind == "better")


def _worth_telling(store: Store, troubles: list[Trouble], muted: set[str]) -> list[Trouble]:
    """Not a muted skill's, nor an outage's: that is one message, however many skills it hits."""
    troubles = [trouble for trouble in troubles if trouble.use.skill not in muted]
    if not any(map(_is_the_providers, troubles)):
        return troubles
    outages = [finding for finding in list_findings(store) if finding.kind == "outage"]
    return [trouble for trouble in troubles if not _is_part_of(outages, trouble)]


def _is_the_providers(trouble: Trouble) -> bool:
    return (trouble.use.cause or "").startswith("provider:")


def _is_part_of(outages: list[Finding], trouble: Trouble) -> bool:
    return _is_the_providers(trouble) and any(is_during(one, trouble.use.started_at) for one in outages)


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
