"""The command in a process of its own, with a fault aimed at it.

Processes are forked from a server that has done the imports, so that a fault lands in work, not in start-up.
"""

import ctypes
import datetime
import os
import signal
import sqlite3
import sys
import threading
import time
from dataclasses import dataclass

from skillgauge_cli.main import main

# The first of these on the stack, from the inside, names the work that a kill landed in.
_WORK = {
    "migrate": "migration",
    "sweep": "sweep",
    "claim": "claim",
    "_look": "reading and measuring",
    "_work": "storing",
    "examine": "alerts",
    "announce": "announcing",
    "catch_up": "other work",
    "_beat": "other work",
    "_upgrade": "migration",
}


@dataclass
class Aim:
    """At the SQL statement of this `number` among those that start with `prefix`: `kill` or `pause`."""

    action: str
    number: int
    prefix: str = ""
    delay: float = 0


def run(arguments, env, stem, aim, clock, pipe):
    os.environ.clear()
    os.environ.update(env)
    for descriptor, ending in ((1, "out"), (2, "err")):
        os.dup2(os.open(f"{stem}.{ending}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    _obey_permissions()
    _follow(clock)
    if aim:
        _arm(aim, pipe)
    if arguments[0] == "daemon":
        import daemon.service

        daemon.service.SWEEP_SECONDS = float(env.get("FAULT_SWEEP_SECONDS", 600))
    sys.argv = ["skillgauge", *arguments]
    main()


def _obey_permissions():
    """Root without capabilities is bound by a file's mode like anyone else."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


def _follow(clock):
    """The wall clock runs `clock.value` seconds ahead, which the test may change at any time."""
    real = time.time
    time.time = lambda: real() + clock.value

    class Shifted(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.datetime.fromtimestamp(time.time(), tz)

    for name in ("apscheduler.schedulers.base", "apscheduler.triggers.interval"):
        __import__(name)
        sys.modules[name].datetime = Shifted


def _arm(aim, pipe):
    connect, left = sqlite3.connect, aim.number

    def kill():
        frame = sys._current_frames()[threading.main_thread().ident]
        while frame and frame.f_code.co_name not in _WORK:
            frame = frame.f_back
        pipe.send(_WORK[frame.f_code.co_name] if frame else "outside the work")
        os.kill(os.getpid(), signal.SIGKILL)

    def on_statement(sql):
        nonlocal left
        if not sql.lstrip().startswith(aim.prefix):
            return
        left -= 1
        if left:
            return
        if aim.action == "pause":
            pipe.send("paused")
            pipe.recv()
        elif aim.delay:
            sys.setswitchinterval(1e-4)
            threading.Timer(aim.delay, kill).start()
        else:
            kill()

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(on_statement)
        return connection

    sqlite3.connect = traced
