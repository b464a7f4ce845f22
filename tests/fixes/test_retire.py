"""`retire` changes one setting, and `fix` one job."""

import json
import os
import time

import pytest
import yaml

from tests.agents.claude import NEEDS_CLAUDE, Claude, MessagesModel
from tests.agents.codex import NEEDS_CODEX, Codex, ResponsesModel
from tests.agents.hermes import EXECUTABLE, NEEDS_HERMES, Hermes
from tests.agents.model import answer
from tests.findings.test_dead_weight import put, talk
from tests.findings.test_findings import job
from tests.support.hermes_home import say


@pytest.mark.parametrize(
    "config",
    [
        None,
        "\ufeff# Mine.\r\nmodel:\r\n  api_key: plain-words",
        "skills:\n  # Off.\n  disabled:\n  - old  # Why.\nx: 1\n",
        "skills:\n  disabled: [old]\n",
        "skills:\n  disabled: old\n",
        "skills:\n  disabled:\nx: 1\n",
        "skills:\n  external_dirs: []\n",
        "skills: {}\n",
        "{x: 1}\n",
    ],
)
def test_hermes_settings_keep_all_else_and_undo_restores_them(cli, home, config):
    folders = [put(home.path / "skills", name) for name in ("闲置", "off")]
    file = home.path / "config.yaml"
    if config:
        file.write_bytes(config.encode())
    assert "plain-words" not in cli("retire", "闲置", "off", "--yes").stdout
    text = file.read_bytes().decode()
    assert yaml.safe_load(text)["skills"]["disabled"] == ["off", "闲置", *["old"] * ("old" in (config or ""))]
    assert text.count("#") == (config or "").count("#") and all(folder.is_dir() for folder in folders)
    assert "off already" in cli("retire", "off", "--yes", exits=(2,)).stderr
    cli("undo", "--yes")
    assert (file.read_bytes().decode() if file.exists() else None) == config


@pytest.mark.parametrize("config", ["skills: [a", "a: &x [b]\nskills:\n  disabled: *x\n"])
def test_settings_that_cannot_be_edited_safely_stay(cli, home, config):
    home.install()
    (home.path / "config.yaml").write_text(config)
    assert "safely" in cli("retire", "deploy-site", "--yes", exits=(2,)).stderr
    assert (home.path / "config.yaml").read_text() == config


def test_fix_retires_dead_weight(cli, home):
    home.install()
    put(home.path / "skills", "idle")
    talk(home)
    assert "skillgauge fix" in cli("tick", "--quiet").stdout
    assert "+    - idle" in cli("fix", "--yes").stdout
    assert [one["state"] for one in cli.json("findings")["findings"]] == ["fixed"]
    assert cli("tick", "--quiet").stdout == ""


def test_a_claude_code_plugin_goes_only_whole(cli, user_home):
    for name in ("one", "two"):
        put(user_home / ".claude/plugins/cache/market/kit/1.0/skills", name)
    assert "also has two" in cli("retire", "one", "--yes", exits=(2,)).stderr
    cli("retire", "one", "two", "--yes")
    settings = json.loads((user_home / ".claude/settings.json").read_bytes())
    assert settings == {"enabledPlugins": {"kit@market": False}}


def marked(marks, *values):
    return pytest.param(*values, marks=marks)


@pytest.mark.parametrize(
    ("kind", "server", "folder"),
    [
        marked(NEEDS_CLAUDE, Claude, MessagesModel, ".claude"),
        marked(NEEDS_CODEX, Codex, ResponsesModel, ".codex"),
    ],
)
def test_the_real_agent_no_longer_offers_it(cli, user_home, kind, server, folder):
    with server() as model:
        agent = kind(user_home / folder, model)
        for name in ("zebra-going", "zebra-staying"):
            put(agent.home / "skills", name)
        (agent.home / "skills/zebra-going").rename(agent.home / "skills/zebra-going-folder")
        cli("retire", "zebra-going", "--yes")
        agent.ask("Hello.", [answer("Hello.")])
        sent = json.dumps(model.requests)
        assert ("zebra-staying" in sent, "zebra-going" in sent) == (True, False)


@pytest.mark.parametrize("_", [marked(NEEDS_HERMES, None)])
def test_real_hermes_no_longer_offers_it(cli, user_home, _):
    with MessagesModel() as model:
        hermes = Hermes(user_home / ".hermes", model)
        for name in ("going", "staying"):
            hermes.add_skill(name, "Do it.")
        cli("retire", "going", "--yes")
        listed = hermes.run("skills", "list", "--enabled-only").stdout
        assert ("staying" in listed, "going" in listed) == (True, False)


def add_runs(home, prompt, count, start):
    for n in range(count):
        key = f"cron_a1b2c3d4e5f6_{time.strftime('%Y%m%d_%H%M%S', time.gmtime(start + n))}"
        home.add(prompt, say("[SILENT]"), source="cron", at=start + n, session=key, ended_at=start + n)


@pytest.mark.parametrize(
    "programs", ["", marked(NEEDS_HERMES, str(EXECUTABLE.parent))], ids=["alone", "hermes"]
)
def test_skills_come_off_a_job_and_go_back(cli, recorded, monkeypatch, programs):
    monkeypatch.setenv("PATH", os.pathsep.join(filter(None, [programs, os.defpath])))
    file = recorded / "cron/jobs.json"
    saved = file.read_bytes()
    ids = {one["kind"]: one["id"] for one in cli.json("findings")["findings"]}

    def stored():
        return json.loads(file.read_bytes())["jobs"][1]

    before = stored()
    assert "needs" in cli("retire", before["skills"][0], "--yes", exits=(2,)).stderr
    cli("fix", ids["missing_skill"], "--yes")
    assert (stored()["skills"], stored()["prompt"]) == (before["skills"][:2], before["prompt"])
    assert cli.json("findings", ids["missing_skill"])["findings"][0]["state"] == "fixed"
    cli("fix", ids["unapplied"], "--yes")
    assert len(stored()["skills"]) == 1 and "skill_view" in stored()["prompt"]
    for name in before["skills"][:2]:
        assert "needs" in cli("retire", name, "--yes", exits=(2,)).stderr
    cli("undo", "--yes")
    cli("undo", "--yes")
    assert file.read_bytes() == saved

    cli("fix", ids["missing_skill"], "--yes")
    file.write_text(file.read_text().replace('"last_status": "ok"', '"last_status": "error"'))
    cli("undo", "--yes")
    assert (stored()["skills"], stored()["last_status"]) == (before["skills"], "error")


def test_a_job_is_watched_by_its_runs(cli, home):
    (home.path / "cron").mkdir()
    jobs = [{"id": "a1b2c3d4e5f6", "name": "watch", "prompt": "Look.", "skills": ["ghost"]}]
    (home.path / "cron/jobs.json").write_text(json.dumps({"jobs": jobs}))
    add_runs(home, job(missing=["ghost"]), 3, time.time() - 9000)
    assert "skillgauge fix" in cli("tick", "--quiet").stdout
    cli("fix", "--yes")
    assert cli("tick", "--quiet").stdout == ""
    add_runs(home, job(), 5, time.time())
    message = cli("tick", "--quiet").stdout
    assert message.count("•") == 1 and "5 of 5 runs without it" in message
