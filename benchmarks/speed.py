"""The table of docs/speed.md: python -m benchmarks.speed BENCH_FOLDER [PART...] (Linux)

BENCH_FOLDER holds the home generator `make_home.py` and the floor `floor.py`. Generated homes are kept in
.cache/bench; the largest takes 9 GB.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from benchmarks.timing import SKILLGAUGE, isolated, measure
from tests.support.hermes_home import Home, good

CACHE = Path(__file__).resolve().parent.parent / ".cache"
HERMES = CACHE / "hermes/bin/hermes"


def generated(bench, sessions):
    home = CACHE / "bench" / str(sessions)
    if not (home / "truth.json").exists():
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run(
            [sys.executable, bench / "make_home.py", home, f"--sessions={sessions}"],
            check=True,
            capture_output=True,
        )
    return home


def first_scan(home):
    with tempfile.TemporaryDirectory() as folder:
        return measure([SKILLGAUGE, "scan"], isolated(folder, HERMES_HOME=home))


def scan(bench):
    home = generated(bench, 10_000)
    pairs = [
        (first_scan(home), measure([sys.executable, bench / "floor.py", home], os.environ)) for _ in range(3)
    ]
    ours, floor = (min(side) for side in zip(*pairs, strict=True))
    print(
        f"first scan: {ours.cpu:.1f} s, {ours.megabytes:.0f} MB; floor {floor.cpu:.1f} s; ratio "
        f"{ours.cpu / floor.cpu:.2f}"
    )


def insights(bench):
    """On a copy, and the second run: the first builds Hermes's full-text tables."""
    with tempfile.TemporaryDirectory() as folder:
        env = isolated(folder, HERMES_HOME=shutil.copytree(generated(bench, 10_000), Path(folder, "home")))
        _, cost = (measure([HERMES, "insights", "--days", "100"], env) for _ in range(2))
    print(f"hermes insights: {cost.cpu:.1f} s, {cost.megabytes:.0f} MB")


def tenfold(bench):
    small, large = generated(bench, 10_000), generated(bench, 100_000)
    before, big, after = first_scan(small), first_scan(large), first_scan(small)
    print(
        f"100,000 sessions: {big.cpu:.0f} s, {big.megabytes:.0f} MB; "
        f"{2 * big.cpu / (before.cpu + after.cpu):.1f} times 10,000"
    )


def idle_tick(bench):
    seconds = {}
    for sessions in (100, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            env = isolated(folder, HERMES_HOME=generated(bench, sessions))
            seconds[sessions] = min([measure([SKILLGAUGE, "tick"], env).cpu for _ in range(6)][1:])
    print(
        f"idle tick: {seconds[10_000]:.2f} s; {seconds[10_000] / seconds[100]:.2f} times that on 100 sessions"
    )


@contextmanager
def daemon():
    """Yields a home, the daemon's process id, and a function that waits until so many uses are scored."""
    with tempfile.TemporaryDirectory() as folder:
        home, env = Home(Path(folder, ".hermes")), isolated(folder)
        measure([SKILLGAUGE, "tick"], env)
        with subprocess.Popen([SKILLGAUGE, "daemon"], env=env, stderr=subprocess.DEVNULL) as process:

            def scored(count):
                deadline = time.monotonic() + 300
                with closing(sqlite3.connect(f"{folder}/data/skillgauge.db", timeout=30)) as db:
                    while db.execute("SELECT count(*) FROM uses").fetchone()[0] < count:
                        assert time.monotonic() < deadline, "the daemon stopped scoring"
                        time.sleep(0.02)

            try:
                yield home, process.pid, scored
            finally:
                process.terminate()


def long_session(_):
    with daemon() as (home, _, scored):
        session, waits = home.add(*(good() for _ in range(500))), []
        scored(500)
        for turn in range(1, 8):
            time.sleep(3)
            home.add(good(), session=session)
            began = time.monotonic()
            scored(500 + turn)
            waits.append(time.monotonic() - began)
    print(
        f"a new turn after 5,000 messages with 500 uses: median {median(waits):.2f} s, slowest "
        f"{max(waits):.2f} s"
    )


def usage(pid):
    """CPU seconds, and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGE_SIZE"
    ) / 2**20


def long_run(_):
    with daemon() as (home, pid, scored):
        home.clock -= 100 * 86_400
        sizes = {}
        for turns in range(100, 10_001, 100):
            for _ in range(100):
                home.add(good())
            scored(turns)
            sizes[turns] = usage(pid)[1]
        time.sleep(5)
        before = usage(pid)[0]
        time.sleep(60)
        cpu, megabytes = usage(pid)
    print(
        "daemon after 1,000, 5,000 and 10,000 turns:",
        ", ".join(f"{sizes[n]:.0f} MB" for n in (1000, 5000, 10_000)),
    )
    print(f"then idle: {(cpu - before) / 60:.2%} of a core, {megabytes:.0f} MB")


PARTS = {part.__name__: part for part in (scan, insights, tenfold, idle_tick, long_session, long_run)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]).resolve())
