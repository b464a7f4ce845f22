"""A home that a container and its host know by different paths."""

import os
import subprocess
import sys

import pytest

from deploy import container
from tests.support.hermes_home import good

pytestmark = pytest.mark.skipif(os.name == "nt", reason="containers run Linux")


@pytest.fixture
def set_up_inside(home, tmp_path):
    """The volume is set up under one path, and then moved to where the host sees it."""
    (home.path / "config.yaml").touch()
    home.add(good())
    inside = home.path.rename(tmp_path / "opt data")
    (inside / "skillgauge").mkdir()
    launcher = container.write_launcher(inside / "skillgauge", sys.executable)
    subprocess.run([launcher, "install", "--no-service", "--home", inside], check=True, input=b"")
    inside.rename(home.path)
    return home.path


def test_the_host_reads_the_history_and_leaves_the_set_up_alone(cli, set_up_inside):
    link = set_up_inside / "plugins" / "skillgauge" / "link.json"
    before = link.read_text()
    assert "opt data/skillgauge/data" in before
    report = cli.json("doctor")
    assert report["passed"] and "inside a container" in report["checks"][-1]["detail"]
    assert "inside a container" in cli("install", "--no-service", exits=(2,)).stderr
    assert "inside a container" in cli("uninstall", "--home", set_up_inside, exits=(2,)).stderr
    assert "Nothing was installed" in cli("uninstall").stdout
    assert link.read_text() == before
    cli("scan")
    assert len(cli.json("uses")["uses"]) == 1


def test_doctor_sees_that_the_job_cannot_reach_the_hosts_installation(cli, home):
    (home.path / "config.yaml").touch()
    cli("install", "--no-service")
    script = home.path / "scripts" / "skillgauge_tick.py"
    link = script.with_suffix(".json")
    installed = link.read_text()
    link.write_text(installed.replace(sys.executable, "/only/on/the/host"))
    subprocess.run([sys.executable, script], check=True, capture_output=True)
    link.write_text(installed)
    (failed,) = [check for check in cli.json("doctor", exits=(1,))["checks"] if check["status"] == "failed"]
    assert "container" in failed["fix"]


def test_a_folder_that_is_no_home_is_left_untouched(tmp_path):
    environment = os.environ | {"HERMES_HOME": str(tmp_path / "typo")}
    done = subprocess.run(
        [sys.executable, container.__file__], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and "not a Hermes home" in done.stderr
    assert not (tmp_path / "typo").exists()
