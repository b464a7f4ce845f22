"""The turn-end hook of Claude Code and Codex. It writes the frozen inbox row that `handler.py` writes.

The event is JSON on standard input or, from Codex's `notify`, the last argument. Output or a failure
could make the agent go on with its turn, so there is neither. The sweep makes up a row that is dropped.
"""

import json
import os
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

INSERT = "INSERT INTO inbox(home, session_id, inlet, at, turn) VALUES (?,?,'hook',?,NULL)"
BUSY_SECONDS = 0.25
LIMIT_SECONDS = 1.0


def report() -> None:
    with suppress(Exception):
        # cmd.exe passes on, as arguments, the part of the hook's line that is meant for other shells.
        event = json.loads(sys.argv[-1] if sys.argv[-1].startswith("{") else sys.stdin.buffer.read())
        session = event.get("session_id") or event.get("thread-id")
        if session and isinstance(session, str):
            link = json.loads(Path(__file__).with_name("link.json").read_bytes())
            uri = Path(link["database"]).as_uri() + "?mode=rw"
            with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as database, database:
                database.execute(INSERT, (link["home"], session, time.time()))


if __name__ == "__main__":
    try:
        writer = threading.Thread(target=report, daemon=True)
        writer.start()
        writer.join(LIMIT_SECONDS)
    finally:
        os._exit(0)  # An orderly exit would wait for a read of standard input that never ends.
