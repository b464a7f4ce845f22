"""Nothing runs unasked, nothing outlives the command, and a skill arrives whole."""

import os
import signal
import sys

import psutil
import pytest

from skillgauge.errors import SourceError
from skillgauge.lab.scratch import Scratch
from skillgauge.lab.trial import Bundle
from skillgauge.skills.catalog import read_skill
from tests.agents.hermes import eventually
from tests.lab.test_benchmark import make_skill

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals, links and orphans as on Linux")

# Leaves an orphan in a session of its own, which signs in, as it does itself.
LINGERING = """import os, time
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
pathlib.Path(__file__).with_name(f"pid-{os.getpid()}").touch()
time.sleep(120)
"""


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def skill(tmp_path):
    return make_skill(tmp_path / "stamp", ("go", "contains: x"))


@pytest.mark.parametrize("command", ["benchmark", "checkup", "triggers", "contract"])
def test_with_no_terminal_nothing_runs_without_yes(cli, command_agent, skill, tmp_path, command):
    command_agent(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (skill / "evals/checkup.yaml").write_text("cases: [{id: a, type: positive, prompt: go}]")
    (skill / "evals/trigger_cases.json").write_text('{"should_trigger": ["go"]}')
    (contract := tmp_path / "c.yaml").write_text("{id: a, objective: go, rubric: [{id: a, description: a}]}")
    arguments = {"triggers": [skill, "--live"], "contract": [contract, "--workdir", skill, "--run"]}
    assert "--yes" in cli(command, *arguments.get(command, [skill]), input="y\n", exits=(2,)).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_agent_and_no_key_outlives_the_command(cli, command_agent, skill, tmp_path, user_home, name):
    command_agent(LINGERING)
    for folder in (user_home / ".agent", temporary := tmp_path / "tmp"):
        folder.mkdir()
    (user_home / ".agent/.env").write_text("KEY=value")
    process = cli.start("benchmark", skill, "-y", "--jobs", 1, env=os.environ | {"TMPDIR": str(temporary)})

    def left():
        pids = [int(file.name[4:]) for file in tmp_path.glob("pid-*")]
        return [*filter(is_alive, pids), *temporary.iterdir()]

    eventually(lambda: len(left()) == 3, "the agent starting")
    assert list(temporary.rglob(".env"))
    process.send_signal(getattr(signal, name))
    assert process.wait(60) != 0
    if name == "SIGKILL":
        eventually(lambda: not left(), "the clearing away")
    assert left() == []


def test_the_containers_of_a_run_that_is_stopped_are_removed(tmp_path):
    (engine := tmp_path / "engine").write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/calls\necho c0ffee\n')
    engine.chmod(0o700)
    with Scratch() as scratch:
        ending = scratch.run(
            ["sleep", "60"], tmp_path, dict(os.environ), 0.1, containers=(str(engine), "a=b")
        )
    calls = (tmp_path / "calls").read_text().splitlines()
    assert (ending.code, calls) == (None, ["ps --all --quiet --filter=label=a=b", "rm --force c0ffee"])


def test_links_in_a_skill_are_followed(skill, tmp_path):
    (shared := tmp_path / "shared/reports").mkdir(parents=True)
    (shared / "a.txt").write_text("a")
    for name, target in {
        "one.txt": shared / "a.txt",
        "lib": shared.parent,
        "loop": skill,
        "up": tmp_path,
    }.items():
        (skill / name).symlink_to(target)
    files = Bundle.of(read_skill(skill)).files
    assert (set(files), files["one.txt"]) == ({"SKILL.md", "one.txt", "lib/reports/a.txt"}, b"a")


@pytest.mark.parametrize(("text", "said"), [(None, "leads nowhere"), ("API_KEY=Vx7kQ2mZp9LwVx7", "a secret")])
def test_a_link_that_cannot_be_followed_is_named(skill, tmp_path, text, said):
    if text:
        (tmp_path / "target").write_text(text)
    (skill / "link").symlink_to(tmp_path / "target")
    with pytest.raises(SourceError, match=f"link: .*{said}"):
        Bundle.of(read_skill(skill))
