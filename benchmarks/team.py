"""How fast results reach the team's server and come back: python -m benchmarks.team"""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.timing import SKILLGAUGE, isolated
from tests.support.hermes_home import Home, good
from tests.support.postgres import Postgres

MACHINES, USES = 20, 500


def together(environments, *arguments):
    began = time.monotonic()
    processes = [
        subprocess.Popen([SKILLGAUGE, *arguments], env=env, stdout=subprocess.DEVNULL) for env in environments
    ]
    assert {process.wait() for process in processes} == {0}
    return time.monotonic() - began


def main():
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        server.new_database()
        machines = []
        for number in range(MACHINES):
            home = Home(Path(folder, f"m{number}"))
            for _ in range(USES):
                home.add(good())
            machines.append(isolated(home.path, HERMES_HOME=home.path, SKILLGAUGE_TEAM_URL=server.url))
        together(machines, "scan")
        total, pushing = MACHINES * USES, together(machines, "team", "push")
        assert server.rows("SELECT count(*) FROM skillgauge.feed WHERE kind = 'use'") == [(total,)]
        print(f"push: {total / pushing:.0f} uses a second from {MACHINES} machines at once")
        print(f"pull: {(total - USES) / together(machines[:1], 'team', 'pull'):.0f} uses a second into one")
        [(shared,)] = server.rows("SELECT pg_total_relation_size('skillgauge.feed')")
        local = Path(machines[0]["SKILLGAUGE_HOME"], "skillgauge.db").stat().st_size
        print(f"bytes a use: {shared / total:.0f} on the server, {local / total:.0f} on each machine")


if __name__ == "__main__":
    main()
