"""How long the hook holds up Hermes, and how soon a finished turn has its score.

Run from the checkout, after `make test` has installed Hermes: .venv/bin/python -m benchmarks.hook
"""

import argparse
import importlib.util
import os
import runpy
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from daemon import control
from tests.agents.hermes import Hermes, eventually, running
from tests.agents.model import ScriptedModel, answer, load, shell

SKILLGAUGE = [sys.executable, "-m", "skillgauge_cli"]


def time_calls(label: str, call: Callable[[], object], count: int, pause: float) -> None:
    samples = []
    for _ in range(count):
        start = time.perf_counter()
        call()
        samples.append((time.perf_counter() - start) * 1000)
        time.sleep(pause)
    p99 = statistics.quantiles(samples, n=100, method="inclusive")[98]
    print(f"{label}: median {statistics.median(samples):.3f} ms, p99 {p99:.3f} ms, max {max(samples):.3f} ms")


def hook_time(home: Path, database: Path, count: int) -> None:
    """Calls the installed files. Each locked call gets a fresh copy of the hook, so that it starts a writer,
    as it does when turns are seconds apart, and doesn't just join a waiting one's queue."""
    handler = str(home / "hooks" / "skillgauge" / "handler.py")
    event = {"session_id": "benchmark"}
    handle = runpy.run_path(handler)["handle"]
    time_calls("hook, registry free", lambda: handle("agent:end", event), count, 0.01)

    spec = importlib.util.spec_from_file_location("plugin", home / "plugins" / "skillgauge" / "__init__.py")
    plugin = sys.modules["plugin"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(plugin)
    handles, plugins = [runpy.run_path(handler)["handle"] for _ in range(count)], [{} for _ in range(count)]
    for hooks in plugins:
        plugin.register(SimpleNamespace(register_hook=hooks.__setitem__))
    ends = [hooks["on_session_end"] for hooks in plugins]
    with closing(sqlite3.connect(database)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        time_calls("hook, registry locked", lambda: handles.pop()("agent:end", event), count, 0.02)
        time_calls("plugin, registry locked", lambda: ends.pop()(completed=True, **event), count, 0.02)
        time.sleep(3)  # Lets the last writers give up.


def first_value(database: Path, query: str) -> float:
    with closing(sqlite3.connect(database.as_uri() + "?mode=ro", uri=True)) as connection:
        return connection.execute(query).fetchone()[0]


def time_to_score(hermes: Hermes, database: Path, turns: int) -> None:
    """From the time that Hermes gave the turn's last message until the use can be read from our database."""
    hermes.add_skill("note", "## Steps\n\n1. Write the note: `echo hello > note.txt`\n")
    delays = []
    daemon = subprocess.Popen([*SKILLGAUGE, "daemon"], stderr=subprocess.DEVNULL)
    with running(daemon), hermes.gateway() as chat:
        eventually(lambda: control.is_running(database.parent), "the daemon starting")
        for turn in range(turns):
            hermes.model.play([load("note"), shell("echo hello > note.txt"), answer("Written.")])
            chat.tell(f"person{turn}", "Write the note.")
            scores = f"SELECT count(overall_score) > {turn} FROM uses"
            eventually(lambda query=scores: first_value(database, query), "a score")
            scored = time.time()
            # There is no such row, and the benchmark stops, if the score came before the turn's end.
            end = f"SELECT timestamp FROM messages WHERE content = 'Written.' ORDER BY id LIMIT {turn}, 1"
            delays.append(scored - first_value(hermes.home / "state.db", end))
            time.sleep(1)
    print(f"turn's end to score: median {statistics.median(delays):.2f} s, max {max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--turns", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        root = Path(scratch)
        hermes, database = Hermes(root / "hermes", model), root / "data" / "skillgauge.db"
        os.environ.update(HOME=scratch, HERMES_HOME=str(hermes.home), SKILLGAUGE_HOME=str(database.parent))
        subprocess.run([*SKILLGAUGE, "install", "--no-service"], check=True, stdout=subprocess.DEVNULL)
        time_to_score(hermes, database, options.turns)
        hook_time(hermes.home, database, options.calls)


if __name__ == "__main__":
    main()
