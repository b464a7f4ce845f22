"""Skills that are in every prompt and unused over a long enough history; a jump in the list's size.

The tokens are an estimate for one prompt, and too high where Claude Code or Codex shortens a very long list.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from skillgauge.findings.history import MOST_QUOTES, finding_id
from skillgauge.labels import AGENTS
from skillgauge.redact import excerpt
from skillgauge.results import Cost, Finding, Quote
from skillgauge.skills.size import estimated_tokens
from skillgauge.sources.listing import Entry, Listing
from skillgauge.wording import note

_DAY = 86_400
_DAYS, _ACTIVE_DAYS, _CONVERSATIONS = 28, 10, 30
_JUMP, _LEAST_JUMP = 1.5, 500  # Times the size before, and tokens.
_JUMP_WITHIN = 7 * _DAY
JUMP_LASTS = _DAYS * _DAY
_RETIRE = {
    "hermes": note("List those that you don't need under `skills.disabled` in Hermes's config.yaml."),
    "claude-code": note(
        "Move those that you don't need out of the skills folder, or switch their plugin off."
    ),
    "codex": note("Switch off those that you don't need, under `[[skills.config]]` in Codex's config.toml."),
}


class Growth(Struct):
    """A home's list as the sweeps saw it: its size `at` some time, and when each skill arrived.

    A skill that was there at the first look arrived at 0.
    """

    at: float
    tokens: int
    arrived: dict[str, float]
    jumped_at: float | None = None


def follow_growth(before: Growth | None, listing: Listing, now: float) -> Growth:
    """The size before a jump is held until the list shrinks again, or the newcomers have had their time."""
    tokens, names = _tokens(listing.entries), [entry.skill.name for entry in listing.entries]
    if not before:
        return Growth(now, tokens, dict.fromkeys(names, 0))
    if not before.tokens:
        return Growth(now, tokens, dict.fromkeys(names, now))
    arrived = {name: before.arrived.get(name, now) for name in names}
    if tokens >= max(_JUMP * before.tokens, before.tokens + _LEAST_JUMP):
        jumped_at = before.jumped_at or now
        if now - jumped_at < JUMP_LASTS:
            return Growth(before.at, before.tokens, arrived, jumped_at)
    elif tokens >= before.tokens and now - before.at < _JUMP_WITHIN:  # It may be a jump in several steps.
        return Growth(before.at, before.tokens, arrived)
    return Growth(now, tokens, arrived)


def jump(home: str, listing: Listing, growth: Growth) -> Finding | None:
    """It names no skill to retire: nothing shows yet that the new ones go unused."""
    if not growth.jumped_at:
        return None
    new = [entry for entry in listing.entries if growth.arrived[entry.skill.name] > growth.at]
    tokens = _tokens(listing.entries)
    return Finding(
        id=finding_id("dead_weight", home, growth.jumped_at),
        kind="dead_weight",
        state="open",
        skills=[],
        blame="environment",
        title=note(
            "the list of skills in every prompt of {agent} jumped from about {before} to {now} tokens",
            agent=AGENTS[listing.agent],
            before=growth.tokens,
            now=tokens,
        ),
        action=_RETIRE[listing.agent],
        uses=len(new),
        of=len(listing.entries),
        first_at=growth.jumped_at,
        last_at=growth.jumped_at,
        cost=Cost(tokens=tokens - growth.tokens),
        evidence=_largest(new or listing.entries),
    )


def unused(
    home: str, listing: Listing, growth: Growth, loaded: Collection[str], conversations: Sequence[float]
) -> Finding | None:
    """`loaded` are the names that any history shows, `conversations` this home's times, in order."""
    known = {name.casefold() for name in (*loaded, *listing.vouched)}
    since = {entry.skill.name: _listed_since(entry, growth.arrived) for entry in listing.entries}
    candidates = [
        entry
        for entry in listing.entries
        if known.isdisjoint(_names_of(entry))
        and _is_long_enough(conversations[bisect_left(conversations, since[entry.skill.name]) :])
    ]
    if not (dead := _without_the_needed(candidates, listing)):
        return None
    # The stretch that holds for all of them.
    proof = conversations[bisect_left(conversations, max(since[entry.skill.name] for entry in dead)) :]
    return Finding(
        id=finding_id("dead_weight", home),
        kind="dead_weight",
        state="open",
        skills=sorted(entry.skill.name for entry in dead),
        blame="environment",
        title=note(
            "every {agent} prompt lists skills never loaded in {count} conversations over {days} days",
            agent=AGENTS[listing.agent],
            count=len(proof),
            days=int((proof[-1] - proof[0]) // _DAY),
        ),
        action=_RETIRE[listing.agent],
        uses=len(dead),
        of=len(listing.entries),
        first_at=proof[0],
        last_at=proof[-1],
        cost=Cost(tokens=_tokens(dead)),
        evidence=_largest(dead),
    )


def _listed_since(entry: Entry, arrived: Mapping[str, float]) -> float:
    """An edit starts its time afresh. An installer may keep a file's old date: hence `arrived`."""
    try:
        return max(os.path.getmtime(entry.skill.folder / "SKILL.md"), arrived[entry.skill.name])
    except OSError:
        return float("inf")


def _is_long_enough(times: Sequence[float]) -> bool:
    return (
        len(times) >= _CONVERSATIONS
        and times[-1] - times[0] >= _DAYS * _DAY
        and len({at // _DAY for at in times}) >= _ACTIVE_DAYS
    )


def _without_the_needed(dead: list[Entry], listing: Listing) -> list[Entry]:
    """Spares what a job, an instruction or a skill that stays names, and a plugin of which some stays."""
    unread, callers = list(listing.installed), [listing.callers]
    while dead:  # Each skill that is spared may name more.
        names = {entry.skill.name for entry in dead}
        staying = [skill for skill in unread if skill.name not in names]
        text = "\n".join([*callers, *(skill.text for skill in staying)]).casefold()
        plugins = {skill.folder.parent for skill in staying}
        left = [entry for entry in dead if entry.plugin not in plugins and not _is_named_in(text, entry)]
        if len(left) == len(dead):
            break
        dead, unread, callers = left, [skill for skill in unread if skill.name in names], []
    return dead


def _names_of(entry: Entry) -> set[str]:
    """A skill may be called by its own name or by its folder's."""
    return {entry.skill.name.casefold(), entry.skill.folder.name.casefold()}


def _is_named_in(text: str, entry: Entry) -> bool:
    return any(
        name in text and re.search(rf"(?<![a-z0-9_-]){re.escape(name)}(?![a-z0-9_-])", text)
        for name in _names_of(entry)
    )


def _tokens(entries: Iterable[Entry]) -> int:
    return estimated_tokens("\n".join(entry.line for entry in entries))


def _largest(entries: Iterable[Entry]) -> list[Quote]:
    ordered = sorted(entries, key=lambda entry: -estimated_tokens(entry.line))
    return [Quote(None, excerpt(entry.line.lstrip(" -"))) for entry in ordered[:MOST_QUOTES]]
