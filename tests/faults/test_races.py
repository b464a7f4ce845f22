"""Hook, watcher, sweep and several ticks at once, while the agent writes."""

import sqlite3
import time
from contextlib import closing

import pytest

from hermes_hook.handler import INSERT
from tests.agents.hermes import NEEDS_HERMES, Hermes
from tests.agents.model import ScriptedModel, answer, load, shell
from tests.faults.world import until
from tests.support.hermes_home import good

STEPS = "## Steps\n\n1. Write the note: `echo hello > note.txt`\n"


def stop(daemon):
    daemon.process.terminate()
    assert "level=error" not in daemon.wait().err


def test_all_inlets_race_a_writer_that_never_waits(world, counts):
    first = world.write(good())
    with closing(sqlite3.connect(world.home.database, timeout=0, isolation_level=None)) as impatient:
        impatient.execute("SELECT 1 FROM sessions").fetchall()
        daemon = world.start("daemon", FAULT_SWEEP_SECONDS="0.1")
        until(lambda: world.has_scored(first), "the daemon's first score")
        ticks = []
        for _ in range(3):
            ticks.append(world.start("tick"))
            for _ in range(2):
                world.grow(1, whole=True)
                impatient.executescript("BEGIN IMMEDIATE; UPDATE schema_version SET version = 22; COMMIT")
                row = (str(world.home.path), world.written[-1][1], "hook", time.time(), None)
                with closing(sqlite3.connect(world.data / "skillgauge.db", timeout=60)) as ours, ours:
                    ours.execute(INSERT, row)
                time.sleep(world.rng.uniform(0, 0.08))
        assert [tick.wait().err for tick in ticks] == [""] * 3
        stop(daemon)
    counts.update(f"first heard by {use['inlet']}" for use in world.rows("SELECT inlet FROM uses"))
    world.check(once=True)


@pytest.mark.agent
@NEEDS_HERMES[1]
def test_all_inlets_race_real_hermes(worlds, rounds, counts, cli, data_folder):
    """A round is one turn of a gateway, with three ticks started during it."""
    world = worlds(rounds[0])
    with ScriptedModel() as model:
        hermes = Hermes(world.path / "real" / "hermes", model)
        hermes.add_skill("write-note", STEPS)
        cli("install", "--home", hermes.home, "--no-service")
        hermes.configure(plugins={"enabled": []})  # A clean run would lack the plugin's figures.
        # Hermes's reviews of itself would take the scripted replies.
        hermes.configure(skills={"creation_nudge_interval": 0}, memory={"nudge_interval": 0})
        (hermes.home / "cron" / "jobs.json").unlink()  # Its ticks would tell a chat that isn't counted.
        world.data, world.env["HERMES_HOME"] = data_folder, str(hermes.home)
        with hermes.gateway() as chat:
            daemon = world.start("daemon", FAULT_SWEEP_SECONDS="1")
            for number in rounds:
                person, done = f"person{number // 4}", f"Note {number} is written."
                model.play([load("write-note"), shell("echo hello > note.txt"), answer(done)])
                chat.tell(person, f"Write note {number}.")
                until(lambda: len(model.script) < 3, "the turn's start")
                ticks = []
                for _ in range(3):
                    time.sleep(world.rng.uniform(0, 0.1))
                    ticks.append(world.start("tick"))
                until(lambda p=person, d=done: d in chat.received(p), "the reply")
                assert [tick.wait().err for tick in ticks] == [""] * 3
                counts["turns"] += 1
            until(lambda: world.rows("SELECT 1 FROM meta WHERE key = 'heard:hook'"), "the hook")
            stop(daemon)
    logs = [*(hermes.home / "logs").glob("*.log*"), hermes.home.parent / "gateway.out"]
    assert len(logs) > 1 and not [log for log in logs if b"database is locked" in log.read_bytes()]
    world.check(once=True)
    uses = world.rows("SELECT inlet FROM uses WHERE skipped IS NULL")
    counts.update(f"first heard by {use['inlet']}" for use in uses)
    assert len(uses) == len(rounds)
