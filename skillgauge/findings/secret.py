"""A skill's text holds a credential."""

from collections.abc import Iterator

from skillgauge.findings.history import SkillHistory, finding_id
from skillgauge.redact import MASK, excerpt
from skillgauge.results import Cost, Finding, Quote
from skillgauge.wording import note


def secret(history: SkillHistory) -> Iterator[Finding]:
    seen, examined = history.seen("credential").get("", []), history.examined()
    if history.is_installed:
        lines = list(history.credential_lines)
    else:
        lines = [fact.line for use, fact in seen[-1:] if use is examined[-1][0] and fact.line]
    if not (lines or seen):
        return
    text = history.text.split("\n")
    masked = [text[line - 1] for line in lines if line <= len(text) and MASK in text[line - 1]]
    yield Finding(
        id=finding_id("secret", history.key),
        kind="secret",
        state="open" if lines else "fixed",
        skills=[history.key],
        blame="skill",
        title=note("its text holds a credential, which every use sends to the model"),
        action=note("Change that credential, and have the skill read it from a variable or a private file."),
        uses=len(seen),
        of=len(examined),
        first_at=seen[0].use.started_at if seen else None,
        last_at=seen[-1].use.started_at if seen else None,
        cost=Cost(),
        evidence=[Quote(seen[-1].use.id if seen else None, excerpt(line)) for line in masked[:3]],
        seen_in=[one.use.id for one in seen],
    )
