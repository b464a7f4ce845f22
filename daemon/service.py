"""The long-running service: the three inlets and the worker, in one loop on one thread."""

import signal
import sqlite3
import sys
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import IO, TextIO, cast

import structlog

from daemon import control, sync
from daemon.examining import examine
from daemon.installed import check_installed
from daemon.push import push
from daemon.sweeping import sweep
from daemon.watcher import Watcher
from daemon.worker import Worker
from scheduler.jobs import SWEEP_SECONDS, every
from scheduler.periodic import queue_digest
from scheduler.sweep import queue
from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.redact import redact
from skillgauge.settings import Settings, load_settings
from skillgauge.sources import find_homes
from skillgauge.team.server import connect
from store import registry
from store.database import Store

_BEAT = 0.25
_PAUSE_AFTER_FAULT = 20

log = structlog.get_logger()


class Service:
    def __init__(self, store: Store, settings: Settings, watcher: Watcher | None) -> None:
        self._store, self._watcher = store, watcher
        self._worker = Worker(store, settings)
        self.sweep_is_due = threading.Event()
        self.sweep_is_due.set()
        self._signalled = False
        self._commits_seen = -1
        self._next_look: float | None = None
        self._written: dict[str, list[Path]] = {}

    def ask_to_stop(self, *_: object) -> None:
        self._signalled = True

    def is_stopping(self) -> bool:
        return self._signalled or control.stop_request(self._store.folder).exists()

    def run(self) -> None:
        resume_at = 0.0
        while not self.is_stopping():
            began = time.monotonic()
            try:
                if began >= resume_at:
                    self._beat()
            except (SkillgaugeError, sqlite3.Error, OSError) as error:
                # A full disk or a bad setting may pass.
                said = self._store.explain(error) if isinstance(error, sqlite3.Error) else error
                log.error("paused", error=redact(str(said)), seconds=_PAUSE_AFTER_FAULT)
                resume_at = time.monotonic() + _PAUSE_AFTER_FAULT
                self.sweep_is_due.set()
            # A long session that is being written is read again and again: leave the machine to the agent.
            time.sleep(max(_BEAT, min(2 * (time.monotonic() - began), 1)))

    def _beat(self) -> None:
        """Takes in what each inlet has, and works if any had something or a wait is over."""
        commits, sweeps = self._store.changes_by_others(), self.sweep_is_due.is_set()
        wait_is_over = self._next_look is not None and self._next_look <= time.time()
        is_due = sweeps or commits != self._commits_seen or wait_is_over
        if is_due:
            registry.absorb_inbox(self._store)
        if sweeps:
            self.sweep_is_due.clear()
            self._sweep()
        was_written = self._queue_written()
        if is_due or was_written:
            self._score_and_tell(commits)

    def _queue_written(self) -> bool:
        """Queues the sessions in the files that the watcher saw written. False where there are none."""
        # A write shows in the -wal just before it is committed, so each is looked at on two beats.
        again = self._written
        self._written = self._watcher.take() if self._watcher else {}
        written = again | self._written
        for home, files in written.items():
            with closing(self._worker.sources[home]) as source:
                queue(self._store, source, source.touched(files), "watcher")
        return bool(written)

    def _score_and_tell(self, commits: int) -> None:
        """`commits` were counted before the inbox was read, so that a later one is seen on the next beat."""
        store, worker = self._store, self._worker
        worker.drain(stop=self.is_stopping)
        if not self.is_stopping():
            examine(store)
        self._commits_seen, self._next_look = commits, registry.next_due(store)
        if worker.counts["scored"]:
            log.info("scored", uses=worker.counts["scored"], sessions=worker.counts["sessions"])
        worker.counts.clear()
        self._push()
        store.let_go_of_cache()

    def _push(self) -> None:
        try:
            retry_at, failures = push(self._store, self._worker.settings)
        except MissingExtraError as error:
            log.warning("alerts are left to tick", error=str(error))
            return
        if failures:
            log.warning("an alert was not delivered", urls=failures)  # Not which: a URL holds a secret.
        self._next_look = min(filter(None, (self._next_look, retry_at)), default=None)

    def _sweep(self) -> None:
        worker = self._worker
        worker.settings = load_settings(self._store.folder)
        homes = [worker.sources.setdefault(str(home.path), home) for home in find_homes(worker.settings)]
        if self._watcher:
            self._watcher.follow(homes)
        worker.follow_rubric()
        for problem in sweep(self._store, homes):
            log.warning("source", file=str(problem.path), cause=problem.cause)
        check_installed(self._store, homes)
        queue_digest(self._store, worker.settings, time.time())
        log.info("swept", homes=len(homes))


def _sync(folder: Path) -> None:
    """On the scheduler's thread, with a connection of its own, so that a slow server holds up no scoring."""
    try:
        team = load_settings(folder).team
        if team.is_on:
            with connect(team.server_url()) as server, Store(folder) as store:
                pushed = sync.push(store, server, team)
                pulled, _ = sync.pull(store, server, team)
            if pushed or pulled:
                log.info("synced", pushed=pushed, pulled=pulled)
    except SkillgaugeError as error:
        log.warning("not synced", error=redact(str(error)))


def serve(folder: Path, settings: Settings, *, watch: bool = True, stream: IO[str] | None = None) -> None:
    """Run until SIGTERM, Ctrl-C or `daemon stop`."""
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"]),
        ],
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, stream or sys.stderr)),
    )
    with Store(folder) as store, control.sole_instance(folder), ExitStack() as stack:
        service = Service(store, settings, stack.enter_context(closing(Watcher())) if watch else None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, service.ask_to_stop)
        stack.enter_context(
            every({service.sweep_is_due.set: SWEEP_SECONDS, partial(_sync, folder): settings.team.every})
        )
        log.info("started", folder=str(folder), watch=watch)
        service.run()
    log.info("stopped")
