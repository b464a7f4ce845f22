import signal
import sys
import time

import pytest

from hermes_hook.handler import INSERT
from store.database import Store
from tests.support.hermes_home import failing, good


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


@pytest.fixture
def start(cli, log):
    started = []

    def daemon(*options):
        started.append(cli.start("daemon", "--log-file", log, *options))
        until(lambda: "event=swept" in log.read_text("utf-8"))
        return started[-1]

    yield daemon
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="no signals")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly(start, log, number):
    daemon = start()
    daemon.send_signal(number)
    assert daemon.wait(60) == 0
    assert "event=stopped" in log.read_text("utf-8")


def test_one_instance_runs_until_it_is_told_to_stop(start, cli):
    daemon = start()
    for command in ("daemon", "rebuild"):
        assert "skillgauge daemon stop" in cli(command, exits=(2,)).stderr
    assert cli.json("status")["daemon"]
    assert "has stopped" in cli("daemon", "stop").stdout
    assert daemon.wait(60) == 0
    assert "No daemon" in cli("daemon", "stop").stdout


@pytest.mark.parametrize("inlet", ["watcher", "hook"])
def test_what_an_inlet_brings_is_scored_and_told_once(start, cli, home, data_folder, inlet):
    missed = home.add(good())
    start(*(["--no-watch"] if inlet == "hook" else []))
    session = home.add(failing())
    with Store(data_folder) as store:
        if inlet == "hook":
            store.run_many(INSERT, [(str(home.path), session, "hook", time.time(), None)] * 2)
        until(lambda: store.value("SELECT count(*) FROM uses") == 2)
        assert dict(store.rows("SELECT session_id, inlet FROM uses")) == {missed: "sweep", session: inlet}
    assert "deploy-site failed (" in cli("tick").stdout
    assert cli("tick").stdout == ""
