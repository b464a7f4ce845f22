import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support.command")

from tests.support.command import EXECUTABLE, Cli  # noqa: E402, F401
from tests.support.hermes_home import Home  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent
# A test is in the slow tier if it is marked `slow` or `agent`, lies here, or takes one of these fixtures.
SLOW_PATHS = ("tests/e2e", "tests/faults", "tests/test_accuracy.py")
SLOW_FIXTURES = {"browser", "cluster", "embedder"}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def is_slow(test):
    return (
        test.get_closest_marker("agent")
        or any(test.path.is_relative_to(ROOT / path) for path in SLOW_PATHS)
        or not SLOW_FIXTURES.isdisjoint(test.fixturenames)
    )


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses.
def pytest_collection_modifyitems(items):
    for test in filter(is_slow, items):
        test.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def signals_reach_commands():
    """A background job ignores SIGINT, and nohup SIGHUP. Commands inherit that, but not a handler."""
    for number in signal.valid_signals() & {signal.SIGINT, getattr(signal, "SIGHUP", None)}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """No test sees the real user's agents, keys or results."""
    home = tmp_path / "user"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("HERMES_", "CLAUDE_", "CODEX_", "XDG_", "ANTHROPIC_", "OPENAI_", "SKILLGAUGE_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "data"))
    return home


@pytest.fixture
def data_folder(tmp_path):
    return tmp_path / "data"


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
