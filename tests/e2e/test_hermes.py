"""The whole job on real Hermes, set up by `skillgauge install`. Only the model is scripted."""

import shutil
from contextlib import contextmanager

import pytest

from daemon import control
from tests.agents.chat import CHANNEL
from tests.agents.hermes import NEEDS_HERMES, Hermes, eventually, running
from tests.agents.model import ScriptedModel, answer, load, shell

pytestmark = NEEDS_HERMES

INLETS = ("hook", "plugin", "watcher", "sweep")
STEPS = "## Steps\n\n1. Write the note: `echo hello > note.txt`\n2. Read it back: `cat note.txt`\n"


@pytest.fixture
def hermes(tmp_path):
    with ScriptedModel() as model:
        hermes = Hermes(tmp_path / "小明 的" / "hermes 主目录", model)
        for inlet in INLETS:
            hermes.add_skill(f"via-{inlet}", STEPS)
        yield hermes


def task(inlet):
    steps = [shell("echo hello > note.txt"), shell("cat note.txt")]
    return "Write the note.", [load(f"via-{inlet}"), *steps, answer("The note is written.")]


def test_each_inlet_scores_a_turn_once_and_cron_tells_it_once(hermes, cli, data_folder):
    @contextmanager
    def daemon(*options):
        with running(cli.start("daemon", *options)) as process:
            eventually(lambda: control.is_running(data_folder), "the daemon starting")
            yield
        assert process.returncode == 0

    def scored(inlet):
        listing = ("uses", "--skill", f"via-{inlet}")
        (use,) = eventually(lambda: cli.json(*listing)["uses"], f"a score through the {inlet}")
        assert (use["inlet"], use["skipped"], use["tool_errors"]) == (inlet, None, 0)
        assert 1 <= use["overall_score"] <= 5
        return use

    def cron_run_in_gateway():
        runs = hermes.jobs()[0]["repeat"]["completed"]
        hermes.make_jobs_due()
        with hermes.gateway() as chat:
            eventually(lambda: hermes.jobs()[0]["repeat"]["completed"] > runs, "the cron run")
        assert (hermes.jobs()[0]["last_status"], hermes.jobs()[0]["last_delivery_error"]) == ("ok", None)
        return chat.received(CHANNEL)

    cli("install", "--home", hermes.home, "--notify", "all", "--no-service")
    sessions = []

    with daemon("--no-watch"):
        sessions.append(hermes.ask(*task("plugin")))
        use = scored("plugin")
        assert not use["tokens_estimated"] and use["total_tokens"] == sum(map(sum, hermes.model.billed))

        hermes.configure(plugins={"enabled": []})
        with hermes.gateway() as chat:
            hermes.ask_in_chat(chat, "ann", *task("hook"))
            scored("hook")
            hermes.ask_in_chat(chat, "ann", "What day is it?", [answer("Friday.")])

    shutil.rmtree(hermes.home / "hooks" / "skillgauge")
    with daemon():
        sessions.append(hermes.ask(*task("watcher")))
        scored("watcher")

    sessions.append(hermes.ask(*task("sweep")))
    assert len(cli.json("uses")["uses"]) == 3
    with daemon():
        scored("sweep")

    for session in sessions:  # A use is announced once the person has moved on.
        hermes.ask("What day is it?", [answer("Friday.")], "--resume", session)
    message = cron_run_in_gateway()
    assert message.count("Cronjob Response: skillgauge") == 1 and "via-" in message
    assert "Cronjob Response" not in cron_run_in_gateway()

    uses = cli.json("uses")["uses"]
    assert sorted((use["skill_name"], use["inlet"]) for use in uses) == sorted(
        (f"via-{i}", i) for i in INLETS
    )


def test_hermes_runs_the_job_with_no_daemon_and_keeps_it_until_uninstall(hermes, cli):
    hermes.ask(*task("sweep"))
    cli(
        "install",
        "--home",
        hermes.home,
        "--deliver",
        "local",
        "--no-service",
        "--test-message",
        "--lang",
        "zh",
    )
    assert hermes.run_job()["last_status"] == "ok"
    (output,) = (hermes.home / "cron" / "output").glob("*/*.md")
    assert "skillgauge 已安装好" in output.read_text(encoding="utf-8")
    assert [use["skill_name"] for use in cli.json("uses")["uses"]] == ["via-sweep"]
    assert cli.json("doctor")["passed"]
    assert "skillgauge" in hermes.run("cron", "list").stdout
    cli("uninstall")
    assert "skillgauge" not in hermes.run("cron", "list").stdout
