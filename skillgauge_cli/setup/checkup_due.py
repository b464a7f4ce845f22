"""What the checkup's cron job runs. A checkup can outlast the time that Hermes gives a script.

So each call returns at once: it prints what the last checkup left to say, and starts the next one apart from
itself when that is due.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from skillgauge.files import write
from skillgauge.redact import excerpt
from skillgauge_cli.context import App

FORTNIGHT = 14 * 24 * 3600
_PYTHON = (sys.executable, "-E", "-P", "-m")
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def look_in(app: App, home: str) -> None:
    news, began = app.folder / "checkup.news", app.folder / "checkup.began"
    with suppress(Timeout), _lock(app, 0):
        if news.exists():
            with open(1, "wb", closefd=False) as stdout:  # pythonw.exe may have no sys.stdout.
                stdout.write(news.read_bytes())
            news.unlink()
        if began.exists() and abs(time.time() - began.stat().st_mtime) < FORTNIGHT:
            return
        began.touch()
        # Replaced by a checkup that ends, so that one that was killed is not taken for a good one.
        write(news, app.tr("The scheduled checkup was cut short. Run: skillgauge checkup").encode())
        subprocess.Popen(
            [*_PYTHON, "skillgauge_cli.setup.checkup_due"],
            env=os.environ | {"HERMES_HOME": home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=_NO_WINDOW,
        )


def work(app: App) -> None:
    with _lock(app, 60):
        done = subprocess.run(
            [*_PYTHON, "skillgauge_cli", "checkup", "--quiet", "--yes", "--fresh"],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            creationflags=_NO_WINDOW,
        )
        text = done.stdout
        if done.returncode not in (0, 1) or "Traceback (most recent" in done.stderr:
            cause = excerpt(done.stderr.strip().rpartition("\n")[2], 300) or f"exit {done.returncode}"
            text = app.tr("The scheduled checkup could not run: {cause}", cause=cause)
        write(app.folder / "checkup.news", text.encode())


def _lock(app: App, patience: float) -> FileLock:
    return FileLock(app.folder / "checkup.lock", timeout=patience)


if __name__ == "__main__":
    look_in(App.load(), sys.argv[1]) if sys.argv[1:] else work(App.load())
