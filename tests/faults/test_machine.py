"""A full disk, a read-only folder, a clock that jumps, and damage to our own database."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from tests.faults.child import Aim
from tests.faults.world import DAY, until
from tests.support.hermes_home import good

JUMPS = (-365 * DAY, -2 * DAY, -3600, -900, 3600, 2 * DAY, 365 * DAY)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a tmpfs is not allowed; run under `unshare -rm`")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield
    for path, mode in modes.items():
        with suppress(FileNotFoundError):
            path.chmod(mode)


def test_a_full_disk(world, counts):
    with small_disk(world.data):
        if world.rng.random() < 0.8:
            world.grow(3)
            world.start("tick").wait()
        world.grow(6)
        world.write(good())
        room = world.rng.randrange(30) * 4096
        (world.data / "filler").write_bytes(bytes(shutil.disk_usage(world.data).free - room))
        # Some disks stay full for more ticks than a session has attempts.
        ticks = [world.start("tick").wait(0, 1) for _ in range(world.rng.choice((1, 1, 1, 1, 2, 10)))]
        failed = [tick for tick in ticks if tick.err]
        counts["ran out" if failed else "just fitted"] += 1
        assert all("free space" in tick.err for tick in failed), [tick.err for tick in failed]
        assert world.said().count("free space") == bool(failed)
        (world.data / "filler").unlink()
        world.check()


def test_a_read_only_folder(world, counts, seed):
    world.grow(3)
    world.start("tick").wait()
    world.grow(3)
    world.write(good())
    ours = seed % 3 > 0
    counts["ours" if ours else "the agent's"] += 1
    with read_only(world.data if ours else world.home.path):
        first, second = (world.start("tick").wait(0, 1) for _ in range(2))
    if ours:
        assert (first.code, second.out) == (1, "") and "permissions" in first.out
    else:
        assert "Scored" in first.out or "Can't read" in first.out
    world.check()


def test_a_clock_that_jumps(world, counts):
    """Between ticks and inside them, while the newest turn has yet to settle."""
    for _ in range(2):
        world.grow(3)
        world.clock.value = world.rng.choice((0, *JUMPS))
        tick = world.start("tick", aim=Aim("pause", world.rng.randint(3, 120)))
        if tick.heard():
            world.clock.value = world.rng.choice(JUMPS)
            counts["jumps inside a tick"] += 1
            tick.pipe.send("go on")
        tick.wait()
    world.write(good(), at=time.time() - 30)
    world.clock.value = world.rng.choice(JUMPS)
    world.start("tick").wait()
    world.clock.value = 1800
    world.check()


@pytest.mark.parametrize("jump", [-2 * DAY, 2 * DAY])
def test_the_daemon_sweeps_on_after_a_jump(worlds, jump):
    world = worlds(0)
    first = world.write(good())
    daemon = world.start("daemon", "--no-watch", FAULT_SWEEP_SECONDS="0.2")
    until(lambda: world.has_scored(first), "the first sweep")
    world.clock.value = jump
    for _ in range(3):  # A sweep that was already due may bring one.
        session = world.write(good())
        until(lambda s=session: world.has_scored(s), "a sweep after the jump")
    daemon.process.terminate()
    daemon.wait()
    world.check()


def test_a_damaged_database_is_named_and_rebuilt(world, counts):
    world.grow(4)
    world.write(good())
    world.finish_turns()
    world.start("tick").wait()
    path = world.data / "skillgauge.db"
    pages = path.stat().st_size // 4096
    if cut := world.rng.random() < 0.3:
        os.truncate(path, world.rng.randrange(1, pages) * 4096)
    else:
        with path.open("r+b") as file:
            file.seek(world.rng.randrange(pages) * 4096)
            file.write(b"\xff" * 4096)
    counts["cut short" if cut else "a page spoilt"] += 1
    tick = world.start("tick").wait(0, 1)
    counts["met by tick"] += tick.code
    assert not tick.code or "skillgauge rebuild" in tick.out
    damaged = path.read_bytes()
    rebuild = world.start("rebuild").wait(0, 1)
    assert not rebuild.code or "lost" in rebuild.err.lower()
    (kept,) = world.data.glob("skillgauge-2*.db")
    assert kept.read_bytes() == damaged
    world.check()
