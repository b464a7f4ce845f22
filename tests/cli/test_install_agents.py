import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from skillgauge_cli.setup.turn_hook import shell_line
from store.database import Store
from store.registry import note_oddities

THEIRS = {"env": {"名": "值"}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
CONFIG = '# 我的设置\r\nmodel = "x"  # cheap\r\n\r\n[tui]\r\nnotify = true\r\n'


@pytest.fixture
def home(user_home):
    home = user_home / "我的 $agent's"
    home.mkdir()
    return home


@pytest.fixture
def install(cli, home, monkeypatch):
    def install(agent, **options):
        monkeypatch.setenv("CODEX_HOME" if agent == "codex" else "CLAUDE_CONFIG_DIR", str(home))
        return cli("install", "--agent", agent, "--no-service", **options)

    return install


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def inbox(folder):
    with closing(sqlite3.connect(folder / "skillgauge.db")) as database:
        return database.execute("SELECT home, session_id, inlet, turn FROM inbox").fetchall()


def stop_hook(file):
    line = json.loads(file.read_bytes())["hooks"]["Stop"][-1]["hooks"][0]["command"]
    return line if os.name == "nt" and file.name == "hooks.json" else ["bash", "-c", line]


def fire(command, event=b""):
    done = subprocess.run(
        command, input=event, capture_output=True, shell=isinstance(command, str), timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude-code", "settings.json", json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"),
        ("claude-code", "settings.json", '\ufeff{\r\n\t"model": "x"\r\n}\r\n'),
        ("claude-code", "CLAUDE.md", "No settings yet."),
        ("codex", "config.toml", CONFIG),
        ("codex", "config.toml", 'notify = ["mine"]\n'),
    ],
)
def test_twice_changes_nothing_and_uninstall_restores_every_byte(cli, install, home, agent, name, text):
    (home / name).write_bytes(text.encode())
    before = contents(home)
    assert "[notify] urls" in install(agent).stdout
    installed = contents(home)
    assert home / "skills/skillgauge/SKILL.md" in installed
    assert "nothing changed" in install(agent).stdout
    assert contents(home) == installed
    assert "cron" not in {check["name"] for check in cli.json("doctor")["checks"]}
    cli("uninstall")
    assert contents(home) == before


def test_the_hook_reports_a_turn_and_is_silent_whatever_goes_wrong(install, home, data_folder):
    install("claude-code")
    command, event = stop_hook(home / "settings.json"), b'{"session_id": "s1"}'
    for sent in (event, b"", b"[]", b"\xff", b'{"session_id": 3}'):
        fire(command, sent)
    with subprocess.Popen(command, stdin=subprocess.PIPE) as never_told:
        assert never_told.wait(60) == 0
    with closing(sqlite3.connect(data_folder / "skillgauge.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        fire(command, event)
    (home / "hooks/skillgauge/turn_end.py").unlink()
    fire(command, event)
    assert inbox(data_folder) == [(str(home), "s1", "hook", None)]


def test_codex_gets_notify_only_while_it_is_free(cli, install, home, data_folder):
    config, mine = home / "config.toml", 'notify = ["mine"]\n'
    assert "/hooks in Codex" not in install("codex").stdout
    fire([*tomllib.loads(config.read_text("utf-8"))["notify"], '{"thread-id": "t1"}'])
    config.write_text(mine, "utf-8")
    assert "install --agent codex" in cli("doctor", exits=(1,)).stdout
    assert "/hooks in Codex" in install("codex").stdout
    assert config.read_text("utf-8") == mine
    fire(stop_hook(home / "hooks.json"), b'{"session_id": "t2"}')
    assert [row[1] for row in inbox(data_folder)] == ["t1", "t2"]


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [("claude-code", "settings.json", text) for text in ("{", "[]", '{"hooks": {"Stop": [1]}}')]
    + [("codex", "config.toml", "model = ")],
)
def test_a_malformed_file_is_named_and_left_alone(install, home, agent, name, text):
    (home / name).write_text(text, "utf-8")
    assert str(home / name) in install(agent, exits=(2,)).stderr
    assert (home / name).read_text("utf-8") == text


def test_agents_are_set_up_and_removed_apart(cli, user_home):
    for name in (".claude", ".codex"):
        (user_home / name).mkdir()
    assert cli.json("doctor")["passed"]
    assert "--agent" in cli("install", "--no-service", exits=(2,)).stderr
    for agent in ("claude-code", "codex"):
        cli("install", "--agent", agent, "--no-service")
    cli("uninstall", "--agent", "codex")
    assert not contents(user_home / ".codex")
    assert (user_home / ".claude/settings.json").exists()
    assert cli.json("doctor")["passed"]


def test_doctor_counts_what_was_passed_over(cli, install, home, data_folder):
    install("claude-code")
    with Store(data_folder) as store, store.transaction():
        note_oddities(store, str(home), "s1", {"hologram": 3})
    assert "hologram: 3" in cli("doctor").stdout


def test_windows_paths_are_quoted_for_each_shell():
    paths = PureWindowsPath(r"C:\Program Files\python.exe"), PureWindowsPath(r"C:\张&三\h.py")
    assert shell_line(*paths, cmd=True).startswith('C:/"Program Files/python.exe" -I -S C:/"张&三/h.py" ')
    assert shell_line(*paths, cmd=False).startswith("'C:/Program Files/python.exe' -I -S 'C:/张&三/h.py' ")


@pytest.mark.skipif(os.name == "nt", reason="links to Python")
@pytest.mark.parametrize("shell", [("bash", "-c"), ("pwsh", "-NoProfile", "-Command")], ids=lambda s: s[0])
def test_the_windows_line_reports_a_turn_and_never_blocks(install, home, data_folder, shell):
    if not shutil.which(shell[0]):
        pytest.skip(f"needs {shell[0]}")
    install("claude-code")
    python, script = home / "py (x86) & “3”", home / "hooks/skillgauge/turn_end.py"
    python.symlink_to(Path(sys.executable).resolve())
    command = [*shell, shell_line(python, script, cmd=True)]
    fire(command, b'{"session_id": "s1"}')
    fire([python, script, ";", "exit", "0", "#"], b'{"session_id": "as cmd.exe calls it"}')
    assert [row[1] for row in inbox(data_folder)] == ["s1", "as cmd.exe calls it"]
    for gone in (script, python):
        gone.unlink()
        done = subprocess.run(command, input=b"{}", capture_output=True, timeout=60)
        assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.parametrize(
    "line",
    [
        r'"C:\a b\python.exe" -I -S "C:\a b\hooks\skillgauge\turn_end.py" 2>NUL || exit 0',
        "'C:/a b/python.exe' -I -S 'C:/a b/hooks/skillgauge/turn_end.py' 2>/dev/null || exit 0",
        shell_line(
            PureWindowsPath("C:/p.exe"), PureWindowsPath("C:/$ b/hooks/skillgauge/turn_end.py"), cmd=True
        ),
    ],
)
def test_a_line_in_any_released_form_is_replaced_and_removed(cli, install, home, line):
    file = home / "settings.json"
    settings = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": line}]}]}})
    file.write_text(settings, "utf-8")
    install("claude-code")
    assert file.read_text("utf-8").count("turn_end.py") == 1
    fire(stop_hook(file))
    file.write_text(settings, "utf-8")
    cli("uninstall")
    assert json.loads(file.read_bytes()) == {}
