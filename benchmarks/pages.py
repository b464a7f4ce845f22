"""Times the dashboard's pages, `skills` and `alerts` on a large database.

    python benchmarks/pages.py HOME [--uses 100000] [--skills 2000]

HOME is scanned into a scratch folder, and its uses are copied with their evidence until there are enough.
Each copy starts a second after the last, so skills keep their shares and versions their order.
Their spend is copied too, spread over a year, and unused skills are installed in a home of their own.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median
from urllib.parse import quote

from daemon.examining import examine
from daemon.standing import list_findings
from skillgauge.ledger import Line
from store.database import Store
from store.spend import add_lines
from store.uses import FIELDS

COMMAND = [sys.executable, "-m", "skillgauge_cli"]
RUNS = 7
TOKEN = secrets.token_urlsafe(24)


def fill(store: Store, wanted: int) -> None:
    """Rows go in by time, as real ones do, so that no skill's rows lie together."""
    originals = store.value("SELECT count(*) FROM uses")
    if not originals:
        sys.exit("that home has no use of a skill to copy")
    changed = {"id": "id || '-' || n", "started_at": "started_at + n"}
    names = ", ".join(f'"{name}"' for name in FIELDS)
    values = ", ".join(changed.get(name, f'"{name}"') for name in FIELDS)
    with store.transaction():
        store.run(
            f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
            INSERT INTO uses ({names}) SELECT * FROM (SELECT {values} FROM copies CROSS JOIN uses LIMIT ?)
            ORDER BY {FIELDS.index("started_at") + 1}""",
            wanted // originals,
            max(wanted - originals, 0),
        )
        store.run(
            """INSERT INTO evidence SELECT id, json FROM uses
            JOIN evidence ON use_id = substr(id, 1, instr(id, '-') - 1)"""
        )
        store.run("INSERT OR IGNORE INTO unexamined SELECT DISTINCT skill FROM uses")
        lines = [*map(Line._make, store.rows(f"SELECT {', '.join(Line._fields)} FROM spend"))]
        for number, line in zip(range(wanted), cycle(lines), strict=False):
            add_lines(store, [line._replace(bill=f"copy {number}", at=line.at - number % 365 * 86_400)])


def install(home: Path, count: int) -> None:
    for number in range(count):
        (folder := home / "skills" / f"skill-{number}").mkdir(parents=True)
        text = f"---\nname: {folder.name}\ndescription: Does job {number}.\n---\nRun `job {number}`.\n"
        (folder / "SKILL.md").write_text(text, encoding="utf-8")
    (home / "projects").mkdir(parents=True)


def report(name: str, work: Callable[[], object], runs: int = RUNS) -> None:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{name:<44} median {median(seconds):.3f} s   slowest {max(seconds):.3f} s", flush=True)


def fetch(port: int, path: str, method: str = "GET") -> None:
    connection = HTTPConnection("127.0.0.1", port)
    headers = {"Origin": f"http://127.0.0.1:{port}", "Authorization": f"Bearer {TOKEN}"}
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    if response.status >= 400:
        sys.exit(f"{path} answered {response.status}")


def measure(home: Path, wanted: int, skills: int, scratch: str) -> None:
    environment = {"PATH": os.environ["PATH"], "HOME": scratch, "SKILLGAUGE_HOME": scratch}
    environment["SKILLGAUGE_TOKEN"] = TOKEN
    run = partial(subprocess.run, env=environment, check=True, stdout=subprocess.DEVNULL)
    install(Path(scratch, ".claude"), skills)
    run([*COMMAND, "scan", str(home), str(Path(scratch, ".claude"))])
    with Store(Path(scratch)) as store:
        fill(store, wanted)
        [(skill, count, use)] = store.rows(
            "SELECT skill, count(*), max(id) FROM uses GROUP BY skill ORDER BY 2 DESC LIMIT 1"
        )
        print(f"{store.value('SELECT count(*) FROM uses'):,} uses, {count:,} of them of {skill}")
        report("finding every skill's alerts afresh, once", partial(examine, store), runs=1)
        findings = [f"/findings/{finding.id}" for finding in list_findings(store)[:3]]
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0"], env=environment, stdout=subprocess.PIPE
    ) as server:
        try:
            port = int(re.findall(rb":(\d+)/", server.stdout.readline())[0])
            fetch(port, "/static/icon.svg")
            lists = [
                "/uses",
                "/uses?outcome=failed&agent=hermes",
                "/uses?sort=cost",
                f"/uses?page={wanted // 50}",
            ]
            lists += ["/spend", "/spend?by=job", "/skills", "/skills?days=90", "/skills?q=skill"]
            for path in [
                "/",
                "/findings",
                *findings,
                *lists,
                f"/skill?name={quote(skill)}",
                f"/uses/{use}",
                "/alerts",
                "/queue",
            ]:
                report(path, partial(fetch, port, path))
            marks = cycle(("wrong", "right"))
            report("marking that use", lambda: fetch(port, f"/uses/{use}/mark/{next(marks)}", "POST"))
        finally:
            server.terminate()
    for name in ("skills", "alerts"):
        report(f"skillgauge {name}", partial(run, [*COMMAND, name]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--uses", type=int, default=100_000)
    parser.add_argument("--skills", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="skillgauge-pages-") as folder:
        measure(options.home, options.uses, options.skills, folder)
