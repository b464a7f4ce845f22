import subprocess
import sys

import pytest

from daemon.batch import Batch
from daemon.once import catch_up
from daemon.sweeping import sweep
from daemon.worker import Worker
from skillgauge.settings import Settings
from skillgauge.sources import open_home
from store import registry
from store.database import Store
from tests.support.hermes_home import good
from tests.support.stored import find_uses

DIES = """
import os, sys
from pathlib import Path
from daemon.once import catch_up
from skillgauge.settings import Settings
from skillgauge.sources import open_home
from store.database import Store
source = open_home(Path(sys.argv[2]))
source.read = lambda *_, **__: os._exit(9)
catch_up(Store(Path(sys.argv[1])), Settings(), [source])
"""


@pytest.mark.parametrize("stage", ["reading", "storing"])
def test_a_failing_session_is_parked_and_blocks_nothing(home, data_folder, cli, monkeypatch, stage):
    bad, fine = home.add(good()), home.add(good())
    source = open_home(home.path)
    owner, name = (type(source), "read") if stage == "reading" else (Batch, "save")
    real = getattr(owner, name)

    def breaks(self, subject, *rest, **options):
        result = real(self, subject, *rest, **options)
        if getattr(subject, "conversation", subject) == bad:
            raise ValueError("odd row")
        return result

    with monkeypatch.context() as broken, Store(data_folder) as store:
        broken.setattr(owner, name, breaks)
        assert catch_up(store, Settings(), [source]).faults == [f"{home.path}: ValueError('odd row')"]
        assert [use.session_id for use in find_uses(store)] == [fine]
    assert f"{bad}: ValueError('odd row')" in cli("status").stdout
    cli("scan")
    assert cli.json("status")["parked"] == []


def test_a_dead_workers_claims_are_taken_over_at_once(home, data_folder):
    sessions = [home.add(good()) for _ in range(3)]
    assert subprocess.run([sys.executable, "-c", DIES, data_folder, home.path], check=False).returncode == 9
    with Store(data_folder) as store:
        assert store.rows("SELECT DISTINCT attempts FROM registry") == [(1,)]
        assert catch_up(store, Settings(), [open_home(home.path)]).faults == []
        assert [use.session_id for use in find_uses(store)] == sessions


def test_a_long_conversation_waits_for_its_next_reading_and_holds_up_no_other(home, data_folder, monkeypatch):
    monkeypatch.setattr("daemon.worker._LONG", 8)
    monkeypatch.setattr("daemon.worker._REST", 10**9)
    long, short = home.add(good(), good()), home.add(good())
    source = open_home(home.path)
    with Store(data_folder) as store:

        def counts():
            return [len(list(find_uses(store, session=one))) for one in (long, short)]

        worker = Worker(store, Settings(), [source])
        for expected in ([2, 1], [2, 2]):
            sweep(store, [source], thorough=True)
            worker.drain()
            assert counts() == expected
            for session in (long, short):
                home.add(good(), session=session)
        assert registry.next_due(store)
        assert store.rows("SELECT DISTINCT attempts FROM registry") == [(0,)]
        catch_up(store, Settings(), [source], thorough=True)
        assert counts() == [4, 3]
