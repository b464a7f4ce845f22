"""False alerts and delay to detection, asking after every use: python -m benchmarks.alerts [RUNS]"""

import random
import sys
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from tests.support.series import alerts, drawn
from tests.support.worked_round import uses_until_told

BEFORE, AFTER = 40, 150


def false_alerts(rng, runs):
    print("| Nothing really changed | False alerts |\n|---|---|")
    for rate in (0.05, 0.2, 0.45):
        raised = sum(
            bool(alerts(drawn(rng, BEFORE, rate), drawn(rng, AFTER, rate, "b"))) for _ in range(runs)
        )
        print(f"| one edit, {rate:.0%} failures | {raised / runs:.1%} of edits |")
    raised = sum(len(alerts(drawn(rng, 500, rng.uniform(0.02, 0.3)))) for _ in range(runs))
    print(f"| no edit, 2% to 30% failures | {raised} in {runs * 500:,} uses |")
    raised, months = 0, runs // 10
    for _ in range(months * 40):
        rate = rng.uniform(0.02, 0.3)
        raised += len(alerts(*(drawn(rng, 15, rate, version) for version in "abcd"), recent_edits=120))
    print(f"| 40 skills, each with 60 uses and 3 edits in a month | {raised / months:.2f} a month |")


def delays(rng, runs):
    print(f"\n| Change | Found as such within {AFTER} uses | Median delay | 90% within |\n|---|---|---|---|")
    cases = {
        "an edit breaks it: 5% to 100%": ("worse", 0.05, lambda: drawn(rng, AFTER, 1, "b", blame="skill")),
        "an edit: 5% to 38%": ("worse", 0.05, lambda: drawn(rng, AFTER, 0.38, "b", blame="skill")),
        "the same, with an edit every 3 uses": (
            "worse",
            0.05,
            lambda: [u for v in range(AFTER // 3) for u in drawn(rng, 3, 0.38, f"{v}", blame="skill")],
        ),
        "an edit: 5% to 20%": ("worse", 0.05, lambda: drawn(rng, AFTER, 0.2, "b", blame="skill")),
        "an edit: 45% to 6%": ("better", 0.45, lambda: drawn(rng, AFTER, 0.06, "b")),
        "an edit doubles the tokens": (
            "costlier",
            0.05,
            lambda: drawn(rng, AFTER, 0.05, "b", tokens=200_000),
        ),
        "no edit: 5% to 45%": ("environment", 0.05, lambda: drawn(rng, AFTER, 0.45, blame="environment")),
    }
    for name, (kind, rate, after) in cases.items():
        found = (
            [int(a.use_id) - BEFORE for a in alerts(drawn(rng, BEFORE, rate), after()) if a.kind == kind]
            for _ in range(runs)
        )
        waits = [min(own) for own in found if own]
        deciles = quantiles(waits, n=10)
        print(f"| {name} | {len(waits) / runs:.0%} | {deciles[4]:.0f} uses | {deciles[8]:.0f} |")


def friction(rng, runs):
    """No use fails, so the series can't show it: whole homes are scored, and a finding must tell it."""
    waits = []
    for _ in range(runs):
        with TemporaryDirectory() as folder:
            waits.append(uses_until_told(rng, Path(folder)))
    told = [wait for wait in waits if wait]
    deciles = quantiles(told, n=10, method="inclusive")
    name = "an edit that is always worked round"
    print(f"| {name} | {len(told) / runs:.0%} | {deciles[4]:.0f} uses | {deciles[8]:.0f} |")
    if len(told) < runs or max(told) > 5:
        sys.exit(f"{name} must be told within 5 uses")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    false_alerts(random.Random(1), count)
    delays(random.Random(2), count)
    friction(random.Random(3), max(count // 25, 2))
