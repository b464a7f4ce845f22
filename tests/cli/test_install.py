import json
import os
import shutil
import subprocess
import tomllib

import pytest
import yaml

from tests.conftest import EXECUTABLE
from tests.sources.forms import snapshot

CONFIG = """\
# 我的设置
model:
  default: "gpt-x"   # the cheap one
approvals:
  mode: off
toolsets:
  - web
"""
THEIR_JOB = {"id": "abc", "name": "备份", "prompt": "Back up.", "unknown_field": [1]}


@pytest.fixture
def home(user_home, monkeypatch):
    home = user_home / "飞书 bot"
    monkeypatch.setenv("HERMES_HOME", str(home))
    (home / "cron").mkdir(parents=True)
    (home / "config.yaml").write_text(CONFIG, encoding="utf-8")
    (home / "cron" / "jobs.json").write_text(json.dumps({"jobs": [THEIR_JOB]}), encoding="utf-8")
    return home


@pytest.fixture(autouse=True)
def no_service_manager(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


def jobs(home):
    return json.loads((home / "cron" / "jobs.json").read_bytes())["jobs"]


def tick_command(home):
    return json.loads((home / "scripts" / "skillgauge_tick.json").read_bytes())["command"]


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"
    }


def test_the_language_given_to_install_is_that_of_chat(cli, home, data_folder):
    data_folder.mkdir(parents=True, exist_ok=True)
    (data_folder / "config.toml").write_text("# mine\n[notify]\ndigest = 'off'\n", encoding="utf-8")
    assert "lang" in cli("install", "--lang", "zh").stdout
    assert "没有" in cli("install").stdout
    kept = (data_folder / "config.toml").read_text("utf-8")
    assert "# mine" in kept and tomllib.loads(kept)["lang"] == "zh"
    cli("install", "--lang", "en")
    assert "nothing changed" in cli("install").stdout


def test_a_reader_that_has_gone_leaves_no_part_half_made(cli, home):
    def run_unread(command):
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as pipe:
            env = os.environ | {"PYTHONUNBUFFERED": "1"}
            return subprocess.run(
                [EXECUTABLE, command], stdout=pipe, stderr=subprocess.PIPE, env=env, check=False
            ).stderr

    assert run_unread("install") == b""
    assert "nothing changed" in cli("install").stdout
    assert run_unread("uninstall") == b""
    assert jobs(home) == [THEIR_JOB] and not (home / "plugins" / "skillgauge").exists()


def test_install_says_what_it_did_and_a_second_run_changes_nothing(cli, home, data_folder):
    (home / "hooks" / "skill-eval").mkdir(parents=True)
    said = cli("install", "--deliver", "feishu", env=os.environ | {"PYTHONIOENCODING": "gbk"}).stdout
    for part in (
        "hooks/skillgauge",
        "plugins/skillgauge",
        "config.yaml",
        "cron/jobs.json",
        "hooks/skill-eval",
    ):
        assert str(home / part) in said
    assert "hermes gateway restart" in said and "No service manager" in said and "--test-message" in said
    assert tomllib.loads((data_folder / "config.toml").read_text("utf-8")) == {"homes": [str(home)]}
    theirs, ours = jobs(home)
    assert theirs == THEIR_JOB and (ours["deliver"], ours["no_agent"]) == ("feishu", True)
    assert tick_command(home)[-2:] == ["tick", "--quiet"]
    before = contents(home)
    assert "nothing changed" in cli("install").stdout
    assert contents(home) == before


def test_options_are_kept_until_they_are_given_again(cli, home):
    cli("install", "--notify", "all", "--deliver", "discord:42")
    cli("install")
    assert (jobs(home)[1]["deliver"], tick_command(home)[-1]) == ("discord:42", "tick")
    cli("install", "--notify", "problems", "--deliver", "telegram")
    assert (jobs(home)[1]["deliver"], tick_command(home)[-1]) == ("telegram", "--quiet")


