"""A key, program, permission or service that the skill needs is absent again and again."""

from collections.abc import Iterator

from skillgauge.findings.history import Seen, SkillHistory, in_several_conversations
from skillgauge.results import Finding
from skillgauge.scoring.blame import advice_for
from skillgauge.wording import Note, note

_TITLES = {
    "credentials": note("its key or login is missing, or keeps being refused"),
    "missing_input": note("a variable that it needs is not set"),
    "missing_program": note("a program that it needs is not installed"),
    "permission": note("it keeps being denied access"),
    "refused": note("the agent is not allowed to run its command"),
    "sandbox": note("the sandbox keeps failing to start its commands"),
}
_UNREACHABLE = note("something that it needs keeps being unavailable")
_OFTEN = 0.25
_PASSING = ("network", "service", "resources")  # These come and go by themselves.


def prerequisites(history: SkillHistory) -> Iterator[Finding]:
    for seen in history.seen("lack").values():
        if in_several_conversations(seen) and _is_usual(seen, len(history.since_first(seen))):
            title = _TITLES.get(seen[-1].fact.rule, _UNREACHABLE)
            yield history.finding("prerequisite", seen, "environment", title, _action(seen))


def _is_usual(seen: list[Seen], uses: int) -> bool:
    """A command that is not the skill's own may fail for the project's reasons, so more is asked of it."""
    is_plain = any(fact.is_own for _, fact in seen) and seen[-1].fact.rule not in _PASSING
    if len(seen) < 3:
        return is_plain and 2 * len(seen) >= uses
    return len(seen) >= _OFTEN * uses or (is_plain and len(seen) >= 5)


def _action(seen: list[Seen]) -> Note:
    for _, fact in reversed(seen):
        if fact.needs:
            return note("Set {name} where the agent can read it, or renew it.", name=fact.needs)
    return advice_for(seen[-1].fact.rule)
