"""What can't be read is named, and the rest is scored."""

import os
import shutil
import subprocess

import pytest

from tests.conftest import EXECUTABLE
from tests.support import claude_home
from tests.support.hermes_home import good

RIGHTS = "-dac_override,-dac_read_search"
ROLLOUT = ".codex/sessions/2026/01/02/rollout-2026-01-02T00-00-00-a.jsonl"
SESSION = ".claude/projects/-other/0f0f0f0f-0000-4000-8000-000000000000.jsonl"


def run(*arguments):
    """Root reads anything, so it gives up that right."""
    is_root = os.name == "posix" and os.geteuid() == 0
    if os.name != "posix" or (is_root and not shutil.which("setpriv")):
        pytest.skip("no way to shut a file")
    plain = ["setpriv", f"--bounding-set={RIGHTS}", f"--inh-caps={RIGHTS}"] if is_root else []
    done = subprocess.run([*plain, EXECUTABLE, *arguments], capture_output=True, text=True, input="")
    assert "Traceback" not in done.stderr
    return done


def make(path, data=b"{}\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def shut(path):
    path.chmod(0)
    return path


def test_each_fault_is_named_by_scan_tick_and_doctor(cli, home, user_home):
    home.add(good())
    whole = claude_home.write(user_home / ".claude", claude_home.good())
    faults = [
        lambda: shut(make(user_home / SESSION).parent),
        lambda: shut(make(user_home / ROLLOUT)),
        lambda: shut(make(home.path / "profiles" / "work" / "state.db").parent),
        lambda: make(whole.with_stem("zeroed"), bytes(5000)),
        lambda: make(user_home / ROLLOUT.replace("-a.", "-b."), b"{}\n" + bytes(500)),
        lambda: make(home.path / "sessions" / "session_a.json", bytes(500)),
        lambda: shut(home.path / "sessions"),
    ]
    run("tick")
    for fault in faults:
        path = str(fault())
        assert path[-40:] in run("tick").stdout
        assert path in run("doctor").stdout
    scan = run("scan")
    assert scan.returncode == 2 and path in scan.stderr
    assert len(cli.json("uses")["uses"]) == 2


@pytest.mark.parametrize("name", [".claude", ".codex", ".hermes", ".hermes-work", ".claude/projects"])
def test_a_home_that_is_shut_is_named(user_home, name):
    folder = shut(make(user_home / name / "any").parent)
    scan = run("scan")
    assert scan.returncode == 2 and str(folder) in scan.stderr


def test_a_named_folder_is_read_past_what_is_shut_or_zeroed(cli, tmp_path):
    loose = tmp_path / "loose"
    make(loose / "good.jsonl", claude_home.write(tmp_path / "made", claude_home.good()).read_bytes())
    bad = [shut(make(loose / "a" / "b.jsonl").parent), shut(make(loose / "c.jsonl"))]
    bad.append(make(loose / "d.jsonl", bytes(99)))
    said = run("scan", loose).stderr
    assert all(str(path) in said for path in bad)
    assert len(cli.json("uses")["uses"]) == 1


def test_an_emptied_transcript_is_a_caution(cli, user_home):
    file = make(user_home / SESSION, b"")
    assert f"{file}: is empty" in cli("scan").stderr
