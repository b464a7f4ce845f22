"""`scan` beside ccusage on 1 GB of transcripts: python -m benchmarks.transcripts claude|codex HOME CCUSAGE

The gigabyte is copies of HOME's transcripts, each with ids of its own, so that neither tool can drop them.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import SKILLGAUGE, isolated, measure

GIGABYTE = 10**9
IDS = re.compile(rb"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{8}|\b(?:msg|req|toolu)_")


def fill(home, target):
    files = {str(file.relative_to(home)): file.read_bytes() for file in home.rglob("*.jsonl")}
    for copy in range(GIGABYTE // sum(map(len, files.values())) + 1):

        def renamed(found, mark=b"%04x" % copy):
            return found[0][:-4] + mark if b"-" in found[0] else found[0] + mark

        for name, data in files.items():
            file = target / IDS.sub(renamed, name.encode()).decode()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(
                IDS.sub(renamed, data).replace(b'"timestamp":"2026', b'"timestamp":"%d' % (2025 - copy % 50))
            )


def main(agent, home, ccusage):
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(home), Path(folder, f".{agent}"))
        env, ours, theirs = isolated(folder), [], []
        for _ in range(2):
            shutil.rmtree(env["SKILLGAUGE_HOME"], ignore_errors=True)
            ours.append(measure([SKILLGAUGE, "scan"], env))
            theirs.append(measure([ccusage, agent, "daily", "--offline", "--json"], env))
    for name, cost in (("skillgauge scan", min(ours)), (f"ccusage {agent} daily", min(theirs))):
        print(f"{name}: {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB")
    print(f"ratio: {min(ours).cpu / min(theirs).cpu:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
