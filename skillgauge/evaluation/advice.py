"""Gathers the causes of many uses, and turns open findings into advice."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from skillgauge import results
from skillgauge.labels import AGENTS
from skillgauge.lint import Finding
from skillgauge.reports.findings import claim
from skillgauge.results import Cause, Evidence, Use
from skillgauge.scoring.causes import key_of
from skillgauge.wording import Lang

Priority = Literal["P0", "P1", "P2"]


class Blame(Struct):
    """One cause, as its latest use shows it. `current` is false where only older versions had it."""

    cause: Cause
    use_id: str
    current: bool
    uses: int = 0
    failures: int = 0


class Advice(Struct):
    priority: Priority
    source: Literal["history", "lint"]
    problem: str
    action: str
    finding: str | None = None  # Its id.
    patch: str | None = None


def gather_blame(uses: Iterable[tuple[Use, Evidence]], current_digest: str | None) -> list[Blame]:
    """`uses` come newest first. What made uses fail comes first."""
    found: dict[tuple[object, ...], Blame] = {}
    for use, evidence in uses:
        for position, cause in enumerate(evidence.attribution):
            key = (cause.target, key_of(cause), evidence.procedure, cause.kind == "forbidden" and cause.line)
            blame = found.setdefault(key, Blame(cause, use.id, use.skill_digest == current_digest))
            blame.uses += 1
            blame.failures += use.outcome == "failed" and position == 0
    return sorted(found.values(), key=lambda blame: (not blame.current, -blame.failures, -blame.uses))


def rank_advice(findings: Sequence[results.Finding], lint: Sequence[Finding], lang: Lang) -> list[Advice]:
    """From the skill's open findings, in their order, and from the lint that would fail it."""
    advice = [
        Advice(_priority(f), "history", claim(f, lang), f.action.render(lang), f.id, f.patch)
        for f in findings
    ]
    advice += [
        Advice(
            "P0",
            "lint",
            f"{f.summary.render(lang)} ({f.file}{f':{f.line}' if f.line else ''})",
            f.fix.render(lang),
        )
        for f in lint
        if f.fails
    ]
    return sorted(advice, key=lambda item: item.priority)


def _priority(finding: results.Finding) -> Priority:
    if finding.kind == "dead_weight":
        return "P2"
    return "P0" if finding.failed or finding.blame == "skill" else "P1"


def is_for(finding: Finding, agents: Collection[str]) -> bool:
    """Lint that speaks of one agent is nothing to a skill that only others have run."""
    named = {agent for agent, name in AGENTS.items() if name in finding.summary.template}
    return not (named and agents) or not named.isdisjoint(agents)
