"""`scan` beside ccusage on 1 GB of transcripts: python -m benchmarks.transcripts --help

The gigabyte is copies of a few transcripts. Each copy has ids of its own, so that neither tool can drop it,
and commands of its own, so that `scan` can't reuse what it parsed of another.
"""

import argparse
import os
import re
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks.timing import SKILLGAUGE, isolated, measure

GIGABYTE = 10**9
IDS = re.compile(rb"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{8}|\b(?:msg|req|toolu)_")
COMMAND = re.compile(rb'"input":\{"command":"|cmd\\?"?: ?\\"')
TIME = re.compile(rb'"timestamp":"(\d{4}-[^"]+)"')
SKILL_SIGNS = re.compile(rb'"Skill"|SKILL\.md|<command-name>|<skill>|Base directory for')
FOLDERS = {"claude": "claude-code", "codex": "codex"}


def size(home):
    return sum(file.stat().st_size for file in home.rglob("*.jsonl"))


def fill(home, target, copies=None, every=1):
    """Only one copy in `every` keeps its skills. The others are the same work with no skill loaded."""
    files = {str(file.relative_to(home)): file.read_bytes() for file in home.rglob("*.jsonl")}
    plain = {name: SKILL_SIGNS.sub(lambda sign: sign[0].swapcase(), data) for name, data in files.items()}
    for copy in range(copies or GIGABYTE // size(home) + 1):

        def renamed(found, mark=b"%04x" % copy):
            return found[0][:-4] + mark if b"-" in found[0] else found[0] + mark

        for name, data in (plain if copy % every else files).items():
            file = target / IDS.sub(renamed, name.encode()).decode()
            file.parent.mkdir(parents=True, exist_ok=True)
            data = COMMAND.sub(rb"\g<0>COPY=%d " % copy, IDS.sub(renamed, data))
            file.write_bytes(
                data := data.replace(b'"timestamp":"2026', b'"timestamp":"%d' % (2025 - copy % 49))
            )
            if times := TIME.findall(data):  # As the agent leaves it.
                os.utime(file, (datetime.fromisoformat(max(times).decode()).timestamp(),) * 2)


def main(agent, home, ccusage, every=1, rounds=3):
    homes = {name: Path(home, FOLDERS[name]) for name in FOLDERS} if agent == "both" else {agent: Path(home)}
    theirs = [ccusage, *([] if agent == "both" else [agent]), "daily", "--offline", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        copies = GIGABYTE // sum(map(size, homes.values())) + 1
        for name, source in homes.items():
            fill(source, Path(folder, f".{name}"), copies, every)
        env, pairs = isolated(folder), []
        for _ in range(rounds):
            shutil.rmtree(env["SKILLGAUGE_HOME"], ignore_errors=True)
            pairs.append((measure([SKILLGAUGE, "scan"], env), measure(theirs, env)))
    best = [min(costs) for costs in zip(*pairs, strict=True)]
    for name, cost in zip(("skillgauge scan", "ccusage"), best, strict=True):
        print(f"{name}: {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB")
    each = ", ".join(f"{ours.cpu / other.cpu:.1f}" for ours, other in pairs)
    print(f"ratio: {best[0].cpu / best[1].cpu:.1f} (round by round: {each})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", choices=[*FOLDERS, "both"])
    parser.add_argument("home", help="the agent's home; for both, a folder with claude-code/ and codex/")
    parser.add_argument("ccusage", help="the ccusage program")
    parser.add_argument("--every", type=int, default=1, help="keep the skills in one copy of this many")
    parser.add_argument("--rounds", type=int, default=3)
    main(**vars(parser.parse_args()))