@pytest.mark.parametrize(
    "config",
    [
        CONFIG,
        CONFIG.replace("\n", "\r\n"),
        CONFIG + "plugins:\n  enabled:\n    - mine  # keep\n\n# The end.\n",
        "plugins:\n  enabled:\n  - mine\nother:\n  deep: 1\n",
        "plugins:\n  enabled: [a, 'b']\n",
        "# Only a comment.\n",
        "",
    ],
)
def test_uninstall_gives_back_the_users_files_and_keeps_results(cli, home, data_folder, config):
    file = home / "config.yaml"
    file.write_bytes(config.encode())
    file.chmod(0o600)
    data_folder.mkdir()
    (data_folder / "config.toml").write_text("# Mine.\n[scoring]\ncreative = ['x']\n", encoding="utf-8")
    before = contents(home)
    cli("install")
    assert "skillgauge" in yaml.safe_load(file.read_bytes())["plugins"]["enabled"]
    assert tomllib.loads((data_folder / "config.toml").read_text("utf-8"))["homes"] == [str(home)]
    cli("uninstall")
    assert contents(home).keys() == before.keys() and jobs(home) == [THEIR_JOB]
    assert file.read_bytes() == config.encode() and file.stat().st_mode & 0o777 == 0o600
    settings = (data_folder / "config.toml").read_text("utf-8")
    assert "# Mine." in settings and str(home) not in settings
    assert (data_folder / "skillgauge.db").exists()
    assert "Nothing was installed" in cli("uninstall").stdout


def test_an_unevenly_laid_out_config_keeps_its_values_and_comments(cli, home):
    config = "plugins:\n  enabled: [a]  # both\nbase: &b\n     deep: null  # why\n     mode: off\ncopy: *b\n"
    (home / "config.yaml").write_text(config, encoding="utf-8")
    cli("install")
    text = (home / "config.yaml").read_text("utf-8")
    assert yaml.safe_load(text) == yaml.safe_load(config) | {"plugins": {"enabled": ["skillgauge", "a"]}}
    assert "# both" in text and "# why" in text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.yaml", b"api_key: [sk-private\nmodel: x"),
        ("config.yaml", b"plugins:\n  enabled: all\n"),
        ("config.yaml", "# 设置\n".encode("gbk")),
        ("cron/jobs.json", b'{"jobs": [{"id": '),
        ("cron/jobs.json", b'{"jobs": 3}'),
    ],
)
def test_a_broken_file_is_named_and_left_alone(cli, home, name, content):
    (home / name).write_bytes(content)
    said = cli("install", exits=(2,)).stderr
    assert str(home / name) in said and "sk-private" not in said
    assert (home / name).read_bytes() == content
    assert (home / "hooks" / "skillgauge" / "HOOK.yaml").exists()


def test_a_folder_of_copied_transcripts_is_named_and_not_set_up(cli, user_home):
    copies = user_home / ".hermes"
    snapshot(copies / "sessions", "s1", [{"role": "user", "content": "Hello"}])
    assert f"{copies} has no config.yaml" in cli("install", exits=(2,)).stderr
    assert [path.name for path in copies.iterdir()] == ["sessions"]


def test_bad_usage_changes_nothing(cli, user_home, data_folder):
    assert "Found no Hermes home" in cli("install", exits=(2,)).stderr
    assert "not a Hermes home" in cli("install", "--home", user_home, exits=(2,)).stderr
    assert "--deliver takes" in cli("install", "--deliver", "", exits=(2,)).stderr
    assert not data_folder.exists() and not any(user_home.iterdir())


def test_several_homes_share_one_job(cli, home, tmp_path):
    second = shutil.copytree(home, tmp_path / "second")
    cli("install", "--notify", "all")
    cli("install", "--home", second)
    assert (len(jobs(home)), len(jobs(second))) == (2, 1)
    cli("install", "--home", second, "--deliver", "slack")
    assert (len(jobs(home)), len(jobs(second)), tick_command(second)[-1]) == (1, 2, "tick")
    assert "no cron job" in cli("uninstall", "--home", second).stdout
    assert (home / "hooks" / "skillgauge").exists() and not (second / "hooks" / "skillgauge").exists()


def test_a_terminal_is_asked_about_the_test_message(home):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    subprocess.run([EXECUTABLE, "install", "--deliver", "slack"], stdin=terminal, stdout=terminal, check=True)
    os.close(terminal)
    os.close(keyboard)
    assert (home / "scripts" / "skillgauge_tick.greeting").exists()
