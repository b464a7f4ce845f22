"""What newer releases of Hermes store differently, and what they keep beside the transcript."""

import hashlib
import json
import os
from datetime import UTC, datetime

import pytest

from skillgauge.sources import open_home
from tests.sources.forms import START, read, snapshot, uses, write
from tests.support.hermes_home import DEPLOY, CurrentHome, failing, good, say, steps, tool, user, view

EDITED = DEPLOY.replace("npm test", "npm run check")
SUMMARY = user("[CONTEXT COMPACTION] Earlier work.")
REVIEW = [*user("Review the conversation above."), *view(name="other"), *say("Nothing to save.")]


@pytest.fixture
def home(user_home):
    return CurrentHome(user_home / ".hermes")


def marked(messages, **flags):
    return [message | flags for message in messages]


def with_uids(messages):
    return [message | {"uid": f"u{place}"} for place, message in enumerate(messages)]


def stub():
    return tool(
        "skill_view", {"success": True, "status": "unchanged", "name": "deploy-site"}, name="deploy-site"
    )


def loads(home):
    turns = [turn for session in read(home.path)[0] for turn in session.turns]
    return [(load.text, load.partial) for turn in turns for call in turn.calls() for load in call.loads]


def install_at(home, at, text=DEPLOY):
    os.utime(home.install(text) / "SKILL.md", (at, at))


def note_edit(home, at, actor):
    before = hashlib.sha256(DEPLOY.encode()).hexdigest()
    entry = {"ts": datetime.fromtimestamp(at, UTC).isoformat(), "actor": actor, "skill": "deploy-site"}
    write(
        home.path / "skills" / ".curator_ledger.jsonl",
        entry | {"before": [{"path": "/x/SKILL.md", "sha256": before}]},
    )
    (home.path / ".curator_backups" / "blobs").mkdir(parents=True)
    (home.path / ".curator_backups" / "blobs" / before).write_text(DEPLOY)


@pytest.mark.parametrize("undone_later", [False, True])
def test_the_tail_that_compaction_keeps_is_undone_only_if_its_copy_is(home, undone_later):
    messages = with_uids([*user("Hello."), *say("Hello."), *good()])
    before = [*marked(messages[:2], active=0, compacted=1), *marked(messages[2:7], active=0)]
    home.add(before, messages[:2], SUMMARY, marked(messages[2:], active=int(not undone_later)))
    _, turn = read(home.path)[0][0].turns
    assert (turn.superseded, turn.gap, len(turn.replies)) == (undone_later, False, 5)


def test_a_repeated_view_has_the_text_of_the_first(home):
    install_at(home, home.clock, EDITED)
    home.add(good(), user("Again."), stub(), steps(), say("Live."))
    assert loads(home) == [(DEPLOY, False)] * 2


def test_a_stub_alone_names_a_version_only_where_the_text_of_that_time_is_sure(home):
    home.add(user("Again."), stub(), steps(), say("Live."))
    assert loads(home) == [("", True)]
    install_at(home, home.clock - 60)
    assert loads(home) == [(DEPLOY, False)]
    install_at(home, home.clock + 60, EDITED)
    assert loads(home) == [(EDITED, True)]
    note_edit(home, home.clock + 60, "agent")
    assert loads(home) == [(DEPLOY, False)]


def test_a_preview_is_completed_only_by_a_text_that_starts_so(home):
    asked, result = view()
    start = result["content"].partition("2. Build")[0]
    home.add(
        user("Go."), [asked, result | {"content": f"{start}\n\n[Truncated: tool response was 9 chars.]"}]
    )
    install_at(home, START, EDITED)
    assert loads(home) == [(DEPLOY.partition("\n2. Build")[0], True)]
    write(home.path / "cache" / "spillover" / f"{result['tool_call_id']}.txt", json.loads(result["content"]))
    assert loads(home) == [(DEPLOY, False)]


def test_each_model_keeps_its_own_bill_with_no_log(home):
    session = home.add(good(), good(), good(), model="first", pace=10)
    start = home.clock - 300
    for bill in (
        ("first", "", 10, 100_000, 10_000, 0.2, start + 20, start + 300),
        ("local", "", 5, 50_000, 5_000, 0, start + 120, start + 200),
        ("first", "title_generation", 1, 99, 9, 5.0, start, start),
    ):
        home.sql("INSERT INTO session_model_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", session, *bill)
    replies = [reply for turn in read(home.path)[0][0].turns for reply in turn.replies]
    assert [reply.model for reply in replies] == ["first"] * 5 + ["local"] * 5 + ["first"] * 5
    assert {reply.usd for reply in replies[5:10]} == {None}
    assert sum(reply.usd or 0 for reply in replies) == pytest.approx(0.2, rel=0.001)


def test_a_review_that_an_old_plugin_reported_interrupts_no_turn(home):
    session = home.add(user("Hello."), say("Hello."))
    source, said = (
        open_home(home.path),
        json.dumps({"calls": [{"at": 1, "seconds": 1}], "ending": "interrupted"}),
    )
    assert source.read(session, {session: [said]}, whole=True).turns[0].ending == "finished"
    source.close()


def test_a_preloaded_skill_is_a_use_once_the_plugin_has_noted_it(cli, home):
    install_at(home, home.clock)
    session = home.add(user("Deploy the site."), steps(), say("Live."))
    noted = {"session_id": session, "skill": "deploy-site", "at": home.clock - 7}
    write(home.path / "logs" / "skillgauge-preloads.jsonl", noted)
    cli("scan")
    (use,) = cli.json("uses")["uses"]
    assert (use["skill_name"], use["skipped"]) == ("deploy-site", None) and use["skill_digest"]


def test_the_curators_records_name_an_editor(cli, home):
    home.add(good())
    note_edit(home, home.clock + 60, "curator")
    home.add(good(EDITED))
    cli("scan")
    assert "Hermes's curator" in cli("history", "deploy-site").stdout


def test_a_snapshot_that_replays_another_goes_on_from_it(tmp_path):
    chat, work = [*user("Hello."), *say("Hello.")], good()
    snapshot(tmp_path, "parent", [*chat, *work[:7]])
    snapshot(tmp_path, "stranger", [*chat, *failing()], START + 30)
    pruned = [work[1], work[2] | {"content": "[skill_view] name=deploy-site (300 chars)"}]
    child = [*chat, *SUMMARY, work[0], *pruned, *work[3:]]
    snapshot(tmp_path, "child", child, START + 70)
    snapshot(tmp_path, "review", [*child, *REVIEW], START + 140)
    found = uses(tmp_path)
    assert [use.session_id for use in found] == ["parent", "stranger"]
    assert (found[0].steps_done, found[0].tool_calls) == (3, 4)


def test_reviews_that_are_the_only_record_give_each_use_before_them_once(tmp_path):
    first = good()
    snapshot(tmp_path, "one", [*first, *REVIEW])
    snapshot(tmp_path, "two", [*first, *user("Now the other site."), *good()[1:], *REVIEW], START + 70)
    assert [(use.session_id, use.skill_name) for use in uses(tmp_path)] == [("one", "deploy-site")] * 2


def test_a_review_of_a_conversation_in_the_database_adds_nothing(home):
    messages = good()
    session = home.add(messages)
    snapshot(home.path / "sessions", "review", [*messages, *REVIEW])
    assert [use.session_id for use in uses(home.path)] == [session]
