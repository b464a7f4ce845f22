"""The gateway's `agent:end` hook, and the write to skillgauge's inbox that the plugin shares.

Installed copies outlive upgrades of skillgauge, so the row that they write is a frozen format.
"""

import _thread
import atexit
import json
import sqlite3
import time
from collections import deque
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

INSERT = "INSERT INTO inbox(home, session_id, inlet, at, turn) VALUES (?,?,?,?,?)"
BUSY_SECONDS = 2.0
MAX_WAITING = 256


class Inbox:
    """Writes rows off the caller's thread. A row that can't be written is dropped: the sweep makes it up."""

    def __init__(self, folder: Path, inlet: str) -> None:
        """`folder` is `<home>/hooks/skillgauge` or `<home>/plugins/skillgauge`."""
        self._folder = folder.absolute()
        self._inlet = inlet
        self._waiting: deque[tuple[str, float, object]] = deque(maxlen=MAX_WAITING)
        self._writing = _thread.allocate_lock()
        atexit.register(self.flush)

    def post(self, session_id: str, at: float, turn: object = None) -> None:
        self._waiting.append((session_id, at, turn))
        self._start_writer()

    def flush(self) -> None:
        """Wait for what was posted, since the writer would die with the process."""
        if self._writing.acquire(timeout=BUSY_SECONDS):
            self._write()

    def _start_writer(self) -> None:
        if self._waiting and self._writing.acquire(blocking=False):
            try:
                # Unlike threading.Thread.start, this doesn't wait for the new thread to be scheduled.
                _thread.start_new_thread(self._write, ())
            except RuntimeError:  # Out of threads, or exiting: the next post or flush takes the row.
                self._writing.release()

    def _write(self) -> None:
        with suppress(Exception):
            if posted := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                self._insert(posted)
        self._writing.release()
        self._start_writer()

    def _insert(self, posted: list[tuple[str, float, object]]) -> None:
        link = json.loads((self._folder / "link.json").read_bytes())
        home = str(self._folder.parents[1].resolve())
        rows = [(home, sid, self._inlet, at, json.dumps(turn) if turn else None) for sid, at, turn in posted]
        uri = Path(link["database"]).as_uri() + "?mode=rw"
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as database, database:
            database.executemany(INSERT, rows)


_inbox = Inbox(Path(__file__).parent, "hook")


def handle(event_type: str, context: dict[str, Any]) -> None:
    """Hermes holds back the reply until this returns."""
    with suppress(Exception):
        if session_id := context.get("session_id"):
            _inbox.post(str(session_id), time.time())
