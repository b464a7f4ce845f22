"""A first `scan` of real histories beside ccusage: python -m benchmarks.histories ARCHIVE CCUSAGE

ARCHIVE holds the homes `claude` and `codex`, and CCUSAGE is that program itself, without its Node wrapper.
"""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.timing import SKILLGAUGE, isolated, measure

ROUNDS = 5


def compare(agent, home, ccusage):
    megabytes = sum(file.stat().st_size for file in home.rglob("*.jsonl")) / 10**6
    with tempfile.TemporaryDirectory() as folder:
        home.rename(Path(folder, f".{agent}"))
        env, pairs = isolated(folder), []
        for _ in range(ROUNDS):
            shutil.rmtree(env["SKILLGAUGE_HOME"], ignore_errors=True)
            ours = measure([SKILLGAUGE, "scan"], env)
            pairs.append((ours, measure([ccusage, agent, "daily", "--offline", "--json"], env)))
    ours, theirs = (min(costs) for costs in zip(*pairs, strict=True))
    ratio = ours.cpu / theirs.cpu
    print(f"{agent}, {megabytes:.0f} MB: scan {ours}; ccusage {theirs.cpu:.2f} s; ratio {ratio:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as homes, tarfile.open(sys.argv[1]) as archive:
        archive.extractall(homes, filter="data")
        for name in ("claude", "codex"):
            compare(name, Path(homes, name), sys.argv[2])
