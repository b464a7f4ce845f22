import multiprocessing
import subprocess
import sys

import pytest
from msgspec import structs

from daemon.crew import Crew
from daemon.once import catch_up
from skillgauge.settings import Settings
from skillgauge.sources import open_home
from store.database import Store
from tests.support import claude_home
from tests.support.hermes_home import failing, good, say, user
from tests.support.stored import find_uses

# Its crew inherits the pipe of its output, which therefore ends only when all of them have.
KILLED = """
import multiprocessing, os, sys
from pathlib import Path
from daemon import crew, worker
from daemon.once import catch_up
from skillgauge.settings import Settings
from skillgauge.sources import open_home
from store.database import Store
worker._BATCH, worker._PACE_KNOWN, worker._WORTH_SHARING = 3, 0, 0
crew.usable_cores = lambda: 2
def advance(done, total):
    if multiprocessing.active_children():
        os._exit(9)
catch_up(Store(Path(sys.argv[1])), Settings(), [open_home(Path(sys.argv[2]))], advance=advance)
"""


@pytest.fixture
def homes(home, user_home):
    claude = user_home / ".claude"
    for _ in range(4):
        parent = home.add(good(), end_reason="compression")
        home.add(failing(), parent_session_id=parent)
        home.add([*user("Hello."), *say("Hello.")])
        session = claude_home.write(claude, claude_home.good()).stem
        claude_home.write(claude, claude_home.good(), session=session, agent="a1")
    return [home.path, claude]


@pytest.fixture
def looks(monkeypatch):
    """Every scan counts as long. This gathers what the crews bring back."""
    for name, value in {"_BATCH": 6, "_PACE_KNOWN": 0, "_WORTH_SHARING": 0, "_BATCH_SECONDS": 600}.items():
        monkeypatch.setattr(f"daemon.worker.{name}", value)
    monkeypatch.setattr("daemon.crew.usable_cores", lambda: 2)
    brought, real = [], Crew.look

    def look(*arguments):
        found = real(*arguments)
        brought.extend(found.values())
        return found

    monkeypatch.setattr(Crew, "look", look)
    return brought


def results(folder, homes, advance=None):
    with Store(folder) as store:
        done = catch_up(store, Settings(), [open_home(path) for path in homes], advance=advance)
        uses = [structs.replace(use, eval_time=0) for use in find_uses(store)]
        tables = [store.rows(f"SELECT * FROM {table}") for table in ("evidence", "spend", "runs")]
    return done, uses, tables


def test_a_shared_scan_stores_what_a_lone_one_does(tmp_path, homes, looks):
    alone = results(tmp_path / "alone", homes)
    assert len(alone[1]) >= 12
    assert looks == []
    assert results(tmp_path / "shared", homes, lambda done, total: None) == alone
    assert len(looks) >= 4
    assert None not in looks
    assert multiprocessing.active_children() == []


def test_the_worker_goes_on_alone_when_its_crew_is_killed(tmp_path, homes, looks):
    killed = []

    def kill(done, total):
        for process in multiprocessing.active_children():
            process.kill()
            killed.append(process)

    assert results(tmp_path / "shared", homes, kill) == results(tmp_path / "alone", homes)
    assert killed


def test_the_crew_ends_with_a_worker_that_is_killed(home, data_folder):
    for _ in range(9):
        home.add(good())
    command = [sys.executable, "-c", KILLED, data_folder, home.path]
    assert subprocess.run(command, stdout=subprocess.PIPE, timeout=120, check=False).returncode == 9
