import tarfile
import time
from pathlib import Path

import pytest

from tests.support.broken_edit import EDITED
from tests.support.hermes_home import good, say, user
from tests.support.worked_round import worked_round


@pytest.fixture
def file(cli, home):
    """A skill that worked, and that an edit then broke. Chat has been told."""
    file = home.install() / "SKILL.md"
    for _ in range(3):
        home.add(good())
    cli("tick", "--quiet")
    home.install(EDITED)
    for _ in range(2):
        home.add(worked_round())
    assert "Reply “skillgauge fix " in cli("tick", "--quiet").stdout
    return file


@pytest.fixture
def later(cli, home):
    """Adds conversations that begin after a change and have ended, and returns what chat then hears."""

    def add(parts, count, *options):
        for _ in range(count):
            home.add(parts(), user("What day is it?"), say("Friday."), at=time.time(), pace=0.0001)
        return cli("tick", "--quiet", *options).stdout

    return add


@pytest.fixture
def recorded(cli, shared, tmp_path):
    """A copy of the recorded Hermes home, scanned."""
    with tarfile.open(shared / "histories/homes.tar.xz") as homes:
        homes.extractall(
            tmp_path, [one for one in homes if Path(one.name).parts[:1] == ("hermes",)], filter="data"
        )
    cli("scan", tmp_path / "hermes")
    return tmp_path / "hermes"
