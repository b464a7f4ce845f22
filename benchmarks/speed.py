"""The figures of docs/speed.md: python -m benchmarks.speed BENCH_FOLDER [PART...] (Linux)

BENCH_FOLDER holds the home generator `make_home.py` and the floor `floor.py`. Generated homes are kept in
.cache/bench; they take 1 GB.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks.pages import fill
from benchmarks.timing import SKILLGAUGE, best, isolated, measure
from daemon.examining import examine
from store.database import Store
from tests.support.hermes_home import DEPLOY, Home, good, say, sh, steps, user, view

CACHE = Path(__file__).resolve().parent.parent / ".cache"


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


def idle_tick(bench):
    with tempfile.TemporaryDirectory() as folder:
        env = isolated(folder, HERMES_HOME=generated(bench, 10_000))
        measure([SKILLGAUGE, "tick"], env)
        print(f"tick with nothing new, 10,000 sessions: {best([SKILLGAUGE, 'tick'], env)}")


def many_skills(_):
    with tempfile.TemporaryDirectory() as folder:
        home, env = Home(Path(folder, ".hermes")), isolated(folder)
        for number in range(2000):
            notes = "".join(
                f"- Read setting {number}.{n} before changing it, and say why.\n" for n in range(60)
            )
            home.install(DEPLOY.replace("deploy-site", f"skill-{number}") + notes, f"skill-{number}")
        home.add(good())
        print(f"2,000 installed skills, first scan: {measure([SKILLGAUGE, 'scan'], env)}")
        for command in ("scan", "skills", "tick"):
            print(f"  then {command}: {best([SKILLGAUGE, command], env)}")


def many_uses(bench):
    with tempfile.TemporaryDirectory() as folder:
        env = isolated(folder)
        measure([SKILLGAUGE, "scan", generated(bench, 2000)], env)
        with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts from its parent's.
            apart.submit(multiply, Path(env["SKILLGAUGE_HOME"])).result()
        for command in ("findings", "spend", "skills", "alerts"):
            print(f"100,000 uses, {command}: {best([SKILLGAUGE, command], env)}")
        print(f"100,000 uses, uses --json: {measure([SKILLGAUGE, 'uses', '--json'], env)}")


def multiply(folder):
    with Store(folder) as store:
        fill(store, 100_000)
        examine(store)


def popular_skill(_):
    with tempfile.TemporaryDirectory() as folder:
        home, env = Home(Path(folder, ".hermes")), isolated(folder)
        for _ in range(20):
            home.add(*(good() for _ in range(100)))
        costs = []
        for _ in range(6):
            home.add(good())
            costs.append(measure([SKILLGAUGE, "tick"], env))
    print(f"tick with a new use of a skill that has 2,000: {min(costs[1:])}")


@contextmanager
def daemon():
    """Yields a home, the daemon's process id, and a function that waits for so many uses and counts them."""
    with tempfile.TemporaryDirectory() as folder:
        home, env = Home(Path(folder, ".hermes")), isolated(folder)
        measure([SKILLGAUGE, "tick"], env)
        with subprocess.Popen([SKILLGAUGE, "daemon"], env=env, stderr=subprocess.DEVNULL) as process:

            def scored(count):
                deadline = time.monotonic() + 300
                with closing(sqlite3.connect(f"{folder}/data/skillgauge.db", timeout=30)) as db:
                    while (found := db.execute("SELECT count(*) FROM uses").fetchone()[0]) < count:
                        assert time.monotonic() < deadline, "the daemon stopped scoring"
                        time.sleep(0.02)
                return found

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


def fifty_calls(number):
    parts = (sh(f"make part-{number}-{n}", f"built {n} of {number}") for n in range(46))
    return [*user("Deploy the site."), *view(), *steps(), *chain(*parts), *say("The site is live.")]


def longest_session(_):
    """An agent ends a turn every five seconds. CPU is counted from one stored result to another."""
    with daemon() as (home, pid, scored):
        session = home.add(*map(fifty_calls, range(1000)))
        scored(1000)
        began, before, stored = time.monotonic(), usage(pid)[0], [1000]
        while len(stored) < 3:
            home.add(good(), session=session)
            time.sleep(5)
            if (count := scored(0)) > stored[-1]:
                stored.append(count)
        seconds, (cpu, megabytes) = time.monotonic() - began, usage(pid)
    print(
        f"a session of 50,000 calls being written: {(cpu - before) / seconds:.1%} of a core, "
        f"{megabytes:.0f} MB; {(cpu - before) / 2:.1f} s for each reading, one every {seconds / 2:.0f} s"
    )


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


PARTS = {
    part.__name__: part
    for part in (
        scan,
        idle_tick,
        many_skills,
        many_uses,
        popular_skill,
        long_session,
        longest_session,
        long_run,
    )
}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]).resolve())
