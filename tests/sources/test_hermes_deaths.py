"""Why a turn of Hermes has no answer."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from skillgauge.sources import open_home
from tests.sources.forms import START, iso, read, snapshot, write
from tests.support.hermes_home import CurrentHome, good, say, sh, slash, user, view

RUN = "cron_ab12_20260101_030000"
QUOTA = {"status_code": 429, "message": "Error code: 429 - {...}", "body": {"message": "quota used up"}}
NOT_PROCESSED = "Your request was not processed. Send it again if you still want me to carry it out."


def dump(home, session, last, error=QUOTA, at=START, serial=1):
    request = {"headers": {"Authorization": "Bearer private"}, "body": {"messages": [last]}}
    record = {"timestamp": iso(at), "session_id": session, "request": request, "error": error}
    return write(home / "sessions" / f"request_dump_{session}_20260101_030000_{serial:06}.json", record)


def endings(path):
    return [(turn.ending, turn.error) for session in read(path)[0] for turn in session.turns]


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (QUOTA, "HTTP 429: quota used up"),
        (
            {"status_code": 401, "body": {"error": {"message": "余额不足\nSee the docs."}}},
            "HTTP 401: 余额不足",
        ),
        ({"type": "APIConnectionError", "message": "Connection error."}, "Connection error."),
        ({"status_code": 502, "body": "<html><title>Bad gateway</title><p>Ray 7"}, "HTTP 502: Bad gateway"),
        (
            {
                "type": "Invalid",
                "status_code": 422,
                "message": "private",
                "body": {"detail": [{"input": "private"}]},
            },
            "HTTP 422: Invalid",
        ),
    ],
)
def test_a_dump_gives_the_line_that_states_the_error(home, error, line):
    messages = good()[:5]
    dump(home.path, home.add(messages), messages[-1], error)
    assert endings(home.path) == [("died", line)]


def test_each_dump_goes_to_the_turn_that_stopped_at_it(tmp_path):
    first, second, third = good()[:5], user("Still there?"), good()[:3]
    snapshot(tmp_path / "sessions", "s", [*first, *second, *third, *good()])
    blocks = [{"type": "tool_result", "tool_use_id": first[-1]["tool_call_id"]}]
    dump(tmp_path, "s", {"role": "user", "content": blocks})
    dump(tmp_path, "s", second[0], {"message": "Timed out."}, serial=2)
    died = [("died", "HTTP 429: quota used up"), ("died", "Timed out.")]
    assert endings(tmp_path) == [*died, ("interrupted", None), ("finished", None)]


def test_a_dump_says_nothing_where_the_turn_went_on_or_nothing_failed(home):
    messages = good()[:7]
    session = home.add(messages)
    dump(home.path, session, messages[2], at=home.clock + 5)
    dump(home.path, session, messages[-1], None, at=home.clock + 5, serial=2)
    dump(home.path, session, {}, serial=3).write_text('{"error": {"mess')
    dump(home.path, home.add(good()), user("Review the conversation above.")[0], at=home.clock + 5)
    assert endings(home.path) == [("open", None), ("finished", None)]


def test_a_dump_that_comes_later_has_the_session_scored_again(cli, home):
    messages = good()[:5]
    session = home.add(messages)
    cli("scan")
    assert [use["outcome"] for use in cli.json("uses")["uses"]] == ["unknown"]
    source = open_home(home.path)
    before = list(source.revisions())
    (touched,) = source.touched([dump(home.path, session, messages[-1])])
    source.close()
    assert touched.key == session and touched not in before
    cli("tick")
    assert [use["outcome"] for use in cli.json("uses")["uses"]] == ["failed"]


@pytest.mark.parametrize(
    ("row", "error"), [({"kind": "failed_turn", "error": "HTTP 503: Busy"}, "HTTP 503: Busy"), ({}, None)]
)
def test_the_notice_of_a_failed_turn_is_no_answer(tmp_path, row, error):
    home = CurrentHome(tmp_path / "home")
    home.add(slash("Go."), [say(NOT_PROCESSED)[0] | row])
    (turn,) = read(home.path)[0][0].turns
    assert (turn.ending, turn.error, turn.replies) == ("died", error, [])


def test_the_scheduler_says_why_a_run_failed_and_names_its_job(home):
    home.add(user("Go."), view(), sh("npm test"), session=RUN, source="cron")
    write(home.path / "cron" / "jobs.json", {"jobs": [{"id": "ab12", "name": "夜间部署"}]})
    source = open_home(home.path)
    before = list(source.revisions())
    assert endings(home.path) == [("open", None)]
    with closing(sqlite3.connect(home.path / "cron" / "executions.db")) as db, db:
        db.execute("CREATE TABLE executions (job_id, status, claimed_at, finished_at, error)")
        for end, error in ((home.clock - 3600, "An earlier run."), (home.clock, "RuntimeError: No credit")):
            times = [datetime.fromtimestamp(at, UTC).isoformat() for at in (end - 60, end)]
            db.execute("INSERT INTO executions VALUES ('ab12', 'failed', ?, ?, ?)", [*times, error])
    assert list(source.revisions()) != before
    source.close()
    (session,) = read(home.path)[0]
    assert (session.job, session.path, session.turns[0].scheduled) == ("夜间部署", str(home.database), True)
    assert endings(home.path) == [("died", "No credit")]


def test_a_run_that_was_closed_without_an_answer_died_and_a_chat_may_not_have(home):
    home.add(good()[:5], session=RUN, source="cron")
    home.add(good()[:5])
    home.sql("UPDATE sessions SET ended_at = ?", home.clock)
    assert endings(home.path) == [("died", None), ("open", None)]
    assert [session.job for session in read(home.path)[0]] == ["ab12", None]
