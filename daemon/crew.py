"""Processes that look at sessions on the other cores, for a long scan that a person waits for.

They only save time. Where one finds nothing or fails, the worker looks again, so it alone judges a fault.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Container, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from daemon.looking import Look, Looker
from skillgauge.settings import Settings
from skillgauge.sources import Source, reopen
from store.database import Store
from store.registry import Claim

Looks = dict[Claim, Look | None]

_MOST_PROCESSES = 4  # Each takes as much memory as a scan, and storing the results is not shared.
_LARGEST_SHARE = 8  # Sessions. Whoever ends last keeps the others waiting.
_SHARES_EACH = 32


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._size = min(usable_cores(), _MOST_PROCESSES)
        self._batch = 0
        self._pool: ProcessPoolExecutor | None = None
        with suppress(OSError, NotImplementedError):  # A sandbox may have no semaphores.
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self._size, context, _join, (gc.get_threshold(),))

    def look(self, claims: Sequence[Claim], scored: Container[str], seconds: float) -> Looks:
        """At the first claims, as many as can be begun in time. Nothing goes on after it returns."""
        shares = self._hand_out([(claim, claim.session_id not in scored) for claim in claims])
        wait(shares, seconds)
        begun = [share for share in reversed(shares) if not share.cancel()]
        done = (share.result() for share in begun if not share.exception())
        return {claim: look for looks in done for claim, look in looks.items()}

    def _hand_out(self, asked: list[tuple[Claim, bool]]) -> list[Future[Looks]]:
        if not self._pool:
            return []
        self._batch += 1
        look = partial(_look, self._folder, self._settings, self._batch)
        size = min(len(asked) // (self._size * _SHARES_EACH) + 1, _LARGEST_SHARE)
        shares = []
        with suppress(BrokenExecutor, OSError):
            for first in range(0, len(asked), size):
                shares.append(self._pool.submit(look, asked[first : first + size]))
        return shares

    def dismiss(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _join(thresholds: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the worker too, which dismisses the crew.
    gc.set_threshold(*thresholds)
    threading.Thread(target=_end_with_worker, daemon=True).start()


def _end_with_worker() -> None:
    """A worker that is killed dismisses nobody."""
    if worker := multiprocessing.parent_process():
        worker.join()
        os._exit(1)


def _look(folder: Path, settings: Settings, batch: int, share: list[tuple[Claim, bool]]) -> Looks:
    return _member(folder).look(settings, batch, share)


class _Member:
    """What a process keeps between its shares."""

    def __init__(self, folder: Path) -> None:
        self._store = Store(folder)
        self._sources: dict[str, Source] = {}
        self._batch = 0

    def look(self, settings: Settings, batch: int, share: list[tuple[Claim, bool]]) -> Looks:
        if batch != self._batch:  # A source holds on to what it has read until it is closed.
            self._batch = batch
            for source in self._sources.values():
                source.close()
        looker, looks = Looker(self._store, settings), Looks()
        for claim, is_new in share:
            looks[claim] = None
            with suppress(Exception):
                looks[claim] = looker.look(self._source(claim.home), claim, is_new=is_new)
        return looks

    def _source(self, home: str) -> Source:
        if home not in self._sources:
            self._sources[home] = reopen(Path(home))
        return self._sources[home]


_member = cache(_Member)
