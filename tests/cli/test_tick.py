import json
import os
import subprocess

import pytest

from store.database import Store
from tests.support.hermes_home import DEPLOY, failing, good, say, sh, user, view


def broken(name, error="sitegen: error: unrecognized option --out"):
    skill = view(DEPLOY.replace("deploy-site", name), name)
    return [
        *user("Deploy the site."),
        *skill,
        *sh("npm test"),
        *sh("sitegen build --out dist", error, 2),
        *say("I could not build it."),
    ]


def a_day_passes(folder):
    with Store(folder) as store:
        store.run("UPDATE announced SET at = at - 86401")


def test_the_first_run_is_a_summary_and_then_only_news_is_told(cli, home):
    for turn in (good(), good(), failing()):
        home.add(turn)
    lines = cli("tick").stdout.splitlines()
    assert "3 use(s) of 1 skill(s), 1 failed" in lines[0]
    assert "deploy-site failed" in lines[1] and "--out" in lines[1]
    assert "deploy-site" in cli(*lines[2].split()[-2:]).stdout
    assert cli("tick").stdout == ""
    home.add(good())
    assert cli("tick").stdout.startswith("skillgauge\nScored 1 use(s): deploy-site")


def test_a_cause_is_told_at_most_daily_with_a_count_and_never_under_quiet(cli, home, data_folder):
    def gave_up():
        return failing("error: the page is odd", code=1)

    home.add(gave_up())
    assert cli("tick", "--quiet").stdout == ""
    a_day_passes(data_folder)
    for _ in range(2):
        home.add(gave_up())
    cli("tick")
    for _ in range(2):
        home.add(gave_up())
    assert cli("tick").stdout == ""
    a_day_passes(data_folder)
    assert "deploy-site failed ×2" in cli("tick").stdout


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_no_message_passes_the_limit(cli, home, lang):
    for number in range(30):
        home.add(broken(f"skill-{number}-{'x' * 80}", "error: " + "very long " * 99))
    message = cli("tick", "--lang", lang).stdout
    assert 700 < len(message) <= 1500
    assert "skillgauge status" in message


def test_a_fault_of_ours_is_told_at_its_start_and_then_daily(cli, data_folder):
    data_folder.mkdir()
    (data_folder / "skillgauge.db").write_bytes(b"not a database" * 99)
    assert "skillgauge rebuild" in cli("tick", exits=(1,)).stdout
    assert cli("tick").stdout == ""
    marker = data_folder / "breakdown.json"
    said, at = json.loads(marker.read_bytes())
    marker.write_text(json.dumps([said, at - 86_401]))
    assert "skillgauge rebuild" in cli("tick", exits=(1,)).stdout


def test_an_unreadable_source_is_told_daily(cli, home, data_folder):
    home.database.write_bytes(b"not a database" * 99)
    assert "state.db: corrupt" in cli("tick", "--quiet").stdout
    assert cli("tick").stdout == ""
    a_day_passes(data_folder)
    assert "state.db: corrupt" in cli("tick").stdout


def test_a_dry_run_changes_nothing(cli, home, data_folder):
    home.add(failing())
    message = cli("tick", "--dry-run").stdout
    assert not data_folder.exists()
    assert cli("tick").stdout == message != ""
    home.add(good())
    before = {file: file.read_bytes() for file in data_folder.iterdir()}
    assert "Scored 1" in cli("tick", "--dry-run").stdout
    assert {file: file.read_bytes() for file in data_folder.iterdir()} == before


def test_filters_leave_the_rest_for_later_and_once_tells_again(cli, home):
    for name in ("alpha", "beta", "gamma"):
        home.add(broken(name))

    def named(*options):
        message = cli("tick", *options).stdout
        return [word for word in ("history", "alpha", "beta", "gamma") if word in message]

    assert named("--skill", "alpha") == ["alpha"]
    assert named("--recent", 1) == ["gamma"]
    assert named() == ["history", "beta"]
    assert named("--mode", "once", "--recent", 2) == ["beta", "gamma"]
    assert named() == []


def test_a_terminal_only_previews(cli, home):
    pty = pytest.importorskip("pty")

    def on_terminal(*options):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            assert cli.start("tick", *options, stdout=terminal, stderr=terminal).wait(120) == 0
            return screen.read(4096)

    home.add(failing())
    assert b"deploy-site failed" in on_terminal()
    assert "deploy-site failed" in cli("tick").stdout
    assert b"deploy-site failed" in on_terminal("--mode", "once")
    assert cli("tick").stdout == ""


def test_racing_ticks_tell_once(cli, home):
    for _ in range(5):
        home.add(failing())
    ticks = [cli.start("tick", stdout=subprocess.PIPE, encoding="utf-8") for _ in range(4)]
    [message] = filter(None, [tick.communicate(timeout=120)[0] for tick in ticks])
    assert "5 of 5 uses" in message
    assert [tick.returncode for tick in ticks] == [0] * 4


def test_a_gbk_console_gets_utf8(cli, home):
    home.add(broken("部署🚀"))
    assert "部署🚀 失败" in cli("tick", "--lang", "zh", env=os.environ | {"PYTHONIOENCODING": "gbk"}).stdout


def test_secrets_and_mentions_do_not_reach_chat(cli, home):
    key = "sk-ant-api03-" + "aB3x" * 10
    home.add(broken("deploy", f"error: @everyone <!here> [SILENT] MEDIA:a.png {key}"))
    message = cli("tick").stdout
    assert "everyone" in message
    assert [text for text in ("aB3xaB3x", "@", "<!", "[SILENT]", "MEDIA:") if text in message] == []
