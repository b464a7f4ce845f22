"""How the daemon, the homes and the queue stand just now."""

import time
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from daemon import control
from skillgauge import labels
from skillgauge.sources import Source, find_homes
from skillgauge_cli.context import App
from store import registry
from store.database import Store

_MOST_PARKED_SHOWN = 20


class Status(Struct):
    app: App
    is_running: bool
    homes: list[Source]
    queue: registry.QueueHealth
    problems: list[str]

    @classmethod
    def of(cls, app: App) -> "Status":
        homes = find_homes(app.settings)
        with Store(app.folder) as store:
            queue = registry.queue_health(store, time.time())
            found = [problem for home in homes for problem in registry.source_problems(store, str(home.path))]
        return cls(app, control.is_running(app.folder), homes, queue, [one.said(app.lang) for one in found])

    def fields(self) -> dict[str, Any]:
        return {
            "folder": self.app.folder,
            "daemon": self.is_running,
            "homes": [{"agent": home.agent, "path": home.path} for home in self.homes],
            "problems": self.problems,
            **structs.asdict(self.queue),
        }

    def lines(self) -> Iterator[str]:
        tr, queue = self.app.tr, self.queue
        yield tr("Data: {folder}", folder=self.app.folder)
        yield tr("Daemon: running") if self.is_running else tr("Daemon: not running")
        for home in self.homes:
            yield tr("Home: {path} ({agent})", path=home.path, agent=home.agent)
        yield tr(
            "Sessions: {sessions} known, {waiting} waiting, {watching} running or settling",
            sessions=queue.sessions,
            waiting=queue.waiting,
            watching=queue.watching,
        )
        lag = tr("none") if queue.lag_seconds is None else labels.duration(queue.lag_seconds * 1000)
        yield tr("Lag: {lag}", lag=lag)
        for name, at in {"sweep": queue.last_sweep, "tick": queue.last_tick, **queue.last_heard}.items():
            yield tr("Last {inlet}: {time}", inlet=name, time=labels.local_time(at) if at else tr("never"))
        yield tr("Parked: {count}", count=len(queue.parked))
        yield from (f"  {one.session_id}: {one.error}" for one in queue.parked[:_MOST_PARKED_SHOWN])
        yield from (f"! {problem}" for problem in self.problems)
