"""The person keeps correcting the skill's work."""

from collections.abc import Iterator

from skillgauge.findings.history import SkillHistory, in_several_conversations
from skillgauge.results import Finding
from skillgauge.wording import note


def corrected(history: SkillHistory) -> Iterator[Finding]:
    """Where a command of the skill broke, that is the cause, and has a finding of its own."""
    broke = {use.id for seen in history.seen("broken").values() if len(seen) > 1 for use, _ in seen}
    seen = [shown for shown in history.seen("correction").get("", []) if shown.use.id not in broke]
    if in_several_conversations(seen) and _is_habit(len(seen), len(history.since_first(seen))):
        title = note("you keep having to correct its work")
        action = note("Read your words side by side, and put what they share into the skill.")
        yield history.finding("corrected", seen, "model", title, action)


def _is_habit(times: int, uses: int) -> bool:
    """In half of the uses or, from the third time on, in a third of them."""
    return times * (2 if times < 3 else 3) >= uses
