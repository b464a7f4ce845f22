"""One daemon for a data folder, and a way to stop it that also works on Windows, which has no SIGTERM."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from skillgauge.errors import SkillgaugeError


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "daemon.lock", mode=0o600)


def stop_request(folder: Path) -> Path:
    return folder / "daemon.stop"


@contextmanager
def sole_instance(folder: Path) -> Iterator[None]:
    lock = _lock(folder)
    try:
        lock.acquire(timeout=1)  # `status` holds it for an instant.
    except Timeout:
        raise SkillgaugeError("a daemon is already running; `skillgauge daemon stop` ends it") from None
    try:
        stop_request(folder).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def is_running(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    try:
        with _lock(folder).acquire(timeout=0.05):
            return False
    except Timeout:
        return True


def stop(folder: Path, patience: float = 60) -> bool:
    """False where none was running."""
    if not is_running(folder):
        return False
    stop_request(folder).touch(mode=0o600)
    deadline = time.monotonic() + patience
    while is_running(folder):
        if time.monotonic() > deadline:
            raise SkillgaugeError("the daemon has not stopped after {patience:g} s", patience=patience)
    stop_request(folder).unlink(missing_ok=True)
    return True
