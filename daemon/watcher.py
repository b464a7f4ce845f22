"""Notices writes to agents' history."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path

import structlog
from watchdog.events import (
    FileCreatedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from skillgauge.sources import Source

_HISTORY = (".db", ".db-wal", ".json", ".jsonl", ".zst")  # Not `-shm`, which our own reads touch.
_WRITES: list[type[FileSystemEvent]] = [FileModifiedEvent, FileCreatedEvent, FileMovedEvent]

log = structlog.get_logger()


class Watcher(FileSystemEventHandler):
    """Only collects paths. The service's loop takes them, which turns a burst of writes into one look."""

    def __init__(self) -> None:
        self._observer = Observer()
        self._homes: dict[Path, str] = {}
        self._written: set[Path] = set()
        self._guard = threading.Lock()
        self._observer.start()

    def follow(self, sources: Iterable[Source]) -> None:
        """Start afresh, since a watch dies silently with a folder that is replaced."""
        self._observer.unschedule_all()
        self._homes = {}
        for source in sources:
            for folder, recursive in source.watched():
                try:
                    if folder.is_dir():
                        self._observer.schedule(self, str(folder), recursive=recursive, event_filter=_WRITES)
                        self._homes[folder] = str(source.path)
                except OSError as error:
                    log.warning("not watched, only swept", folder=str(folder), error=str(error))

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = os.fsdecode(event.dest_path or event.src_path)
        if path.endswith(_HISTORY):
            with self._guard:
                self._written.add(Path(path))

    def take(self) -> dict[str, list[Path]]:
        """The files written since the last call, by home."""
        with self._guard:
            written, self._written = self._written, set()
        by_home: dict[str, list[Path]] = {}
        for file in written:
            if home := next((self._homes[folder] for folder in file.parents if folder in self._homes), None):
                by_home.setdefault(home, []).append(file)
        return by_home

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
