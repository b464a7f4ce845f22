"""What `scan`, `skills`, `evaluate`, `alerts` and chat make of findings."""

import random
import re
import time

import pytest
from rich.cells import cell_len

from daemon.forgetting import prune_evidence
from daemon.push import push
from skillgauge.settings import Notify, Settings
from store.database import Store
from tests.support.broken_edit import EDITED, broken
from tests.support.hermes_home import DEPLOY, CurrentHome, failing, good, say, user, view
from tests.support.worked_round import uses_until_told, worked_round


@pytest.fixture
def chat(cli, home):
    """What the default installation sends, once its first message is behind it."""
    home.install()
    for _ in range(8):
        home.add(good())
    assert cli("tick", "--quiet").stdout == ""
    return lambda: cli("tick", "--quiet").stdout


def go_wrong(home, times=2):
    home.install(EDITED)
    for _ in range(times):
        home.add(worked_round())


def many_broken(home, stem):
    for name in (f"{stem}{number}" for number in range(7)):
        for _ in range(2):
            use = worked_round()
            use[1:3] = view(EDITED.replace("deploy-site", name), name)
            home.add(use)


@pytest.mark.parametrize("seed", range(5))
def test_an_edit_that_is_always_worked_round_is_told_within_five_uses(seed, tmp_path):
    assert uses_until_told(random.Random(seed), tmp_path, most=5)


def test_a_finding_is_told_once_when_it_opens_and_once_when_it_is_fixed(cli, home, chat):
    go_wrong(home)
    message = chat()
    assert message.count("•") == 1
    reply = re.fullmatch(r"Reply “skillgauge (fix \w+)” to make this change.", message.splitlines()[-1])
    assert "--fast" in cli(*reply[1].split(), "--dry-run").stdout
    home.add(worked_round())
    assert chat() == ""
    home.install()
    assert "• Fixed: deploy-site" in chat()
    assert chat() == ""


def test_one_that_is_over_when_first_seen_is_never_told(home, chat):
    for _ in range(4):
        home.add(broken())
    assert chat() == ""


@pytest.mark.parametrize("command", ["dismiss", "mute"])
def test_a_silenced_one_is_never_told(cli, home, chat, command):
    go_wrong(home)
    cli("scan")
    [finding] = cli.json("findings")["findings"]
    cli(command, finding["id"] if command == "dismiss" else "deploy-site")
    assert chat() == ""
    home.install()
    assert chat() == ""


def test_the_alert_on_a_broken_step_is_no_second_message_and_shows_its_present_state(cli, home, chat):
    home.install(EDITED)
    messages = []
    for _ in range(5):
        home.add(broken())
        messages.append(chat())
    assert [bool(message) for message in messages] == [False, True, False, False, False]
    [alert], [finding] = cli.json("alerts")["alerts"], cli.json("findings")["findings"]
    assert (alert["state"], alert["finding"]) == ("open", finding["id"])
    assert "since then 2 of the last 2 failed" in alert["detail"]
    home.install()
    chat()
    assert "that is over" in cli("alerts").stdout


def test_an_outage_is_one_message_and_its_end_another(cli, user_home):
    home, names = CurrentHome(user_home / ".hermes"), ("alpha", "beta", "gamma")

    def run_all(times, ending):
        for name in names * times:
            home.add(user("Go."), view(DEPLOY.replace("deploy-site", name), name), ending)
        return [line for line in cli("tick").stdout.splitlines() if line.startswith("•")]

    worked = good()[3:]
    died = [{"role": "assistant", "content": "", "kind": "failed_turn", "error": "HTTP 503: overloaded"}]
    assert run_all(6, worked) == []
    [opened] = run_all(2, died)
    assert "HTTP 503" in opened
    assert run_all(6, died) == []
    [ended] = run_all(1, worked)
    assert ended.startswith("• Over: ")
    assert "24 runs died of HTTP 503" in cli("scan").stdout


