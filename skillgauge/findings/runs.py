"""What the kinds of finding that read whole runs have in common."""

from collections.abc import Sequence

from skillgauge.findings.history import known_sum
from skillgauge.results import Cost, Run


def skills_of(runs: Sequence[Run]) -> list[str]:
    return sorted({skill for run in runs for skill in run.skills})


def cost_of_runs(runs: Sequence[Run]) -> Cost:
    tokens, usd = known_sum((run.tokens, 1) for run in runs), known_sum((run.usd, 1) for run in runs)
    calls = sum(run.calls for run in runs)
    return Cost(calls, None if tokens is None else round(tokens), None if usd is None else round(usd, 4))
