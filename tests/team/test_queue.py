"""Real workers in processes of their own, each with its own settings, on a real PostgreSQL."""

import json
import os
import signal
import subprocess
import sys
from threading import Event

import msgspec
import psycopg
import pytest

from daemon.team_worker import run_queued
from skillgauge.errors import SkillgaugeError
from skillgauge.lab.queue import sender as queue
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Run, Trial
from skillgauge.settings import Lab, Settings, load_settings
from tests.agents import hermes
from tests.lab.conftest import write_lab_settings
from tests.lab.test_benchmark import make_skill

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="workers are stopped with POSIX signals")

# Signs in, and holds a prompt with "wait" in it until the gate opens.
AGENT = """import os, pathlib, sys, time
place, name, prompt, model = pathlib.Path(sys.argv[1]), *sys.argv[2:]
(place / "started" / str(os.getpid())).touch()
while "wait" in prompt and not (place / "gate").exists():
    time.sleep(0.05)
pathlib.Path("made.bin").write_bytes(bytes([0, 255]))
print("hello from", name, model)
"""


class Farm:
    def __init__(self, cli, postgres, place):
        self.cli, self.postgres, self.place, self.processes = cli, postgres, place, []
        (place / "started").mkdir()

    def settings(self, name, **lab):
        command = [sys.executable, "-c", AGENT, str(self.place), name, "{prompt}", "{model}"]
        write_lab_settings(self.place / name, agent="command", command=command, **lab)
        return self.place / name

    def start(self, *arguments, **options):
        self.processes.append(process := self.cli.start(*arguments, **options))
        return process

    def worker(self, name="one", **lab):
        return self.start(
            "team", "worker", env=os.environ | {"SKILLGAUGE_HOME": str(self.settings(name, **lab))}
        )

    def benchmark(self, *prompts, repeats=1):
        if not (skill := self.place / "stamp").exists():
            make_skill(skill, *((prompt, "contains: hello") for prompt in prompts))
        arguments = ("benchmark", skill, "-y", "--queue", "--json", "--repeats", repeats)
        return self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def started(self):
        return [int(file.name) for file in (self.place / "started").iterdir()]

    def open_gate(self):
        (self.place / "gate").touch()

    def sql(self, statement):
        with psycopg.connect(self.postgres.url) as connection:
            connection.execute(statement)

    def left(self):
        tables = ("procrastinate_jobs", "procrastinate_events", "skillgauge_trials")
        return sum(self.postgres.rows(f"SELECT count(*) FROM {table}")[0][0] for table in tables)


