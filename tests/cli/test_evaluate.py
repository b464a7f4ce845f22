import re
import subprocess

import pytest

from skillgauge.judge import DIMENSIONS
from tests.support.broken_edit import EDITED, broken
from tests.support.hermes_home import DEPLOY, good, say, steps, user, view
from tests.support.messages_api import MessagesServer


def careless():
    return [*user("Deploy."), *view(), *steps()[2:], *say("Live.")]


@pytest.fixture
def history(home):
    home.install(EDITED)
    for messages in [good()] * 6 + [broken()] * 6:
        home.add(messages)
    return home


def test_the_report_names_the_step_the_fault_and_what_to_change_and_is_stored(cli, history):
    report = cli.json("evaluate", "deploy-site")
    assert (report["trigger"], report["figures"]["uses"], report["figures"]["failed"]) == ("manual", 12, 6)
    assert [version["success_rate"] for version in report["history"]] == [1, 0]
    assert report["advice"][0]["priority"] == "P0"
    assert (report["attribution"][0]["step"], report["attribution"][0]["failures"]) == (2, 6)
    assert report["uses"][0]["mermaid"].startswith("flowchart")
    assert report["judge"]["status"] == "not_run"
    assert "overall" not in report["judge"]
    assert len(cli.json("evaluate", "DEPLOY-SITE")["earlier_evaluations"]) == 1


def test_one_use_the_last_few_or_one_version(cli, history):
    last = cli.json("evaluate", "deploy-site", "--last", "2")
    assert last["figures"]["uses"] == 2
    assert cli.json("evaluate", "--use", last["uses"][0]["id"])["figures"]["uses"] == 1
    assert cli.json("evaluate", "deploy-site@1.0.0")["figures"]["failed"] == 0


def test_two_versions_side_by_side(cli, history):
    shown = cli("evaluate", "deploy-site", "--compare", "1.0.0").stdout
    assert re.search(r"0 / 0 / 6 +0 / 6 / 0", shown)
    assert "more than chance" in shown
    assert "+2. Build it: `sitegen build --out <folder> --fast`" in shown


def test_every_format_and_language(cli, history, tmp_path):
    assert "not run" in cli("evaluate", "deploy-site").stdout
    assert "```mermaid" in cli("evaluate", "deploy-site", "--format", "markdown").stdout
    cli("evaluate", "--all", "--lang", "zh", "-o", tmp_path / "报告.html")
    assert "改进建议" in (tmp_path / "报告.html").read_text(encoding="utf-8")


def test_with_no_name_the_findings_are_given_and_a_typo_gets_a_hint(cli, history):
    assert "1. deploy-site: its command" in cli("evaluate").stdout
    assert "its command" in cli("evaluate", "--format", "markdown").stdout
    bare = cli.json("evaluate")
    assert (bare["recent"], bare["findings"]) == (["deploy-site"], cli.json("findings")["findings"])
    assert "did you mean deploy-site" in cli("evaluate", "deploy-stie", exits=(2,)).stderr


def test_a_folder_that_never_ran_has_lint_and_no_score(cli, tmp_path):
    (tmp_path / "SKILL.md").write_text(DEPLOY + "\nSee [the guide](references/guide.md).\n")
    report = cli.json("evaluate", tmp_path)
    assert report["overall_score"] is None
    assert (report["advice"][0]["priority"], report["advice"][0]["source"]) == ("P0", "lint")


@pytest.mark.parametrize("careful", [1, 5])
def test_a_skipped_step_has_the_same_blame_in_every_report(cli, home, careful):
    for messages in [good()] * careful + [careless()] * 3:
        home.add(messages)
    assert cli.json("evaluate", "deploy-site")["attribution"][0]["target"] == "model"
    assert cli.json("uses")["uses"][-1]["attribution"][0]["target"] == "model"


def test_the_chat_skills_command_runs_an_evaluation(cli, history):
    cli("install", "--no-service")
    folder = history.path / "skills" / "skillgauge"
    assert cli.json("lint", folder)["skills"][0]["issues"] == []
    command = re.search(r"```bash\n(.+)\n", (folder / "SKILL.md").read_text(encoding="utf-8"))[1]
    printed = subprocess.check_output(
        ["bash", "-c", command.replace("<name>", "deploy-site")], encoding="utf-8"
    )
    assert "## What to change" in printed
    assert "skillgauge" not in [skill["name"] for skill in cli.json("skills")["skills"]]
    cli("uninstall")
    assert not folder.exists()


def test_the_judge_is_asked_once_a_version_and_its_cost_is_shown(cli, history, data_folder, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
    data_folder.mkdir()
    with MessagesServer() as server:
        server.script(
            {"dimensions": {name: {"score": 4, "reason": "Sound."} for name in DIMENSIONS}, "issues": []}
        )
        (data_folder / "config.toml").write_text(f'[judge]\nbase_url = "{server.url}"\n')
        assert cli.json("evaluate", "deploy-site")["judge"]["overall"] == 4
        assert "cost $0.0060 (paid earlier" in cli("evaluate", "deploy-site").stdout
        assert len(server.requests) == 1


def test_a_key_alone_sends_nothing(cli, history, monkeypatch):
    with MessagesServer() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert "--judge" in cli.json("evaluate", "deploy-site", "--review")["judge"]["reason"]
        assert server.requests == []
        cli("evaluate", "--judge", "deploy-site")
        assert len(server.requests) == 1
