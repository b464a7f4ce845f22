import json
import sqlite3
from contextlib import closing

import pytest

from skillgauge_cli.context import App
from skillgauge_cli.setup.hermes import Hook, Plugin

# Installed hooks outlive upgrades, so this is spelt out here and not taken from the migrations.
FROZEN_TABLE = """CREATE TABLE inbox(id INTEGER PRIMARY KEY, home TEXT NOT NULL, session_id TEXT NOT NULL,
    inlet TEXT NOT NULL, at REAL NOT NULL, turn TEXT)"""


class Installation:
    def __init__(self, home, folder):
        self.home, self.database = home, folder / "skillgauge.db"
        folder.mkdir()
        with closing(sqlite3.connect(self.database)) as database:
            database.execute(FROZEN_TABLE)

    def add_parts(self):
        for part in (Hook, Plugin):
            list(part(App.load(), self.home).install())
        return self

    def rows(self):
        with closing(sqlite3.connect(self.database)) as database:
            rows = database.execute("SELECT home, session_id, inlet, turn FROM inbox ORDER BY id").fetchall()
        return [(*row[:3], row[3] and json.loads(row[3])) for row in rows]

    def turns(self):
        return [turn for *_, turn in self.rows() if turn]


@pytest.fixture
def installation(tmp_path, monkeypatch):
    folder = tmp_path / "数据 #1 100%?"
    monkeypatch.setenv("SKILLGAUGE_HOME", str(folder))
    return Installation(tmp_path / "我的 hermes", folder)
