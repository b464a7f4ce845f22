"""`kill -9` at a seeded SQL statement, or up to 3 ms after it."""

import signal
import sqlite3
from contextlib import closing

from store.migrations import NEWEST, OLDEST, STEPS, create
from tests.faults.child import Aim
from tests.faults.world import until
from tests.support.hermes_home import good

KILLED = -signal.SIGKILL


def aim(rng, statements=200, commits=6):
    delay = rng.choice((0, rng.uniform(0, 0.003)))
    if rng.random() < 0.4:
        return Aim("kill", rng.randint(1, commits), "COMMIT", delay / 3)
    return Aim("kill", rng.randint(3, statements), "", delay)


def landed(world, process, counts):
    """The work that the kill came in, if any."""
    where = process.heard()
    process.wait(0, KILLED)
    counts[f"kill: {where or 'too late'}"] += 1
    counts["journal left behind"] += (world.data / "skillgauge.db-journal").exists()
    return where if process.code == KILLED and where != "outside the work" else None


def kill_twice(world, counts, command, *narrow):
    """`narrow` are statements that open a stretch of work which a plain draw would seldom hit."""
    world.grow(3)
    world.start(command).wait()
    world.grow(5)
    kills = 0
    for _ in range(30):
        world.grow(1)
        target = aim(world.rng, 120)
        if world.rng.random() < 0.35:
            target = Aim("kill", 1, world.rng.choice(narrow), target.delay)
        kills += bool(landed(world, world.start(command, aim=target), counts))
        if kills == 2:
            break
    assert kills == 2
    counts["alerts"] += world.check()


def test_a_killed_scan(world, counts):
    kill_twice(world, counts, "scan", "SELECT role", "UPDATE alerts")


def test_a_killed_tick(world, counts):
    kill_twice(world, counts, "tick", "SELECT role", "SELECT outbox.id", "DELETE FROM announced")


def test_a_killed_daemon(world, counts):
    world.grow(2)
    world.start("tick").wait()
    world.grow(6)
    for _ in range(30):
        last = world.write(good())
        daemon = world.start("daemon", aim=aim(world.rng, commits=3))
        until(lambda d=daemon, s=last: d.pipe.poll() or world.has_scored(s), "the kill or the score")
        daemon.pipe.poll(0.1)
        daemon.kill()
        if landed(world, daemon, counts):
            break
    else:
        raise AssertionError("no kill landed")
    counts["alerts"] += world.check()


def test_a_killed_migration(world, counts):
    """From an empty file and from each older format, holding the rows of a real run that fit it."""
    world.grow(4)
    world.write(good())
    world.start("scan").wait()
    newest = (world.data / "skillgauge.db").rename(world.path / "newest.db")
    version = world.rng.choice([0, *range(OLDEST, NEWEST)])
    steps = [script for number, script in STEPS.items() if number > version]
    for _ in range(30):
        for file in world.data.glob("skillgauge.db*"):
            file.unlink()
        older_format(newest, world.data / "skillgauge.db", version)
        statements = sum(script.count(";") + 3 for script in steps)
        process = world.start("tick", aim=aim(world.rng, statements + 3, len(steps) if version else 1))
        if landed(world, process, counts) == "migration":
            break
    else:
        raise AssertionError("no kill landed")
    counts[f"from format {version}"] += 1
    world.check()
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert world.rows(schema) == world.rows(schema, world.path / "clean")


def older_format(newest, path, version):
    with closing(sqlite3.connect(path)) as db:
        if version:
            create(db, version)
        db.execute("ATTACH ? AS newest", (str(newest),))
        tables = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in db.execute(tables).fetchall():
            columns = ", ".join(f'"{row[1]}"' for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newest.{table}")
        if ("meta",) in db.execute(tables).fetchall():  # What wrote an older format had older rules too.
            db.execute("DELETE FROM main.meta WHERE key IN ('rubric', 'rules')")
        db.commit()
