"""What the kinds of finding read about one skill, and the arithmetic that they share."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec import Struct

from skillgauge.results import Alert, Cost, Evidence, Fact, Finding, FindingKind, Quote, Target, Use
from skillgauge.skills.document import digest
from skillgauge.wording import Note

_T = TypeVar("_T")

MOST_QUOTES = 5
_CLEAN_USES = 3
_BY_CHANCE = 0.05


class Seen(NamedTuple):
    """A fact, and the use that shows it."""

    use: Use
    fact: Fact


class SkillHistory(Struct, dict=True):
    """`loads` are the skill's latest, oldest first. `text` is the installed one, or the last that ran."""

    key: str
    loads: list[tuple[Use, Evidence]]
    text: str
    is_installed: bool
    credential_lines: Sequence[int]  # Of the installed text.
    alerts: list[Alert]

    @cached_property
    def examined(self) -> list[tuple[Use, Evidence]]:
        """Uses that could have shown a fault of the skill: their facts were kept, and they did some work."""
        return [
            (use, evidence)
            for use, evidence in self.loads
            if not (use.skipped or evidence.pruned or use.lost_calls is None or is_outage(use))
        ]

    def seen(self, kind: str) -> dict[str, list[Seen]]:
        """Like facts together, one for each use that shows them."""
        groups: dict[str, dict[str, Seen]] = {}
        for use, evidence in self.examined:
            for fact in evidence.facts:
                if fact.kind == kind:
                    groups.setdefault(fact.key, {}).setdefault(use.id, Seen(use, fact))
        return {key: list(group.values()) for key, group in groups.items()}

    def since_first(self, seen: Sequence[Seen]) -> list[Use]:
        """The uses from the start of the version that first shows it, or all if no other came before."""
        first = seen[0].use
        uses = [use for use, _ in self.examined]
        earlier_versions = {use.skill_digest for use in uses if use.started_at < first.started_at}
        if earlier_versions <= {first.skill_digest, None}:
            return uses
        start = min(use.started_at for use in uses if use.skill_digest == first.skill_digest)
        return [use for use in uses if use.started_at >= start]

    def finding(
        self, kind: FindingKind, seen: Sequence[Seen], blame: Target, title: Note, action: Note
    ) -> Finding:
        """A finding of facts that recur, with what their lost calls and failed uses have cost."""
        uses = self.since_first(seen)
        return Finding(
            id=finding_id(kind, self.key, seen[0].fact.kind, seen[0].fact.key),
            kind=kind,
            state="fixed" if _has_ceased(seen, uses) else "open",
            skills=[self.key],
            blame=blame,
            title=title,
            action=action,
            uses=len(seen),
            of=len(uses),
            failed=sum(fact.is_fatal for _, fact in seen),
            first_at=seen[0].use.started_at,
            last_at=seen[-1].use.started_at,
            cost=cost_of((use, use.tool_calls if fact.is_fatal else fact.lost) for use, fact in seen),
            evidence=[Quote(use.id, quoted(fact), fact.order) for use, fact in latest(seen)],
            seen_in=[use.id for use, _ in seen],
        )


def _has_ceased(seen: Sequence[Seen], uses: Sequence[Use]) -> bool:
    """So many later uses are free of it that chance would not explain them."""
    last = seen[-1].use.started_at
    clean = sum(use.started_at > last and use.outcome != "idle" for use in uses)
    rate = len(seen) / (len(uses) - clean + 1)
    return clean >= _CLEAN_USES and (1 - rate) ** clean < _BY_CHANCE


def latest(occurrences: Sequence[_T]) -> Iterator[_T]:
    """The few that are quoted as evidence, newest first."""
    return reversed(occurrences[-MOST_QUOTES:])


def finding_id(*parts: object) -> str:
    return digest(*parts, size=6)


def is_outage(use: Use) -> bool:
    return bool(use.cause and use.cause.startswith("provider:"))


def in_several_conversations(seen: Iterable[Seen]) -> bool:
    """One bad afternoon is no habit."""
    return len({use.conversation for use, _ in seen}) > 1


def quoted(fact: Fact) -> str:
    return f"`{fact.command}`: {fact.quote}" if fact.command else fact.quote


def cost_of(losses: Iterable[tuple[Use, int | None]]) -> Cost:
    """Each use's tokens and USD by the share of its calls that were lost. Unknown where no call was."""
    calls, shares = 0, []
    for use, lost in losses:
        if lost:
            calls += lost
            shares.append((use, min(lost / (use.tool_calls or lost), 1)))
    tokens = known_sum((use.total_tokens, share) for use, share in shares)
    usd = known_sum((use.cost_usd, share) for use, share in shares)
    return rounded_cost(calls or None, tokens or None, usd)


def rounded_cost(calls: int | None, tokens: float | None, usd: float | None) -> Cost:
    return Cost(calls, None if tokens is None else round(tokens), None if usd is None else round(usd, 4))


def known_sum(parts: Iterable[tuple[float | None, float]]) -> float | None:
    """Of figures and their shares. None where no figure is known."""
    known = [figure * share for figure, share in parts if figure is not None]
    return sum(known) if known else None
