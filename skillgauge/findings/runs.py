"""What the kinds of finding that read whole runs have in common."""

from collections.abc import Sequence

from skillgauge.findings.history import known_sum, latest, rounded_cost
from skillgauge.results import Cost, Quote, Run


def skills_of(runs: Sequence[Run]) -> list[str]:
    return sorted({skill for run in runs for skill in run.skills})


def cost_of_runs(runs: Sequence[Run]) -> Cost:
    tokens = known_sum((run.tokens, 1) for run in runs)
    usd = known_sum((run.usd, 1) for run in runs)
    return rounded_cost(sum(run.calls for run in runs), tokens, usd)


def quotes_of(runs: Sequence[Run]) -> list[Quote]:
    return [Quote(run.use_id, run.said) for run in latest(runs)]
