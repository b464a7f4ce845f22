"""Joins stored sessions into one conversation: continuations in line, delegations as children."""

from collections.abc import Callable, Sequence

from skillgauge.session import Session
from skillgauge.sources.base import Rewritable
from skillgauge.sources.hermes.estimate import guess_tokens
from skillgauge.sources.hermes.log import TurnLog
from skillgauge.sources.hermes.records import Archive, Head, Message
from skillgauge.sources.hermes.replay import without_replays
from skillgauge.sources.hermes.turns import fold, is_notice_of_failure
from skillgauge.sources.hermes.usage import apply_logs, apportion
from skillgauge.sources.values import word

Logs = Callable[[Sequence[str]], list[list[TurnLog]]]
"""Each account of the turns of these sessions, the most exact last."""


def root_head(archive: Archive, head: Head) -> Head:
    seen = {head.id}
    while head.parent and head.parent not in seen and (parent := archive.head(head.parent)):
        if head.link_to(parent) not in ("continuation", "delegation"):
            break
        head = parent
        seen.add(head.id)
    return head


def read_family(
    archive: Archive, head: Head, logs: Logs, *, whole: bool, preloaded: Callable[[str], bool]
) -> Session:
    head = root_head(archive, head)
    chains: dict[Rewritable, list[Head]] = {}
    root = _outline(archive, head, chains, {head.id})
    if whole or any(
        preloaded(part) or archive.mentions_skill(part) for member in chains for part in member.parts
    ):
        for member, chain in chains.items():
            _fill(archive, member, chain, logs, delegated=member is not root)
        for member in chains:
            _attach(member)
    root.fidelity = archive.fidelity(head.id)
    return root


def _outline(archive: Archive, head: Head, chains: dict[Rewritable, list[Head]], seen: set[str]) -> Session:
    chain = [head]
    children: list[Session] = []
    for part in chain:  # Grows as continuations are found.
        for child in sorted(archive.children(part.id), key=lambda child: child.started_at):
            if child.id not in seen:
                seen.add(child.id)
                if (link := child.link_to(part)) == "continuation":
                    chain.append(child)
                elif link == "delegation":
                    children.append(_outline(archive, child, chains, seen))
    last = chain[-1]
    parts = {part.id: part.bill.tokens for part in chain}
    session = Rewritable(head.id, "hermes", head.started_at, last.updated_at or last.started_at, parts)
    session.children, session.path = children, str(archive.file(head.id))
    chains[session] = chain
    return session


def _fill(archive: Archive, session: Rewritable, chain: list[Head], logs: Logs, *, delegated: bool) -> None:
    first, last = chain[0], chain[-1]
    parent = archive.head(first.parent) if first.parent and not delegated else None
    inherited = archive.messages(parent.id) if parent and first.link_to(parent) == "branch" else []
    if not (inherited or delegated):
        session.lost_origin = word(first.config.get("_branched_from")) or None
    stored = [archive.messages(part.id) for part in chain]
    if not any(part.bill.tokens for part in chain):
        for part, own in zip(chain, stored, strict=True):
            guess_tokens(part.id, own)
    messages = without_replays(stored, inherited)
    session.echoes = sum(map(_count_echoes, stored))
    session.turns = fold(messages, session.id, "subagent" if delegated else first.platform)
    totals, by_model = (
        [part.bill for part in chain],
        [bill for part in chain for bill in archive.bills(part.id)],
    )
    session.model, session.project = last.model or first.model, first.project
    session.last_at = max([session.last_at, *(message.at for message in messages if message.at)])
    # A resumed session keeps the `ended_at` of its earlier close.
    session.closed = bool(
        last.ended_at and last.ended_at >= session.last_at and last.end_reason != "compression"
    )
    for account in logs(list(session.parts)):
        apply_logs(session.turns, account)
    apportion(session, totals, by_model)
    if billed := sum(bill.calls for bill in totals):
        session.dropped_calls = max(billed - sum(len(turn.replies) for turn in session.turns), 0)
    if len(session.turns) == 1 and first.updated_at and not session.turns[0].human:
        session.turns[0].seconds = max(session.last_at - session.started_at, 0)  # Nobody was waited for.


def _count_echoes(messages: list[Message]) -> int:
    replies = [message for message in messages if message.role == "assistant"]
    uids = [reply.uid for reply in replies if reply.uid]
    return len(uids) - len(set(uids)) + sum(map(is_notice_of_failure, replies))


def _attach(session: Session) -> None:
    """A subagent's first message is the goal that it was given."""
    calls = [
        (r.at or 0, c)
        for turn in session.turns
        for r in turn.replies
        for c in r.calls
        if c.kind == "delegate"
    ]
    for child in session.children:
        goal = child.turns[0].prompt if child.turns else ""
        if fitting := [(at, call) for at, call in calls if goal and goal in call.target]:
            _, call = min(fitting, key=lambda fit: (len(fit[1].children), abs(fit[0] - child.started_at)))
            call.children.append(child)
