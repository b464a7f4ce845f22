import json

import pytest


@pytest.fixture
def home(user_home, cli):
    home = user_home / ".hermes"
    home.mkdir()
    (home / "config.yaml").touch()
    cli("install", "--no-service", "--deliver", "telegram")
    return home


def failures(cli):
    report = cli.json("doctor", exits=(1,))
    assert not report["passed"]
    return {check["name"]: check for check in report["checks"] if check["status"] == "failed"}


def edit_job(home, **fields):
    file = home / "cron" / "jobs.json"
    (job,) = json.loads(file.read_bytes())["jobs"]
    file.write_text(json.dumps({"jobs": [job | fields]}), encoding="utf-8")


def test_before_install_it_says_to_install_and_creates_nothing(cli, data_folder):
    assert failures(cli)["set-up"]["fix"] == "Run: skillgauge install"
    assert not data_folder.exists()


def test_a_fresh_set_up_passes_in_either_language(cli, home):
    sound = {check["name"] for check in cli.json("doctor")["checks"] if check["status"] == "ok"}
    assert sound == {"history", "hook", "plugin", "chat skill", "cron", "delivery", "database"}
    assert "发现问题时会通知 telegram" in cli("doctor", "--lang", "zh").stdout


@pytest.mark.parametrize("is_from_an_older_release", [False, True])
def test_an_older_chat_skill_is_a_warning_and_an_edited_one_is_not(
    cli, home, data_folder, is_from_an_older_release
):
    def status():
        return next(one["status"] for one in cli.json("doctor")["checks"] if one["name"] == "chat skill")

    file = home / "skills" / "skillgauge" / "SKILL.md"
    file.write_bytes(file.read_bytes() + b"Other words.\n")
    if is_from_an_older_release:
        (data_folder / "installed-files.json").unlink()
    assert status() == ("warning" if is_from_an_older_release else "ok")
    cli("install", "--no-service")
    assert status() == "ok"


def test_install_repairs_what_doctor_sends_to_it(cli, home, data_folder):
    (home / "hooks" / "skillgauge" / "handler.py").unlink()
    (home / "config.yaml").write_text("plugins: {enabled: [skillgauge], disabled: [skillgauge]}", "utf-8")
    (data_folder / "config.toml").unlink()
    (data_folder / "skillgauge.db").unlink()
    edit_job(home, enabled=False)
    failed = failures(cli)
    assert failed.keys() == {"hook", "plugin", "settings", "database", "cron"}
    assert all("skillgauge install" in check["fix"] for check in failed.values())
    cli("install", "--no-service")
    assert cli.json("doctor")["passed"]


@pytest.mark.parametrize(
    ("fields", "name", "words"),
    [
        ({"next_run_at": "2020-01-01T00:00:00+08:00"}, "cron", "overdue"),
        ({"last_status": "error", "last_error": "Script not found"}, "cron", "Script not found"),
        ({"last_delivery_error": "chat not found"}, "delivery", "chat not found"),
    ],
)
def test_trouble_that_hermes_recorded_is_a_failure(cli, home, fields, name, words):
    edit_job(home, **fields)
    assert words in failures(cli)[name]["detail"]


def test_news_with_nowhere_to_go_is_a_warning(cli, home):
    edit_job(home, deliver="origin")
    assert "no home channel" in cli("doctor").stdout
    (home / ".env").write_text("FEISHU_HOME_CHANNEL=oc_1\n", encoding="utf-8")
    assert "no home channel" not in cli("doctor").stdout


def test_each_unreadable_file_is_named(cli, home, data_folder):
    files = {
        "history": home / "state.db",
        "cron": home / "cron" / "jobs.json",
        "database": data_folder / "skillgauge.db",
    }
    for file in files.values():
        file.write_bytes(b"not what it should be" * 100)
    failed = failures(cli)
    assert all(str(file) in failed[name]["detail"] for name, file in files.items())
