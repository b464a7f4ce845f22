"""What an experiment will likely cost, as it is said before the first run."""

from collections.abc import Iterator
from typing import Any

from skillgauge import labels
from skillgauge.settings import Lab
from skillgauge.wording import Lang, Note, note, tr


def forecast(
    config: Lab, runs: int, jobs: int, each: float | None, lang: Lang, *, queued: bool
) -> Iterator[Note]:
    """`runs` are those still to be made, and `each` is the likely cost of one."""
    usd = labels.usd(each * runs) if each else tr(lang, "unknown")
    plan: dict[str, Any] = {"runs": runs, "agent": config.agent, "jobs": jobs, "budget": config.budget}
    if queued:
        yield note(
            "Up to {runs} run(s) of {agent} on the team's workers, {jobs} at a time for now. Likely cost by "
            "this skill's history: {usd}. No run starts once ${budget:.2f} is spent; a model with no price "
            "can't be counted.",
            usd=usd,
            **plan,
        )
    else:
        yield note(
            "Up to {runs} run(s) of {agent}, {jobs} at a time. Likely cost by this skill's history: {usd}. "
            "No run starts once ${budget:.2f} is spent; a model with no price can't be counted.",
            usd=usd,
            **plan,
        )
    if each and each * runs > config.budget:
        yield note(
            "The budget will likely end after {count} run(s). All would take about {usd}.",
            count=int(config.budget / each),
            usd=usd,
        )
