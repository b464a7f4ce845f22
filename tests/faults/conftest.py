"""FAULT_ROUNDS sets the number of rounds, and FAULT_SEED the seed of the first."""

import multiprocessing
import os
import random
import sys
from collections import Counter, defaultdict
from multiprocessing import forkserver
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.faults.world")

from tests.faults.world import World  # noqa: E402

ROUNDS, FIRST = int(os.environ.get("FAULT_ROUNDS", 3)), int(os.environ.get("FAULT_SEED", 0))
_counts = defaultdict(Counter)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(FIRST, FIRST + ROUNDS))


def pytest_terminal_summary(terminalreporter):
    for name, counts in _counts.items():
        terminalreporter.line(f"{name}: {dict(sorted(counts.items()))}")


@pytest.fixture
def rounds():
    return range(FIRST, FIRST + ROUNDS)


@pytest.fixture
def counts(request):
    """What the faults really hit, printed after the run."""
    return _counts[request.node.originalname]


@pytest.fixture
def forks(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("the faults are made with Linux's means")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    multiprocessing.set_forkserver_preload(["tests.faults.warm"])
    forkserver.ensure_running()


@pytest.fixture
def worlds(forks, tmp_path, request):
    made = []

    def make(seed):
        rng = random.Random(f"{request.node.originalname} {seed}")
        made.append(World(tmp_path / "round", rng, dict(os.environ)))
        return made[-1]

    yield make
    for world in made:
        for process in world.processes:
            process.kill()
            process.pipe.close()
            process.process.close()


@pytest.fixture
def world(worlds, seed):
    return worlds(seed)
