"""Every form in which Hermes stores a conversation, and every place where it keeps them."""

import json
import sqlite3
from contextlib import closing

import pytest

from skillgauge import Settings
from skillgauge.sources import find_homes
from tests.sources.forms import START, export, exported, gateway, read, snapshot, uses, write
from tests.support.hermes_home import Home, failing, good, say, steps, user, view

FORMS = [snapshot, gateway, export]


def test_the_database_gives_a_use_with_its_time_tokens_and_cost(home):
    session = home.add(good())
    home.add(user("Hello."), say("Hello."))
    (use,) = uses(home.path)
    assert (use.session_id, use.skill_name, use.outcome) == (session, "deploy-site", "unverified")
    assert (use.duration_ms, use.model) == (9000, "test-model")
    assert 54_980 <= use.total_tokens <= 55_000
    assert use.cost_usd == pytest.approx(0.055, rel=0.01)


def test_the_old_schema_stamps_a_turn_as_it_ends_so_its_time_is_unknown(home):
    home.add(good(), pace=0.001)
    for table, column in [("messages", "active"), ("messages", "compacted"), ("sessions", "rewind_count")]:
        home.sql(f"ALTER TABLE {table} DROP COLUMN {column}")
    home.sql("UPDATE schema_version SET version = 11")
    (use,) = uses(home.path)
    assert (use.outcome, use.steps_done, use.duration_ms) == ("unverified", 3, None)


def test_multimodal_content_gives_its_text(home):
    parts = [{"type": "text", "text": "Deploy this."}, {"type": "image_url", "image_url": {"url": "data:"}}]
    home.add(user("\x00json:" + json.dumps(parts)), say("Done."))
    assert read(home.path)[0][0].turns[0].prompt == "Deploy this."


def test_reading_sees_rows_in_the_wal_and_writes_nothing(tmp_path):
    home = Home(tmp_path / "我的 home #1%")
    with closing(sqlite3.connect(home.database)) as hermes:
        hermes.execute("SELECT * FROM sessions").fetchall()
        home.add(good())
        files = [home.database, home.path / "state.db-wal"]
        before = [file.stat().st_mtime_ns for file in files]
        assert len(uses(home.path)) == 1
        assert [file.stat().st_mtime_ns for file in files] == before


@pytest.mark.parametrize("form", FORMS)
def test_a_file_gives_the_same_use_as_the_database(home, tmp_path, form):
    messages = failing()
    file = form(tmp_path / "loose", home.add(messages), messages)
    (stored,), (loose,) = uses(home.path), uses(file)
    for field in ("id", "skill_digest", "outcome", "tool_calls", "tool_errors", "model"):
        assert getattr(loose, field) == getattr(stored, field)


def test_an_export_holds_many_sessions(tmp_path):
    file = write(tmp_path / "all.jsonl", exported("a", good()), exported("b", failing()))
    assert {use.session_id: use.outcome for use in uses(file)} == {"a": "unverified", "b": "failed"}


@pytest.mark.parametrize("form", FORMS)
def test_a_copy_inside_the_home_counts_once_and_a_file_alone_counts_too(home, form):
    messages = good()
    form(home.path / "sessions", home.add(messages, session="both"), messages)
    snapshot(home.path / "sessions", "file_only", good(), START - 600)
    found = uses(home.path)
    assert [use.session_id for use in found] == ["file_only", "both"]
    assert found[1].total_tokens > 50_000


@pytest.mark.parametrize(("form", "order"), [(snapshot, 1), (snapshot, -1), (export, 1), (gateway, -1)])
def test_two_forms_in_separate_scans_count_once_and_the_fuller_stays(cli, home, tmp_path, form, order):
    messages = good()
    file = form(tmp_path / "loose", home.add(messages), messages)
    for path in [home.path, file][::order]:
        cli("scan", path)
    (use,) = cli.json("uses")["uses"]
    assert use["total_tokens"] > 50_000


def test_files_that_are_not_conversations_are_passed_over(home):
    folder, messages = home.path / "sessions", good()
    snapshot(folder, "real", messages)
    snapshot(folder, "review", [*messages, *user("Review the conversation above."), *say("No.")], START + 70)
    write(folder / "sessions.json", {"agent:main": {"session_id": "real"}})
    write(folder / "request_dump_real_1.json", {"session_id": "real", "request": {"messages": messages}})
    assert [use.session_id for use in uses(home.path)] == ["real"]


def test_snapshots_of_a_compressed_conversation_are_joined(tmp_path):
    opening = [*user("Deploy the site."), *view()]
    snapshot(tmp_path / "old", "a", opening)
    rest = [*opening, *user("[CONTEXT COMPACTION] Earlier work."), *steps(), *say("Live.")]
    snapshot(tmp_path / "old", "b", rest, seconds=90)
    assert [(use.session_id, use.steps_done) for use in uses(tmp_path / "old")] == [("a", 3)]


def test_homes_and_profiles_are_found_and_the_variable_replaces_the_usual_places(user_home, monkeypatch):
    usual = [".hermes", ".hermes-feishu", ".hermes/profiles/work"]
    for name in [*usual, "chosen", "chosen/profiles/play", "listed"]:
        Home(user_home / name)
    (user_home / ".hermes-notes").mkdir()

    def found(*homes):
        sources = find_homes(Settings(homes=[str(user_home / name) for name in homes]))
        return sorted(source.path.relative_to(user_home).as_posix() for source in sources)

    assert found() == found(".hermes") == usual
    monkeypatch.setenv("HERMES_HOME", str(user_home / "chosen"))
    assert found("listed") == ["chosen", "chosen/profiles/play", "listed"]


def test_one_scan_scores_every_home_and_a_cloned_profile_adds_only_its_own(cli, home, user_home):
    messages, profile = good(), Home(home.path / "profiles" / "work")
    profile.add(messages, session=home.add(messages, session="cloned"))
    profile.add(good(), session="work")
    Home(user_home / ".hermes-feishu").add(good(), session="feishu")
    cli("scan")
    assert sorted(use["session_id"] for use in cli.json("uses")["uses"]) == ["cloned", "feishu", "work"]
