"""Imported by the fork server alone: one throw-away run loads and compiles all that a command needs."""

import gc
import tempfile
from pathlib import Path

import apscheduler.triggers.interval  # noqa: F401
import pytest  # noqa: F401 - A forked process imports the test runner's script again.

import daemon.service  # noqa: F401
import tests.faults.child  # noqa: F401
from daemon.once import catch_up
from skillgauge.settings import load_settings
from skillgauge.sources import open_path
from skillgauge_cli.main import cli
from store.database import Store
from tests.support.hermes_home import DEPLOY, Home, failing, good

for name in ("scan", "tick", "daemon", "rebuild"):
    cli.get_command(None, name)
with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
    home = Home(Path(folder, "home"))
    home.add(good())
    home.add(failing(text=DEPLOY + "- Be quick."))
    catch_up(store, load_settings(Path(folder)), open_path(home.path))
gc.freeze()
