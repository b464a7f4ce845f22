"""Keep, fix or retire, with the reason."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Literal

from msgspec import Struct

from skillgauge.reports import labels
from skillgauge.reports.health import Health
from skillgauge.trends.figures import wilson
from skillgauge.wording import Note, note

RECENT = 30
_ENOUGH = 5
_FAILING = 0.15  # The failure rate is above this, with 95% confidence.
_DEAR, _LEAST_DEAR_USD = 4, 0.25
_OVERLAP = 0.6
_FILLER = frozenset(
    ("a", "an", "and", "the", "to", "of", "or", "for", "with", "use", "when", "user", "this", "skill")
)


class Verdict(Struct):
    """`verdict` is None where there are too few uses to say."""

    verdict: Literal["keep", "fix", "retire"] | None
    reason: Note


def judge_portfolio(
    skills: Sequence[Health], recent: Mapping[str, tuple[int, int]], descriptions: Mapping[str, str]
) -> list[Verdict]:
    """`skills` come most used first. `recent` is (failed, finished), without the environment's failures."""
    costs = [skill.cpsr for skill in skills if skill.cpsr and skill.uses >= _ENOUGH]
    usual = median(costs) if len(costs) > 2 else None
    terms = {key: _terms(text) for key, text in descriptions.items()}
    any_history = any(skill.uses or skill.skipped for skill in skills)
    verdicts = []
    for position, skill in enumerate(skills):
        own = terms.get(skill.key, set())
        rivals = (
            other.key
            for other in skills[:position]
            if len(own) > 2 and _alike(own, terms.get(other.key, set()))
        )
        failed, finished = recent.get(skill.key, (0, 0))
        verdicts.append(
            _verdict(
                skill,
                failed,
                finished,
                usual,
                next(rivals, None),
                descriptions.get(skill.key, ""),
                any_history,
            )
        )
    return verdicts


def _verdict(
    skill: Health,
    failed: int,
    finished: int,
    usual: float | None,
    rival: str | None,
    description: str,
    any_history: bool,
) -> Verdict:
    if failed > 1 and (wilson(failed, finished) or (0, 0))[0] > _FAILING:
        return Verdict("fix", note("failing: {failed} of its last {uses} uses", failed=failed, uses=finished))
    if not skill.uses and not skill.skipped and any_history:
        if rival:
            return Verdict("retire", note("never used, and its description overlaps {other}'s", other=rival))
        return Verdict(
            "retire",
            note(
                "never used; its description adds up to about {tokens} tokens to every prompt",
                tokens=_tokens(f"{skill.name}: {description}"),
            ),
        )
    if rival:
        return Verdict("fix", note("its description overlaps {other}'s", other=rival))
    if finished < _ENOUGH:
        return Verdict(None, note("too few uses to say"))
    if usual and skill.cpsr and skill.cpsr > max(_DEAR * usual, _LEAST_DEAR_USD):
        return Verdict(
            "fix",
            note(
                "dear: {usd} a success, {times:.0f} times your usual skill",
                usd=labels.usd(skill.cpsr),
                times=skill.cpsr / usual,
            ),
        )
    return Verdict(
        "keep",
        note("{succeeded} of its last {uses} uses succeeded", succeeded=finished - failed, uses=finished),
    )


def _terms(text: str) -> set[str]:
    """Words, and for Chinese each pair of characters."""
    return {*re.findall(r"[a-z0-9]+", text.lower()), *re.findall(r"(?=([一-鿿]{2}))", text)} - _FILLER


def _alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= _OVERLAP * len(one | other)


def _tokens(text: str) -> int:
    """By rule of thumb: four letters, or one Chinese character, to a token."""
    return round(sum(0.25 if character.isascii() else 1 for character in text))
