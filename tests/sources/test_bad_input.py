"""A source that can't be read is named with its cause, and costs no other session its score."""

import json
import sqlite3
from contextlib import closing

import pytest

from skillgauge import SourceError
from tests.sources.forms import exported, gateway, read, snapshot, uses, write
from tests.support.hermes_home import Home, good


def overwrite(home):
    home.database.write_bytes(b"not a database" * 500)


def cut_short(home):
    home.database.write_bytes(home.database.read_bytes()[:6000])


def empty(home):
    home.database.write_bytes(b"")


def rename_column(home):
    home.sql("ALTER TABLE messages RENAME COLUMN content TO body")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(overwrite, "corrupt"), (cut_short, "corrupt"), (empty, "empty"), (rename_column, "messages.content")],
)
def test_a_damaged_database_leaves_the_files_to_be_scored(home, damage, cause):
    home.add(good())
    snapshot(home.path / "sessions", "intact", good())
    damage(home)
    with pytest.raises(SourceError, match=rf"state\.db: .*{cause}"):
        uses(home.path)
    assert [use.session_id for use in uses(home.path, strict=False)] == ["intact"]


def test_a_locked_database_is_read_once_it_is_free(home):
    home.add(good())
    home.sql("PRAGMA journal_mode = DELETE")
    with closing(sqlite3.connect(home.database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SourceError, match=r"state\.db: locked"):
            uses(home.path)
    assert len(uses(home.path)) == 1


def test_a_newer_schema_is_mentioned_and_read(home):
    home.add(good())
    home.sql("UPDATE schema_version SET version = 99")
    home.sql("ALTER TABLE messages ADD COLUMN mood TEXT")
    (problem,) = read(home.path)[1]
    assert (problem.path, problem.serious) == (home.database, False)
    assert "schema 99" in problem.cause
    assert len(uses(home.path)) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "half-written"),
        (b'{"session_id": "bad", "messages": [{"role": "us', "half-written"),
        (b'{"session_id": "bad", "messages": 3}', "no list of messages"),
        ('{"messages": [{"content": "你好"}]}'.encode("gbk"), "utf-8"),
        (b"[]", "not a JSON object"),
        pytest.param(b"[" * 200_000, "nested", id="deep"),
    ],
)
def test_a_bad_snapshot(home, content, cause):
    bad = snapshot(home.path / "sessions", "intact", good()).with_name("session_bad.json")
    bad.write_bytes(content)
    (problem,) = read(home.path)[1]
    assert problem.path == bad
    assert cause in problem.cause
    assert [use.session_id for use in uses(home.path, strict=False)] == ["intact"]


def test_a_bad_line_of_an_export_is_named_by_its_true_number(tmp_path):
    first, last = (json.dumps(exported(name, good())) for name in "ab")
    file = tmp_path / "all.jsonl"
    file.write_text(f"\ufeff{first}\n\n{first[:90]}\n{last}\n", encoding="utf-8")
    with pytest.raises(SourceError, match=r"all\.jsonl: line 3 is not valid JSON"):
        uses(file)
    assert len(uses(file, strict=False)) == 2


def test_a_half_written_last_line_waits(tmp_path):
    file = gateway(tmp_path, "chat", good())
    file.write_bytes(file.read_bytes() + b'{"role": "user", "cont')
    assert [(p.path, p.serious, "half-written" in p.cause) for p in read(file)[1]] == [(file, False, True)]
    assert len(uses(file)) == 1


def test_a_path_with_no_history_says_so(tmp_path):
    other = write(tmp_path / "other" / "package.json", {"name": "site"})
    for path, cause in [(other, "not a transcript"), (other.parent, "holds no"), (tmp_path / "x", "no such")]:
        with pytest.raises(SourceError, match=cause) as raised:
            uses(path)
        assert raised.value.path == path


def test_scan_names_the_damage_scores_the_rest_and_keeps_what_it_had(cli, home, user_home):
    home.add(good(), session="before")
    cli("scan")
    overwrite(home)
    Home(user_home / ".hermes-feishu").add(good(), session="other")
    said = "".join(cli("scan", exits=(0, 1, 2)).stderr.split())
    assert "state.db:corrupt" in said
    assert sorted(use["session_id"] for use in cli.json("uses")["uses"]) == ["before", "other"]
