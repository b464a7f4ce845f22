import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.hermes_home import Home

ROOT = Path(__file__).resolve().parent.parent
EXECUTABLE = shutil.which("skillgauge", path=Path(sys.executable).parent)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """No test sees the real user's agents, keys or results."""
    home = tmp_path / "user"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("HERMES_", "CLAUDE_", "CODEX_", "XDG_", "ANTHROPIC_", "SKILLGAUGE_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "data"))
    return home


@pytest.fixture
def data_folder(tmp_path):
    return tmp_path / "data"


class Cli:
    """The installed command, in a process of its own."""

    def __call__(self, *arguments, exits=(0,), **options):
        options.setdefault("input", "")
        done = subprocess.run(
            [EXECUTABLE, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=600, **options
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert done.returncode in exits, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        report = json.loads(self(*arguments, "--json", **options).stdout)
        assert report["schema"] == 1
        return report

    def start(self, *arguments, **options):
        return subprocess.Popen([EXECUTABLE, *map(str, arguments)], stdin=subprocess.DEVNULL, **options)


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture(scope="session")
def shared():
    """Recorded homes and public transcripts, which are kept beside the project and not in it."""
    folder = ROOT.parent / "shared"
    if not (folder / "hermes").is_dir():
        pytest.skip("the reference data is not beside the project")
    return folder


@pytest.fixture
def home(user_home):
    """An empty Hermes home in the usual place."""
    return Home(user_home / ".hermes")