@pytest.fixture
def farm(cli, postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLGAUGE_TEAM_URL", postgres.url)
    farm = Farm(cli, postgres, tmp_path)
    yield farm
    farm.open_gate()
    for process in farm.processes:
        process.kill()
        process.communicate()


def finish(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0 and "Traceback" not in err and "pg-Secret" not in err, err
    return [run["result"]["pass_rate"] for run in json.loads(out)["runs"]], err


def eventually(check):
    hermes.eventually(check, "the workers")


def gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_it_waits_for_workers_fills_them_all_and_leaves_nothing(farm):
    laptop = farm.benchmark("wait", repeats=4)
    assert any("No worker is listening" in line for line in laptop.stderr)
    farm.worker("one", jobs=7)
    farm.worker("two", jobs=1)
    eventually(lambda: len(farm.started()) == 8)
    farm.open_gate()
    assert finish(laptop)[0] == [1] * 8
    answers = [file.read_text() for file in farm.place.rglob("outputs/answer.md")]
    assert sorted(answers) == ["hello from one"] * 7 + ["hello from two"]
    assert {file.read_bytes() for file in farm.place.rglob("outputs/made.bin")} == {b"\0\xff"}
    assert farm.left() == 0


@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM"])
def test_a_killed_workers_run_is_done_again_and_counted_once(farm, how):
    first, laptop = farm.worker(jobs=1), farm.benchmark("wait")
    eventually(farm.started)
    first.send_signal(getattr(signal, how))
    assert first.wait(60) == (0 if how == "SIGTERM" else -9)
    farm.sql("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '30 s'")
    farm.open_gate()
    farm.worker("two")
    rates, said = finish(laptop)
    assert (rates, len(farm.started()), said.count("queued again"), farm.left()) == ([1, 1], 3, 1, 0)


def test_ctrl_c_stops_the_workers_runs_and_the_same_command_resumes(farm, data_folder):
    farm.worker()
    laptop = farm.benchmark("quick", "wait")
    eventually(lambda: len(farm.started()) == 4 and len(list(data_folder.glob("lab/*/*.json"))) == 2)
    laptop.send_signal(signal.SIGINT)
    assert (laptop.wait(60) != 0, farm.postgres.rows("SELECT id FROM skillgauge_trials")) == (True, [])
    eventually(lambda: all(map(gone, farm.started())) and not farm.left())
    farm.open_gate()
    rates, said = finish(farm.benchmark())
    assert (rates, len(farm.started()), "Resuming: 2" in said) == ([1] * 4, 6, True)


def test_the_runs_of_a_killed_command_are_dropped(farm):
    farm.worker()
    laptop = farm.benchmark("wait")
    eventually(lambda: len(farm.started()) == 2)
    laptop.kill()
    laptop.wait()
    senders = "id IN (SELECT sender FROM skillgauge_trials)"
    farm.sql(f"UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 h' WHERE {senders}")
    eventually(lambda: all(map(gone, farm.started())) and not farm.left())


def test_runs_outlast_a_restart_of_the_server(farm, postgres):
    farm.worker()
    laptop = farm.benchmark("wait", repeats=2)
    eventually(lambda: len(farm.started()) == 2)
    postgres.stop()
    assert any("server is away" in line for line in laptop.stderr)
    farm.open_gate()
    postgres.start()
    assert (finish(laptop)[0], farm.left()) == ([1] * 4, 0)


def test_a_sender_and_a_worker_that_were_pruned_start_again(farm):
    farm.worker()
    laptop = farm.benchmark("wait")
    eventually(lambda: len(farm.started()) == 2)
    farm.sql("DELETE FROM procrastinate_workers")
    eventually(lambda: len(farm.started()) >= 4)
    farm.open_gate()
    assert finish(laptop)[0] == [1, 1]
    eventually(lambda: not farm.left())


def test_a_sender_that_is_pruned_just_after_its_heartbeat_starts_again(farm, postgres, monkeypatch):
    beat, pruned = queue.Queue._beat, []

    async def beat_and_be_pruned(line):
        await beat(line)
        if line._orders and not pruned:
            pruned.append(line._sender)
            farm.sql(f"DELETE FROM procrastinate_workers WHERE id = {line._sender}")

    monkeypatch.setattr(queue.Queue, "_beat", beat_and_be_pruned)
    farm.worker()
    with queue.Queue(postgres.url, None, "hermes", print) as line:
        assert line.execute(Trial("a", "quick"), Settings(), Event()).status == "ok"
    assert pruned


def test_the_time_out_the_model_and_the_budget_are_the_senders(farm, postgres, tmp_path):
    farm.worker(jobs=1)
    with queue.Queue(postgres.url, None, "hermes", print) as line:
        assert line.execute(Trial("a", "wait"), Settings(lab=Lab(timeout=0.3)), Event()).status == "timeout"
        runner = Runner(Settings(lab=Lab(model="m2")), tmp_path / "j", executor=line.execute, width=lambda: 4)

        def release(trial, run):
            if run.status == "over_budget":
                farm.open_gate()

        (first,) = runner.run([Trial("first", "quick")])
        assert first.answer == "hello from one m2"
        # The one slot is taken, so two of the three are still queued when the budget goes.
        before = len(farm.started())
        line.refusal = lambda: Run("over_budget") if len(farm.started()) > before else None
        runs = runner.run([Trial(name, "wait") for name in "abc"], release)
    assert sorted(run.status for run in runs) == ["ok", "over_budget", "over_budget"]


def test_it_gives_up_where_no_worker_has_the_agent_asked_for(farm, postgres, monkeypatch):
    queue.Server(postgres.url).prepare()
    farm.worker()
    eventually(lambda: postgres.rows("SELECT FROM skillgauge_slots"))
    monkeypatch.setattr(queue, "PATIENCE", 0)
    with (
        pytest.raises(SkillgaugeError, match="no worker is listening"),
        queue.Queue(postgres.url, "codex", "codex", print),
    ):
        pass


def test_checkup_records_the_workers_agent_and_does_not_probe_here(farm, cli):
    skill = make_skill(farm.place / "stamp")
    case = {"id": "a", "type": "positive", "prompt": "Stamp", "keywords": ["hello"]}
    suite = {"needs": {"programs": ["only-on-the-workers"]}, "cases": [case]}
    (skill / "evals" / "checkup.yaml").write_text(json.dumps(suite))
    farm.worker()
    (report,) = cli.json("checkup", skill, "-y", "--queue", "--runs", 1)["checkups"]
    assert (report["agent"], len(farm.started())) == ("command", 2)


def test_a_job_chooses_no_folder_command_or_longer_time(cli, tmp_path):
    farm, mine = Farm(cli, None, tmp_path), tmp_path / "mine"
    settings = load_settings(farm.settings("one"))
    mine.mkdir()

    def take(settings=settings, **job):
        return run_queued(msgspec.msgpack.encode({"name": "a", "prompt": "p"} | job), 1e9, settings, Event())

    run = take(workdir=str(mine), command=["touch", str(mine / "x")], inputs={"in.txt": b"1"})
    assert (run.answer, list(run.outputs)) == ("hello from one", ["made.bin"])
    for job in ({"inputs": {str(mine / "x"): b""}}, {"model": "--yolo"}, {"prompt": 3}):
        assert take(**job).status == "broken"
    assert take(load_settings(farm.settings("two", timeout=0.3)), prompt="wait").status == "timeout"
    assert not list(mine.iterdir())


@pytest.mark.parametrize("password", ["Hush9word", "Hush@9word", "Hush/9word", "Hush%9word"])
def test_no_message_shows_the_password(farm, cli, postgres, monkeypatch, password):
    monkeypatch.setenv(
        "SKILLGAUGE_TEAM_URL", f"postgresql://team:{password}@127.0.0.1:{postgres.port}/absent"
    )
    monkeypatch.setenv("SKILLGAUGE_HOME", str(farm.settings("one")))
    said = cli("team", "worker", exits=(2,)).stderr
    assert "the team's" in said and "Hush" not in said and "9word" not in said


def test_without_the_extra_it_says_what_to_install():
    source = "import sys; sys.modules['procrastinate'] = None; from skillgauge_cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", source, "team", "worker"], capture_output=True, text=True)
    assert (done.returncode, "`team` extra" in done.stderr) == (2, True)


def test_no_secret_crosses_the_server():
    secret = b"API_KEY=Vx7kQ2mZp9LwVx7kQ2\n"
    unentered = queue.Queue("postgresql:///unused", None, "command", print)
    with pytest.raises(SkillgaugeError, match=r"prod\.env holds a secret"):
        unentered.execute(Trial("a", "go", inputs={"prod.env": secret}), Settings(), Event())
    lab = Lab(agent="command", command=(sys.executable, "-c", f"open('made', 'wb').write({secret!r})"))
    run = run_queued(msgspec.msgpack.encode(Trial("a", "go")), 60, Settings(lab=lab), Event())
    assert run.outputs == {"made": b"API_KEY=[redacted]\n"}
