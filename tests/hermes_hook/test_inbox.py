"""The installed hook and plugin, in a process that has only the standard library and exits at once."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

PRELUDE = """
import runpy, sys, threading, types
handle = runpy.run_path(sys.argv[1] + "/hooks/skillgauge/handler.py")["handle"]
sys.path.append(sys.argv[1] + "/plugins")
import skillgauge as plugin
hooks = {}
plugin.register(types.SimpleNamespace(register_hook=hooks.__setitem__))
def fire(name, session_id="s", **event):
    assert hooks[name](session_id=session_id, **event) is None
def fail():
    fire("api_request_error", status_code=500, error={"type": "InternalServerError", "message": "sk-secret"})
"""


@pytest.fixture
def agent(installation):
    installation.add_parts()

    def run(code):
        command = [sys.executable, "-I", "-S", "-c", PRELUDE + code, installation.home]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_every_write_survives_an_exit_right_after_it(agent, installation):
    agent("for n in range(100): handle('agent:end', {'session_id': f's{n}', 'message': 'private'})")
    assert installation.rows() == [(str(installation.home), f"s{n}", "hook", None) for n in range(100)]


def test_odd_events_are_ignored(agent, installation):
    agent("handle('agent:end', None); handle('agent:end', {}); fire('on_session_end', session_id=None)")
    assert installation.rows() == []


def test_a_missing_database_is_not_created(agent, installation):
    installation.database.unlink()
    agent("handle('agent:end', {'session_id': 's'})")
    assert list(installation.database.parent.glob("skillgauge.db*")) == []


def test_a_locked_database_drops_the_writes_and_bounds_the_backlog(agent, installation):
    with closing(sqlite3.connect(installation.database)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        backlog = agent(
            "for n in range(5000): handle('agent:end', {'session_id': n + 1})\n"
            "print(len(handle.__globals__['_inbox']._waiting), len(sys._current_frames()))"
        )
    waiting, threads = map(int, backlog.split())
    assert waiting <= 256 and threads <= 2
    assert installation.rows() == []


@pytest.mark.parametrize(
    ("events", "endings"),
    [
        ("fail(); fire('post_api_request'); fire('on_session_end', completed=True)", ["finished"]),
        ("fail(); fire('on_session_end', interrupted=True)", ["interrupted"]),
        ("fire('on_session_end', completed=False)", ["interrupted"]),
        ("fire('on_session_end', turn_exit_reason='max_iterations_reached(9/9)')", ["limit"]),
        ("fail(); fail()", ["died"]),
        ("fail(); fire('on_session_end', completed=False)", ["died"]),
        ("fail(); fire('pre_llm_call'); fire('on_session_end', completed=True)", ["died", "finished"]),
        ("fail(); fire('post_api_request')", []),
    ],
)
def test_a_turn_is_written_once_with_its_ending(agent, installation, events, endings):
    agent(events)
    assert [(turn["ending"], turn["error"]) for turn in installation.turns()] == [
        (ending, "HTTP 500 InternalServerError" if ending == "died" else None) for ending in endings
    ]


def test_a_background_review_is_no_turn(agent, installation):
    agent(
        "review = lambda: (fire('post_api_request'), fire('on_session_end', completed=True))\n"
        "thread = threading.Thread(target=review, name='bg-review'); thread.start(); thread.join()"
    )
    assert installation.rows() == []


def test_a_review_on_a_worker_thread_is_told_by_its_unannounced_turn(agent, installation):
    agent(
        "def turn(turn_id):\n"
        "    fire('pre_llm_call', turn_id=turn_id); fire('post_api_request', turn_id=turn_id)\n"
        "    fire('post_api_request', turn_id='review')\n"
        "    fire('on_session_end', turn_id=turn_id, completed=True)\n"
        "    fire('post_api_request', turn_id='review'); fire('api_request_error', turn_id='review')\n"
        "turn('one'); turn('two')"
    )
    assert [(len(turn["calls"]), turn["ending"]) for turn in installation.turns()] == [(1, "finished")] * 2


def test_only_a_load_that_no_transcript_shows_is_noted(agent, installation):
    (installation.home / "logs").mkdir()
    agent(
        "def load(name, session=''):\n"
        "    fire('on_skill_lifecycle', session, action='loaded', skill_name=name, task_id='s')\n"
        "load('preloaded'); load('typed'); load('viewed', 's')\n"
        "fire('pre_llm_call', user_message='[IMPORTANT: The user has invoked the \"typed\" skill')\n"
        "fire('pre_llm_call', user_message='More.')"
    )
    (line,) = (installation.home / "logs" / "skillgauge-preloads.jsonl").read_text().splitlines()
    assert (json.loads(line)["session_id"], json.loads(line)["skill"]) == ("s", "preloaded")


def test_turns_that_never_end_are_forgotten_oldest_first(agent, installation):
    agent(
        "for n in range(1000): fire('post_api_request', f's{n}')\n"
        "for session in ('s0', 's999'): fire('on_session_end', session, completed=True)"
    )
    assert [len(turn["calls"]) for turn in installation.turns()] == [0, 1]
