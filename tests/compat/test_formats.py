"""Each file in formats/ is a dump of a database that skillgauge wrote at that format. Never edit one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from store.database import Store
from store.migrations import STEPS

SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY name"


def schema(store):
    """Spacing apart, which depends on whether a column was added later."""
    return [(kind, name, "".join(sql.split())) for kind, name, sql in store.rows(SCHEMA)]


@pytest.fixture(params=STEPS)
def old(request, data_folder):
    """Restores a dump, and gives each table's columns and rows."""
    data_folder.mkdir()
    with closing(sqlite3.connect(data_folder / "skillgauge.db")) as db:
        db.executescript(
            (Path(__file__).parent / "formats" / f"{request.param}.sql").read_text(encoding="utf-8")
        )
        names = [name for kind, name, _ in db.execute(SCHEMA) if kind == "table"]
        cursors = {name: db.execute(f"SELECT * FROM {name}") for name in names}
        return {
            name: ([column[0] for column in rows.description], set(rows)) for name, rows in cursors.items()
        }


def test_an_upgrade_keeps_every_row_and_ends_as_a_fresh_database(old, data_folder, tmp_path):
    with Store(data_folder) as upgraded, Store(tmp_path / "fresh") as fresh:
        assert schema(upgraded) == schema(fresh)
        for table, (columns, rows) in old.items():
            listed = ", ".join(f'"{column}"' for column in columns)
            assert rows <= set(upgraded.rows(f"SELECT {listed} FROM {table}")), table


def test_results_open_whole_though_their_transcripts_are_gone(old, cli):
    uses = cli.json("uses")["uses"]
    assert [use["outcome"] for use in uses] == ["unverified"] * 5 + ["failed"] * 3
    assert uses[-1]["attribution"][0]["issue"] == "step 2 failed: error: unknown option --fast"
    assert [alert["kind"] for alert in cli.json("alerts")["alerts"]] == ["worse"]
    assert "deploy-site got worse" in cli("tick").stdout


@pytest.mark.parametrize("command", ["skills", "rebuild"])
def test_a_format_that_was_never_released_is_refused_and_left_alone(command, data_folder, cli):
    with Store(data_folder) as store:
        store.run("PRAGMA user_version = 5")
    before = store.path.read_bytes()
    assert "before the first release (format 5)" in cli(command, exits=(1, 2)).stderr
    assert store.path.read_bytes() == before
