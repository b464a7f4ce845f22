"""Tasks that span turns, sessions and rewritten history."""

import time

import pytest

from tests.sources.forms import read, uses
from tests.support.hermes_home import failing, good, say, sh, steps, tool, user, view

SUMMARY = user("[CONTEXT COMPACTION] The site was being deployed.")


def marked(messages, **flags):
    return [{**message, **flags} for message in messages]


def test_a_use_goes_on_after_the_agents_question(home):
    home.add(user("Deploy the site."), view(), say("To which folder?"), user("dist"), steps(), say("Live."))
    assert [use.steps_done for use in uses(home.path)] == [3]


def test_a_running_turn_waits_and_one_that_stopped_long_ago_is_unknown(home):
    home.add(good()[:5], session="dead")
    home.add(good()[:5], session="running", at=time.time() - 20)
    (use,) = uses(home.path)
    assert use.session_id == "dead"
    assert use.outcome == "unknown"


@pytest.mark.parametrize("columns", [{"model_config": '{"_delegate_from": "root"}'}, {}])
def test_delegated_work_belongs_to_the_use(home, columns):
    handed = tool("delegate_task", {"results": [{"status": "completed"}]}, goal="Ship it.")
    home.add(user("Deploy the site."), view(), handed, say("Live."), session="root", pace=10)
    home.add(user("Ship it."), steps(), say("Ok."), parent_session_id="root", at=home.clock - 20, **columns)
    (use,) = uses(home.path)
    assert (use.session_id, use.steps_done) == ("root", 3)
    assert 76_900 < use.total_tokens <= 77_000


def test_a_skill_that_a_subagent_loads_is_a_use(home):
    home.add(user("Go."), tool("delegate_task", {}, goal="Deploy the site."), say("Live."), session="root")
    home.add(good(), session="child", source="subagent", parent_session_id="root", at=home.clock - 2)
    (use,) = uses(home.path)
    assert (use.session_id, use.steps_done) == ("child", 3)
    assert [[member.id for member in root.family()] for root in read(home.path)[0]] == [["root", "child"]]


def test_compression_in_place_counts_kept_messages_once(home):
    messages = good()
    before = marked(messages[:7], active=0, compacted=1)
    home.add(before, messages[:3], SUMMARY, messages[5:])
    plain = home.add(good())
    compressed, whole = uses(home.path)
    assert whole.session_id == plain
    assert (compressed.steps_done, compressed.tool_calls, compressed.repeats) == (3, whole.tool_calls, 0)


def test_a_second_compression_in_place_counts_them_once_too(home):
    messages = good()
    before = [*messages[:7], *messages[:3], *SUMMARY, *messages[5:9]]
    home.add(marked(before, active=0, compacted=1), messages[:3], SUMMARY, messages[7:])
    (turn,) = read(home.path)[0][0].turns
    assert ([call.status for call in turn.calls()], turn.ending) == (["ok"] * 4, "finished")


def test_compression_into_a_child_session_is_one_use(home):
    messages = good()
    home.add(messages[:7], session="root", end_reason="compression")
    home.sql("UPDATE sessions SET ended_at = ?", home.clock)
    home.add(messages[:3], SUMMARY, messages[5:], parent_session_id="root", at=home.clock)
    (use,) = uses(home.path)
    assert (use.session_id, use.outcome, use.steps_done, use.repeats) == ("root", "unverified", 3, 0)


def test_a_mark_outlives_the_joining_of_a_part_to_its_parent(home, cli):
    messages = good()
    home.add(messages[:3], SUMMARY, messages[5:], session="child", at=home.clock + 100)
    cli("scan", home.path)
    (part,) = cli.json("uses")["uses"]
    cli("mark", part["id"], "wrong")
    home.add(messages[:7], session="root", end_reason="compression", at=home.clock - 100)
    home.sql("UPDATE sessions SET ended_at = ? WHERE id = 'root'", home.clock)
    home.sql("UPDATE sessions SET parent_session_id = 'root' WHERE id = 'child'")
    cli("scan", home.path)
    (use,) = cli.json("uses")["uses"]
    assert (use["session_id"], use["marked"], use["outcome"]) == ("root", "wrong", "failed")
    assert use["overall_score"] <= 2.5


@pytest.mark.parametrize("parent_goes_on", [False, True])
def test_a_branch_adds_only_what_is_new_in_it(home, parent_goes_on):
    history = good()
    home.add(history, session="root")
    config = '{"_branched_from": "root"}'
    home.add(history, failing(), session="branch", parent_session_id="root", model_config=config)
    if parent_goes_on:
        home.add(user("Now publish the blog."), good()[1:], session="root")
    assert [use.session_id for use in uses(home.path)] == ["root", "branch"] + ["root"] * parent_goes_on
    assert [turn.prompt for turn in read(home.path)[0][1].turns] == ["Deploy the site."]


def test_an_undone_use_is_superseded(home):
    home.add(marked(failing(), active=0), good())
    assert [use.skipped for use in uses(home.path)] == ["superseded", None]


def test_a_retry_rewrites_the_rows_and_adds_only_the_new_attempt(cli, home):
    kept = good()
    again = user("Now publish the blog.")
    session = home.add(kept, again, failing()[1:])
    cli("scan")
    home.sql("DELETE FROM messages")
    home.add(kept, again, good()[1:], session=session)
    cli("scan")
    found = cli.json("uses")["uses"]
    assert sorted(use["skipped"] or use["outcome"] for use in found) == ["superseded", *["unverified"] * 2]


def test_the_agents_own_nudge_does_not_end_the_task(home):
    nudge = user("[System: Continue now.]")
    home.add(user("Deploy the site."), view(), sh("npm test"), say(""), nudge, steps()[2:], say("Live."))
    assert [(use.steps_done, use.outcome) for use in uses(home.path)] == [(3, "unverified")]
