"""A process that runs one program, and leaves nothing of it behind however its own parent ends.

Run as a script with a scratch folder. It reads one job as a line of JSON and answers with one line. Another
line, or a signal, stops the job. The end of its input does too, and removes the folder: the system closes
that pipe even for a parent that was killed outright.
"""

import ctypes
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

_GRACE = 5  # Seconds between asking and killing.
_PR_SET_CHILD_SUBREAPER = 36


def main(folder: Path) -> None:
    stop = Event()
    for name in ("SIGTERM", "SIGHUP", "SIGINT"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stop.set())
    if sys.platform == "linux":  # A command that detaches itself then becomes our child, and can be found.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        if line := sys.stdin.readline():
            listener = Thread(target=_listen, args=(stop,), daemon=True)
            listener.start()
            ending = _attend(json.loads(line), folder, stop)
            with suppress(OSError):
                os.write(sys.stdout.fileno(), json.dumps(ending).encode() + b"\n")
            listener.join()
    finally:
        remove(folder)


def _listen(stop: Event) -> None:
    for _ in sys.stdin:
        stop.set()
    stop.set()


def _attend(job: dict[str, Any], folder: Path, stop: Event) -> dict[str, Any]:
    began = time.monotonic()
    try:
        process = _start(job, folder)
    except (OSError, ValueError) as error:
        return {"error": str(error)}
    family: set[psutil.Process] = set()
    looked = began
    while (code := process.poll()) is None and not stop.is_set():
        if (now := time.monotonic()) > began + job["timeout"]:
            break
        if now > looked + 1:  # Outside Linux, an orphan is known only by having been seen before.
            family, looked = _alive(family), now
        time.sleep(0.02)
    seconds = time.monotonic() - began
    _end(process.pid, family)
    if code != 0 and job["containers"]:  # An agent that ends well removes its own.
        engine, label = job["containers"]
        _remove_containers(engine, label, job["env"])
    return {"code": code, "seconds": seconds}


def _start(job: dict[str, Any], folder: Path) -> "subprocess.Popen[bytes]":
    with (
        (folder / "stdin").open("rb") as stdin,
        (folder / "stdout").open("wb") as out,
        (folder / "stderr").open("wb") as err,
    ):
        return subprocess.Popen(
            job["arguments"],
            stdin=stdin,
            stdout=out,
            stderr=err,
            cwd=job["workdir"],
            env=job["env"],
            start_new_session=True,
        )


def _alive(seen: set[psutil.Process]) -> set[psutil.Process]:
    """Our descendants, and those that once were."""
    alive = set()
    for process in seen | set(psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.add(process)
    return alive


def _end(group: int, family: set[psutil.Process]) -> None:
    for process in (family := _alive(family)):
        with suppress(psutil.Error):
            process.terminate()
    began = time.monotonic()
    while (family := _alive(family)) and (waited := time.monotonic() - began) < 2 * _GRACE:
        for process in family if waited > _GRACE else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


def _remove_containers(engine: str, label: str, env: dict[str, str]) -> None:
    """Their commands are no descendants of ours, and would run on."""

    def call(*words: str) -> str:
        return subprocess.check_output(
            [engine, *words], stdin=subprocess.DEVNULL, env=env, text=True, timeout=30
        )

    with suppress(OSError, subprocess.SubprocessError):
        if found := call("ps", "--all", "--quiet", f"--filter=label={label}").split():
            call("rm", "--force", *found)


def remove(folder: Path) -> None:
    """Also what a run made read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for inner, folders, files in os.walk(folder):
        for path in (Path(inner, name) for name in (*folders, *files)):
            with suppress(OSError):
                if not path.is_symlink() and (path.is_dir() or sys.platform == "win32"):
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
