import re
import subprocess
import time
from contextlib import contextmanager

import pytest

from skillgauge_cli.context import App
from tests.support.dashboard import idle_run, owner
from tests.support.hermes_home import DEPLOY, failing, good

DAY = 86_400
EDITED = DEPLOY.replace("--out <folder>", "--out <folder> --fast").replace("1.0.0", "1.1.0")


@pytest.fixture
def history(cli, home):
    """Twenty good uses, an edit, and six failures at step 2. Returns the uses, oldest first."""
    home.install(EDITED)
    for messages in [good()] * 20 + [failing("error: unknown option --fast", EDITED)] * 6:
        home.add(messages)
    cli("scan")
    return cli.json("uses")["uses"]


@pytest.fixture
def lately(cli, home):
    """Good uses three weeks ago; in this week an edit that fails four times, and a job that idles."""
    home.install(EDITED)
    now = time.time()
    for number in range(8):
        home.add(good(), at=now - (25 - number) * DAY)
    for number in range(12):
        idle_run(home, "Inbox watch", now - 5.4 * DAY + number * DAY / 3)
    for number in range(4):
        home.add(failing("error: unknown option --fast", EDITED), at=now - (5 - number) * DAY)
    cli("scan")


@pytest.fixture
def visit():
    """Makes a client that holds the token."""
    return lambda: owner(App.load())


@pytest.fixture
def serving(cli):
    @contextmanager
    def start(*options):
        with cli.start("serve", "--port", "0", *options, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield re.search(r"http://\S+", server.stdout.readline())[0]
            finally:
                server.terminate()

    return start
