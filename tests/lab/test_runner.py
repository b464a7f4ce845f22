import pytest
from msgspec import structs

from skillgauge.errors import SourceError
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Bundle, Run, Trial, write_files
from skillgauge.settings import Lab, Settings, load_settings
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, load, refuse, shell

STAMP = Bundle(
    "stamp",
    {"SKILL.md": b"---\nname: stamp\ndescription: Stamps.\n---\n## Steps\n1. Run `echo ok > stamp.txt`\n"},
)


def test_hermes_runs_apart_from_the_users_home_and_is_scored_like_history(hermes, data_folder, tmp_path, cli):
    hermes.add_skill("private", "Mine.")
    before, indexes = sorted(hermes.home.rglob("*")), []

    def policy(asked):
        indexes.append(asked.system)
        steps = [load("stamp"), shell("echo ok > stamp.txt"), answer("Stamped.")]
        return refuse(400) if "outage" in asked.prompt else steps[len(asked.results)]

    hermes.model.policy = policy
    done, broken = Runner(load_settings(data_folder), tmp_path / "journal").run(
        [Trial("a", "--stamp it", (STAMP,)), Trial("b", "outage")]
    )
    assert (done.status, done.answer, done.loaded, done.outputs) == (
        "ok",
        "Stamped.",
        ["stamp"],
        {"stamp.txt": b"ok\n"},
    )
    assert (done.uses[0].use.steps_done, done.uses[0].use.total_tokens) == (1, done.total_tokens)
    assert (broken.status, "400" in broken.reason.render()) == ("broken", True)
    assert sorted(hermes.home.rglob("*")) == before
    assert not any("Does private" in index for index in indexes)
    assert (cli.json("scan")["scored"], cli.json("uses")["uses"]) == (0, [])


for mark in NEEDS_HERMES:
    mark(test_hermes_runs_apart_from_the_users_home_and_is_scored_like_history)


def test_a_prompt_stays_text_and_a_run_that_hangs_is_stopped(command_agent, data_folder, tmp_path):
    command_agent("import time\nif prompt == 'hang': time.sleep(600)\nprint(prompt)")
    settings = load_settings(data_folder)
    (echoed,) = Runner(settings, tmp_path / "j").run([Trial("a", "$(id) {model} '好'")])
    assert (echoed.answer, echoed.loaded, echoed.total_tokens) == ("$(id) {model} '好'", None, None)
    hurried = structs.replace(settings, lab=structs.replace(settings.lab, timeout=0.2))
    assert Runner(hurried, tmp_path / "j").run([Trial("a", "hang")])[0].status == "timeout"


def test_the_budget_stops_new_runs_and_resuming_makes_only_those(tmp_path):
    made, trials = [], [Trial(str(number), "go") for number in range(4)]

    def run(trial, settings, stop):
        made.append(trial.name)
        return Run("ok", cost_usd=0.6)

    def attempt():
        return [
            r.status
            for r in Runner(Settings(lab=Lab(jobs=1, budget=1)), tmp_path / "j", executor=run).run(trials)
        ]

    assert attempt() == ["ok", "ok", "over_budget", "over_budget"]
    assert (attempt(), made) == (["ok"] * 4, ["0", "1", "2", "3"])


@pytest.mark.parametrize("name", ["../x", "/tmp/x"])
def test_a_file_cannot_leave_its_folder(tmp_path, name):
    with pytest.raises(SourceError, match="leads out"):
        write_files(tmp_path / "work", {name: b""})