def test_the_first_message_is_a_short_summary(cli, home):
    many_broken(home, "skill")
    message = cli("tick", "--quiet").stdout
    assert message.startswith("skillgauge read your history: 14 use(s) of 7 skill(s)")
    assert (message.count("•"), message.splitlines()[-2]) == (5, "…and 2 more: skillgauge findings")
    assert cli("tick", "--quiet").stdout == ""


def test_a_rebuild_that_loses_the_database_tells_nothing_twice(cli, home, chat, data_folder):
    go_wrong(home)
    assert chat()
    (data_folder / "skillgauge.db").write_bytes(b"not a database" * 999)
    cli("rebuild", exits=(0, 1))
    assert chat() == ""
    home.install()
    assert "Fixed" in chat()


def test_the_daemon_pushes_a_finding_until_every_url_has_it_once(cli, home, chat, data_folder, monkeypatch):
    pytest.importorskip("apprise")
    go_wrong(home)
    cli("scan")
    tried, settings = [], Settings(notify=Notify(urls=("one", "two")))
    monkeypatch.setattr("daemon.push._send", lambda url, body: tried.append((url, body)) or len(tried) != 2)
    with Store(data_folder) as store:
        assert push(store, settings)[1] == 1
        store.run("UPDATE notices SET tried_at = 0")
        assert push(store, settings) == (None, 0)
    assert [url for url, body in tried if "--fast" in body] == ["one", "two", "two"]
    assert chat() == ""


@pytest.mark.parametrize(("lang", "stem"), [("en", "long-name-" * 9), ("zh", "很长的名字" * 9)])
def test_scan_fits_one_screen(cli, home, lang, stem):
    many_broken(home, stem)
    lines = cli("scan", "--lang", lang).stdout.splitlines()
    assert sum("(skillgauge fix " in line for line in lines) == 5
    assert len(lines) <= 42 and max(map(cell_len, lines)) <= 100


def test_a_home_with_no_use_is_named_above_the_sample(cli, home):
    home.add(user("Hello."), say("Hello."))
    first, second, *_ = cli("scan").stdout.splitlines()
    assert str(home.path) in first and "SAMPLE" in second


def test_advice_and_verdict_follow_the_finding(cli, home, chat):
    def said():
        advice = cli.json("evaluate", "deploy-site")["advice"]
        return [one["finding"] for one in advice], cli.json("skills")["skills"][0]["verdict"]

    assert said() == ([], "keep")
    go_wrong(home)
    chat()
    [finding] = cli.json("findings")["findings"]
    assert said() == ([finding["id"]], "fix")
    cli("dismiss", finding["id"])
    assert said() == ([], "keep")


def test_a_missing_program_is_advice_but_no_reason_to_fix_the_skill(cli, home, chat):
    for _ in range(5):
        home.add(failing("bash: sitegen: command not found", code=127))
    assert chat().count("•") == 1
    assert len(cli.json("evaluate", "deploy-site")["advice"]) == 1
    assert cli.json("skills")["skills"][0]["verdict"] == "keep"


@pytest.mark.parametrize("loss", ["pruned", "older rubric"])
def test_what_was_not_checked_is_not_called_sound(cli, home, chat, data_folder, loss):
    assert "Nothing needs your attention" in cli("findings").stdout
    with Store(data_folder) as store:
        if loss == "pruned":
            prune_evidence(store, time.time())
        else:
            store.run("UPDATE uses SET lost_calls = NULL")
    for command in (["findings"], ["scan"], ["evaluate", "deploy-site"]):
        shown = cli(*command).stdout
        assert "8 use(s) could not be checked" in shown and "Nothing needs" not in shown
    assert cli.json("skills")["skills"][0]["verdict"] is None


def test_an_open_alert_is_not_contradicted(cli, home, chat):
    home.install(DEPLOY.replace("\n## Rules", "4. Clean up: `rm -rf /*`\n\n## Rules"))
    for command in ("scan", "findings"):
        shown = cli(command).stdout
        assert "skillgauge alerts" in shown and "Nothing needs" not in shown
    assert cli.json("skills")["skills"][0]["verdict"] is None
    home.install()
    assert chat() == ""
    assert "Nothing needs" in cli("findings").stdout
