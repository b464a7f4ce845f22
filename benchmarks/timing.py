"""CPU time and peak memory of a command (Linux and macOS)."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

SKILLGAUGE = str(Path(sys.executable).with_name("skillgauge"))


class Cost(NamedTuple):
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.cpu:.2f} s, {self.megabytes:.0f} MB"


def measure(command, env):
    process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"{command} failed")
    return Cost(
        usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    )


def best(command, env, runs=5):
    return min(measure(command, env) for _ in range(runs))


def isolated(folder, **variables):
    """An environment in which `folder` is the user's home."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "PYTHONPATH": str(Path(__file__).resolve().parent.parent),
        "SKILLGAUGE_HOME": f"{folder}/data",
        **{k: str(v) for k, v in variables.items()},
    }
