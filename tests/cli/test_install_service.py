"""Service managers are stand-ins that log their arguments: a test must not register a real service."""

import plistlib
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from daemon import control
from skillgauge_cli.setup import managers
from tests.agents.hermes import eventually, running

ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture(autouse=True)
def folder(tmp_path, user_home, monkeypatch):
    (user_home / ".hermes").mkdir()
    (user_home / ".hermes" / "config.yaml").touch()
    folder = tmp_path / '数据 50%h $HOME & "x" <y>'
    monkeypatch.setenv("SKILLGAUGE_HOME", str(folder))
    return folder


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def add(name, fails="never"):
        script = (
            f'#!/bin/sh\necho "$*" >>"$0.log"\ncase "$*" in *{fails}*) echo "no bus" >&2; exit 1;; esac\n'
        )
        (tmp_path / name).write_text(script, encoding="utf-8")
        (tmp_path / name).chmod(0o755)
        return lambda: (tmp_path / f"{name}.log").read_text(encoding="utf-8").splitlines()

    return add


def test_systemd(cli, stand_in, user_home, tmp_path):
    calls, unit = stand_in("systemctl"), user_home / ".config/systemd/user/skillgauge.service"
    cli("install")
    assert calls()[-2:] == ["--user enable skillgauge.service", "--user restart skillgauge.service"]
    assert f'SKILLGAUGE_HOME={tmp_path}/数据 50%%h $HOME & \\"x\\" <y>"\n' in unit.read_text("utf-8")
    assert "installed, but not running" in cli("doctor", exits=(1,)).stdout
    cli("uninstall")
    assert calls()[-1] == "--user disable --now skillgauge.service" and not unit.exists()


@pytest.mark.skipif(not ANALYZE, reason="systemd-analyze is not installed")
def test_systemd_reads_back_the_paths_that_we_wrote(folder, tmp_path, monkeypatch):
    python = tmp_path / "环境 100% $x"
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    unit = tmp_path / "skillgauge.service"
    unit.write_bytes(managers.systemd(folder).definition)
    done = subprocess.run(
        [ANALYZE, "verify", unit], env={"SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert f"Environment: SKILLGAUGE_HOME={folder}\n" in done.stdout


def test_launchd(cli, stand_in, user_home, folder):
    calls, file = stand_in("launchctl"), user_home / "Library/LaunchAgents/skillgauge.plist"
    cli("install")
    agent = plistlib.loads(file.read_bytes())
    assert agent["EnvironmentVariables"] == {"SKILLGAUGE_HOME": str(folder)}
    with running(subprocess.Popen(agent["ProgramArguments"], env=agent["EnvironmentVariables"])):
        eventually(lambda: control.is_running(folder), "the daemon starting")
        cli("uninstall")
        assert not control.is_running(folder)
    assert [call.split()[0] for call in calls()] == ["print", "bootstrap", "bootout"] and not file.exists()


def test_the_windows_task_starts_the_daemon_in_our_folder(folder):
    task = ElementTree.fromstring(managers.task_scheduler(folder).definition)
    command = shlex.split(f"{task.findtext('.//{*}Command')} {task.findtext('.//{*}Arguments')}")
    with running(subprocess.Popen(command, env={})):
        eventually(lambda: control.is_running(folder), "the daemon starting")
    assert (folder / "daemon.log").exists()


def test_systemctl_without_a_user_manager_is_no_error(cli, stand_in, user_home):
    calls = stand_in("systemctl", fails="--user")
    assert "No service manager" in cli("install").stdout
    assert len(calls()) == 1 and not (user_home / ".config").exists()


def test_a_service_that_does_not_start_is_an_error(cli, stand_in):
    stand_in("systemctl", fails="restart")
    assert "restart skillgauge.service failed: no bus" in cli("install", exits=(2,)).stderr


def test_no_service_leaves_the_manager_alone(cli, stand_in, tmp_path):
    stand_in("systemctl")
    cli("install", "--no-service")
    cli("uninstall")
    assert not (tmp_path / "systemctl.log").exists()
