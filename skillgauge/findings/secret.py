"""A skill's text holds a credential."""

from collections.abc import Iterator, Sequence

from skillgauge.findings.history import Seen, SkillHistory, finding_id
from skillgauge.redact import MASK, excerpt
from skillgauge.results import Cost, Finding, Quote
from skillgauge.wording import note


def secret(history: SkillHistory) -> Iterator[Finding]:
    seen = history.seen("credential").get("", [])
    lines = _standing_lines(history, seen)
    if not (lines or seen):
        return
    last = seen[-1].use if seen else None
    yield Finding(
        id=finding_id("secret", history.key),
        kind="secret",
        state="open" if lines else "fixed",
        skills=[history.key],
        blame="skill",
        title=note("its text holds a credential, which every use sends to the model"),
        action=note("Change that credential, and have the skill read it from a variable or a private file."),
        uses=len(seen),
        of=len(history.examined),
        first_at=seen[0].use.started_at if seen else None,
        last_at=last.started_at if last else None,
        cost=Cost(),
        evidence=[Quote(last.id if last else None, line) for line in _masked(history.text, lines)[:3]],
        seen_in=[use.id for use, _ in seen],
    )


def _standing_lines(history: SkillHistory, seen: list[Seen]) -> Sequence[int]:
    """Where a credential still stands: in the installed text, or else in the one that ran last."""
    if history.is_installed:
        return history.credential_lines
    if not seen:
        return []
    (use, fact), (latest_use, _) = seen[-1], history.examined[-1]
    return [fact.line] if use is latest_use and fact.line else []


def _masked(text: str, numbers: Sequence[int]) -> list[str]:
    """Those of these lines in which the credential is masked, as only they may be quoted."""
    lines = text.split("\n")
    return [
        excerpt(lines[number - 1]) for number in numbers if number <= len(lines) and MASK in lines[number - 1]
    ]
