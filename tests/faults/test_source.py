"""The agent's database changes under a tick, which is held at a seeded SQL statement meanwhile."""

import shutil
import sqlite3
from contextlib import ExitStack, closing, contextmanager

from tests.faults.child import Aim
from tests.support.hermes_home import good


def take_away(world):
    aside = world.path / "aside.db"
    with closing(sqlite3.connect(world.home.database)) as db, closing(sqlite3.connect(aside)) as copy:
        db.backup(copy)
    for file in world.home.path.glob("state.db*"):
        file.unlink()
    return aside


def put_back(world, copy):
    for file in world.home.path.glob("state.db*"):
        file.unlink()
    copy.rename(world.home.database)


@contextmanager
def locked(world):
    with closing(sqlite3.connect(world.home.database, timeout=0)) as db:
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        yield


@contextmanager
def vacuumed(world):
    """With no patience at all, so that any lock of ours would show."""
    with closing(sqlite3.connect(world.home.database, timeout=0)) as db:
        db.execute("VACUUM")
        assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    yield


@contextmanager
def moved_away_and_back(world):
    aside = take_away(world)
    yield
    put_back(world, aside)


@contextmanager
def half_copied(world):
    aside = take_away(world)
    world.home.database.write_bytes(aside.read_bytes()[:5000])
    yield
    put_back(world, aside)


@contextmanager
def pruned(world):
    for session in world.rng.sample(world.scored, (len(world.scored) + 1) // 2):
        world.home.sql("DELETE FROM messages WHERE session_id = ?", session)
        world.home.sql("DELETE FROM sessions WHERE id = ?", session)
    yield


def meet(world, fault, counts):
    world.grow(3)
    world.write(good())
    tick = world.start("tick", aim=Aim("pause", world.rng.randint(3, 60)))
    with ExitStack() as stack:
        assert tick.heard()
        inside = True
        try:
            stack.enter_context(fault(world))
        except sqlite3.OperationalError:  # The file can't be had alone while a reader has it open.
            assert fault is locked
            inside = False
        tick.pipe.send("go on")
        tick.wait()
        if not inside:
            stack.enter_context(fault(world))
        if not inside or world.rng.random() < 0.3:
            world.start("tick").wait()
        counts[f"{fault.__name__} {'inside a tick' if inside else 'between ticks'}"] += 1


def test_a_troubled_source(world, counts, seed):
    world.grow(3, whole=True)
    world.write(good())
    world.start("tick").wait()
    world.scored, world.open_sessions = sorted({session for _, session, _ in world.written}), []
    faults = (moved_away_and_back, half_copied, pruned, vacuumed, locked)
    meet(world, faults[seed % len(faults)], counts)
    world.check(pruned=True)


def test_a_source_that_is_replaced_or_deleted(world, counts, seed):
    """An older or an empty database takes its place, so row ids are used a second time."""
    older = world.path / "older.db"
    if seed % 2:
        world.grow(2, whole=True)
    shutil.copy(world.home.database, older)
    world.open_sessions = []
    world.grow(3, whole=True)
    world.write(good())
    world.start("tick").wait()
    take_away(world)
    if not seed % 2:
        world.start("tick").wait()
    put_back(world, older)
    counts["restored from a backup" if seed % 2 else "deleted and begun anew"] += 1
    world.open_sessions = []
    world.grow(3, whole=True)
    world.check(once=True, pruned=True)
