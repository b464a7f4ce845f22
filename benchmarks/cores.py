"""A long first `scan` on one core and on all, by the clock: python -m benchmarks.cores ARCHIVE (Linux)

ARCHIVE holds the homes `claude` and `codex`. Each is multiplied with new ids, which takes up to 3 GB.
"""

import os
import re
import shutil
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from benchmarks.timing import SKILLGAUGE, isolated, measure

COPIES, ROUNDS = 24, 3
# The end of a UUID, and the start of the id of a message, a request or a call.
IN_AN_ID = re.compile(rb'(?<=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{10})[0-9a-f]{2}|(?<="msg_|"req_)|(?<="call_)')


def multiply(home, into):
    for file in home.rglob("*.jsonl"):
        name, text = IN_AN_ID.split(bytes(file.relative_to(home))), IN_AN_ID.split(file.read_bytes())
        for number in range(COPIES):
            mark = b"%02x" % number
            copy = into / os.fsdecode(mark.join(name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(mark.join(text))
    os.sync()


def wait_for_scan(env, cores):
    shutil.rmtree(env["SKILLGAUGE_HOME"], ignore_errors=True)
    began = time.monotonic()
    cost = measure(["taskset", "--cpu-list", ",".join(map(str, cores)), SKILLGAUGE, "scan"], env)
    return time.monotonic() - began, cost


def compare(agent, home):
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        multiply(home, Path(folder, f".{agent}"))
        size = sum(file.stat().st_size for file in Path(folder).rglob("*.jsonl")) / 10**9
        env = isolated(folder)
        pairs = [(wait_for_scan(env, cores[:1]), wait_for_scan(env, cores)) for _ in range(ROUNDS)]
    (alone, its_cost), (shared, cost) = (min(side) for side in zip(*pairs, strict=True))
    print(
        f"{agent}, {size:.1f} GB: {alone:.0f} s on one core ({its_cost}), "
        f"{shared:.0f} s on {len(cores)} ({cost}); {1 - shared / alone:.0%} less"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as homes, tarfile.open(sys.argv[1]) as archive:
        archive.extractall(homes, filter="data")
        for name in ("claude", "codex"):
            compare(name, Path(homes, name))
