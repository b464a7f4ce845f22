"""Which of the uses that wait are told now, and which of those are problems."""

from collections.abc import Iterable, Mapping, Sequence

from skillgauge.tallies import Tally, Waiting
from skillgauge.trends.figures import summarise

QUIET = 86_400  # Seconds for which a topic that was announced is not brought up again.
_RECENT = 7 * 86_400
_POOR = 3  # An overall score below this is a problem even where nothing failed.


def topic_of(use: Waiting) -> str:
    """Like problems are told as one."""
    return f"{use.skill} {use.cause or 'poor'}"


def is_fresh(topic: str, announced: Mapping[str, float], now: float) -> bool:
    """`announced` has the time at which each topic was last told. The clock may have been set back."""
    return topic not in announced or abs(announced[topic] - now) >= QUIET


def sendable(waiting: Iterable[Waiting], announced: Mapping[str, float], now: float) -> list[Waiting]:
    """A problem whose topic is not fresh waits, and goes out later with a count."""
    return [use for use in waiting if not _is_problem(use) or is_fresh(topic_of(use), announced, now)]


def problems(uses: Iterable[Waiting], now: float) -> list[tuple[Waiting, int]]:
    """The latest of each topic, with their number. First the recent, then failures, then the frequent."""
    topics: dict[str, list[Waiting]] = {}
    for use in filter(_is_problem, uses):
        topics.setdefault(topic_of(use), []).append(use)

    def urgency(problem: tuple[Waiting, int]) -> tuple[bool, bool, int, float]:
        use, count = problem
        return use.started_at > now - _RECENT, use.outcome == "failed", count, use.started_at

    latest = [(max(own, key=lambda use: use.started_at), len(own)) for _, own in sorted(topics.items())]
    return sorted(latest, key=urgency, reverse=True)


def tallies(uses: Sequence[Waiting]) -> list[Tally]:
    """For each skill, the most used first."""
    skills: dict[str, list[Waiting]] = {}
    for use in uses:
        skills.setdefault(use.skill, []).append(use)
    summaries = {skill: summarise(own, ["overall_score"]) for skill, own in skills.items()}
    found = [Tally(skill, one.uses, one.failed, one.score()) for skill, one in summaries.items()]
    return sorted(found, key=lambda tally: (-tally.uses, tally.skill))


def _is_problem(use: Waiting) -> bool:
    is_poor = use.overall_score is not None and use.overall_score < _POOR and not use.provisional
    return use.problem or is_poor
