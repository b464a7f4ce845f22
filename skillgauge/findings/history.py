"""What the kinds of finding read about one skill, and the arithmetic that they share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from skillgauge.results import Alert, Cost, Evidence, Fact, Finding, FindingKind, Quote, Target, Use
from skillgauge.skills.document import digest
from skillgauge.wording import Note

MOST_QUOTES = 5
_CLEAN_USES = 3
_BY_CHANCE = 0.05


class Seen(NamedTuple):
    """A fact, and the use that shows it."""

    use: Use
    fact: Fact


class SkillHistory(Struct):
    """`loads` are the skill's latest, oldest first. `text` is the installed one, or the last that ran."""

    key: str
    loads: list[tuple[Use, Evidence]]
    text: str
    is_installed: bool
    credential_lines: Sequence[int]  # Of the installed text.
    alerts: list[Alert]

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
        for use, evidence in self.examined():
            for fact in evidence.facts:
                if fact.kind == kind:
                    groups.setdefault(fact.key, {}).setdefault(use.id, Seen(use, fact))
        return {key: list(group.values()) for key, group in groups.items()}

    def since_first(self, seen: Sequence[Seen]) -> list[Use]:
        """The uses from the first that shows it on, or from the start of the version in which it does."""
        first = seen[0].use
        uses = [use for use, _ in self.examined()]
        is_always = all(
            use.skill_digest in (first.skill_digest, None)
            for use in uses
            if use.started_at < first.started_at
        )
        same = (use.started_at for use in uses if use.skill_digest == first.skill_digest)
        start = 0 if is_always else min(same, default=first.started_at)
        return [use for use in uses if use.started_at >= start]

    def has_ceased(self, seen: Sequence[Seen]) -> bool:
        """So many later uses are free of it that chance would not explain them."""
        uses = self.since_first(seen)
        clean = sum(use.started_at > seen[-1].use.started_at and use.outcome != "idle" for use in uses)
        rate = len(seen) / (len(uses) - clean + 1)
        return clean >= _CLEAN_USES and (1 - rate) ** clean < _BY_CHANCE

    def finding(
        self, kind: FindingKind, seen: Sequence[Seen], blame: Target, title: Note, action: Note
    ) -> Finding:
        """An open finding of facts that recur, with what their lost calls and failed uses have cost."""
        uses = self.since_first(seen)
        return Finding(
            id=finding_id(kind, self.key, seen[0].fact.kind, seen[0].fact.key),
            kind=kind,
            state="fixed" if self.has_ceased(seen) else "open",
            skills=[self.key],
            blame=blame,
            title=title,
            action=action,
            uses=len(seen),
            of=len(uses),
            failed=sum(one.fact.is_fatal for one in seen),
            first_at=seen[0].use.started_at,
            last_at=seen[-1].use.started_at,
            cost=cost_of(
                (one.use, one.use.tool_calls if one.fact.is_fatal else one.fact.lost) for one in seen
            ),
            evidence=[
                Quote(one.use.id, quoted(one.fact), one.fact.order) for one in reversed(seen[-MOST_QUOTES:])
            ],
            seen_in=[one.use.id for one in seen],
        )


def finding_id(*parts: object) -> str:
    return digest(*parts, size=6)


def is_outage(use: Use) -> bool:
    return bool(use.cause and use.cause.startswith("provider:"))


def in_several_conversations(seen: Iterable[Seen]) -> bool:
    """One bad afternoon is no habit."""
    return len({one.use.conversation for one in seen}) > 1


def quoted(fact: Fact) -> str:
    return f"`{fact.command}`: {fact.quote}" if fact.command else fact.quote


def cost_of(losses: Iterable[tuple[Use, int | None]]) -> Cost:
    """Each use's tokens and USD by the share of its calls that were lost. Unknown where no call was."""
    shares = [(use, lost, min(lost / (use.tool_calls or lost), 1)) for use, lost in losses if lost]
    return Cost(
        calls=sum(lost for _, lost, _ in shares) if shares else None,
        tokens=round(total)
        if (total := known_sum((u.total_tokens, share) for u, _, share in shares))
        else None,
        usd=round(usd, 4)
        if (usd := known_sum((use.cost_usd, share) for use, _, share in shares)) is not None
        else None,
    )


def known_sum(parts: Iterable[tuple[float | None, float]]) -> float | None:
    """Of figures and their shares. None where no figure is known."""
    known = [figure * share for figure, share in parts if figure is not None]
    return sum(known) if known else None
