"""Gathers the causes of many uses, and ranks everything that could be changed."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from skillgauge.judge import SkillReview
from skillgauge.lint import Finding
from skillgauge.results import Cause, Evidence, Use
from skillgauge.scoring.causes import key_of
from skillgauge.wording import Lang, tr

Priority = Literal["P0", "P1", "P2"]
_LINT: dict[str, Priority] = {"critical": "P0", "high": "P0", "medium": "P1"}
_JUDGE: dict[str, Priority] = {"critical": "P0", "high": "P1"}  # An opinion ranks below a fact.


class Blame(Struct):
    """One cause, as its latest use shows it. `current` is false where only older versions had it."""

    cause: Cause
    use_id: str
    current: bool
    uses: int = 0
    failures: int = 0


class Advice(Struct):
    priority: Priority
    source: Literal["history", "lint", "judge"]
    problem: str
    action: str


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


def rank_advice(
    blames: Sequence[Blame], findings: Sequence[Finding], review: SkillReview | None, lang: Lang
) -> list[Advice]:
    advice = [
        Advice(
            _LINT.get(f.severity, "P2"),
            "lint",
            f"{f.summary.render(lang)} ({f.file}{f':{f.line}' if f.line else ''})",
            f.fix.render(lang),
        )
        for f in findings
    ]
    for blame in blames:
        problem = blame.cause.issue.render(lang) + (
            "" if blame.current else tr(lang, " (in an earlier version)")
        )
        advice.append(Advice(_priority(blame), "history", problem, blame.cause.fix.render(lang)))
    advice += [
        Advice(_JUDGE.get(i.severity, "P2"), "judge", i.summary, i.fix)
        for i in (review.issues if review else ())
    ]
    return sorted(advice, key=lambda item: (item.priority, item.source != "history"))


def _priority(blame: Blame) -> Priority:
    if not blame.current:
        return "P2"
    if blame.cause.target == "skill" and blame.failures:
        return "P0"
    return "P1" if blame.failures or blame.uses > 1 or blame.cause.kind == "forbidden" else "P2"
