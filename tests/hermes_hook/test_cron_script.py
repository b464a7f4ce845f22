"""The installed cron script, around commands that behave in each way that `tick` can."""

import json
import os
import subprocess
import sys

import pytest

from skillgauge_cli.context import App
from skillgauge_cli.setup.cron import CronJob


@pytest.fixture
def job(installation):
    installation.home.mkdir()
    job = CronJob(App.load(), installation.home)
    list(job.install())
    return job


def run(job, code=None, command=None, **env):
    link = job.script.with_suffix(".json")
    command = command or [sys.executable, "-c", f"import os, sys; {code}"]
    link.write_text(json.dumps(json.loads(link.read_bytes()) | {"command": command}), encoding="utf-8")
    done = subprocess.run([sys.executable, "-S", job.script], capture_output=True, env=os.environ | env)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_output_is_passed_on_with_exit_0_even_from_a_fault(job):
    assert run(job, "print('database locked'); sys.exit(1)") == b"database locked"
    assert run(job, "print('a log line', file=sys.stderr)") == b""


def test_the_command_gets_our_folder_and_sees_every_home(job):
    code = "print(ascii([os.environ['SKILLGAUGE_HOME'], os.environ.get('HERMES_HOME')]))"
    seen = run(job, code, SKILLGAUGE_HOME="elsewhere", HERMES_HOME=str(job.home))
    assert seen.decode() == ascii([str(job.app.folder), None])


@pytest.mark.parametrize(("locale", "expected"), [("C.UTF-8", "⚠ 周报 failed"), ("C", "? ?? failed")])
def test_news_is_encoded_as_hermes_will_decode_it(job, locale, expected):
    job.script.with_suffix(".json").write_bytes(b'{"folder": "data", "complaint": "{cause}"}')
    code = f"sys.stdout.buffer.write({'⚠ 周报 failed'.encode()!r})"
    assert run(job, code, LC_ALL=locale, PYTHONUTF8="0", PYTHONIOENCODING="utf-16") == expected.encode()


def test_a_crash_is_told_when_it_starts_and_then_daily(job):
    crash = "raise KeyError('gone')"
    assert run(job, crash) == b"skillgauge can't run (KeyError: 'gone'). Run `skillgauge doctor`."
    assert run(job, crash) == b""
    os.utime(job.script.with_suffix(".fault"), (0, 0))
    assert b"KeyError" in run(job, crash)
    assert run(job, "pass") == b""
    assert b"FileNotFoundError" in run(job, command=["/no/such/python"])


def test_the_test_message_is_sent_once(job):
    job.send_test_message()
    assert b"skillgauge is set up" in run(job, "pass")
    assert run(job, "pass") == b""
