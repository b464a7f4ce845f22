"""Joins stored sessions into one conversation: continuations in line, delegations as children."""

from collections.abc import Callable, Sequence

from skillgauge.session import Session
from skillgauge.sources.base import Rewritable
from skillgauge.sources.delegation import calls_with_replies
from skillgauge.sources.hermes.estimate import guess_tokens
from skillgauge.sources.hermes.log import TurnLog
from skillgauge.sources.hermes.pairing import apply_logs
from skillgauge.sources.hermes.records import Archive, Head, Message
from skillgauge.sources.hermes.replay import without_replays
from skillgauge.sources.hermes.turns import fold, is_notice_of_failure
from skillgauge.sources.hermes.usage import apportion
from skillgauge.sources.values import word

Logs = Callable[[Sequence[str]], list[list[TurnLog]]]
"""Each account of the turns of these sessions, the most exact last."""


def root_head(archive: Archive, head: Head) -> Head:
    """That of the session which began its conversation. A branch is a conversation of its own."""
    seen = {head.id}
    while head.parent and head.parent not in seen:
        parent = archive.head(head.parent)
        if not parent or head.link_to(parent) not in ("continuation", "delegation"):
            break
        head = parent
        seen.add(head.id)
    return head


def read_family(
    archive: Archive, head: Head, logs: Logs, *, whole: bool, preloaded: Callable[[str], bool]
) -> Session:
    """Unless `whole` is set, it has its turns only if one of its stored sessions may use a skill."""
    head = root_head(archive, head)
    chains: dict[Rewritable, list[Head]] = {}
    root = _outline(archive, head, chains, {head.id})
    parts = (part for member in chains for part in member.parts)
    if whole or any(preloaded(part) or archive.mentions_skill(part) for part in parts):
        for member, chain in chains.items():
            _fill_turns(archive, member, chain, delegated=member is not root)
            _fill_spend(archive, member, chain, logs)
        for member in chains:
            _attach(member)
    root.fidelity = archive.fidelity(head.id)
    return root


def _outline(archive: Archive, head: Head, chains: dict[Rewritable, list[Head]], seen: set[str]) -> Session:
    """The session and its subagents, without turns. `chains` gains the stored sessions of each."""
    chain = [head]
    children: list[Session] = []
    for part in chain:  # Grows as continuations are found.
        for child in sorted(archive.children(part.id), key=lambda child: child.started_at):
            if child.id in seen:
                continue
            seen.add(child.id)
            link = child.link_to(part)
            if link == "continuation":
                chain.append(child)
            elif link == "delegation":
                children.append(_outline(archive, child, chains, seen))
    last = chain[-1]
    parts = {part.id: part.bill.tokens for part in chain}
    session = Rewritable(head.id, "hermes", head.started_at, last.updated_at or last.started_at, parts)
    session.children, session.path = children, str(archive.file(head.id))
    chains[session] = chain
    return session


def _fill_turns(archive: Archive, session: Rewritable, chain: list[Head], *, delegated: bool) -> None:
    first, last = chain[0], chain[-1]
    inherited = [] if delegated else _inherited(archive, first)
    if not (inherited or delegated):
        session.lost_origin = word(first.config.get("_branched_from")) or None
    stored = _stored_messages(archive, chain)
    messages = without_replays(stored, inherited)
    session.echoes = sum(map(_count_echoes, stored))
    session.turns = fold(messages, session.id, "subagent" if delegated else first.platform)
    session.model, session.project = last.model or first.model, first.project
    session.last_at = max([session.last_at, *(message.at for message in messages if message.at)])
    session.closed = _is_closed(last, session.last_at)
    if first.updated_at:
        _time_lone_turn(session)


def _inherited(archive: Archive, head: Head) -> list[Message]:
    """The history of the session that it branched from, if it is a branch."""
    parent = archive.head(head.parent) if head.parent else None
    return archive.messages(parent.id) if parent and head.link_to(parent) == "branch" else []


def _stored_messages(archive: Archive, chain: list[Head]) -> list[list[Message]]:
    """Of each part. Where no part has a bill, their replies get tokens that are guessed from the text."""
    stored = [archive.messages(part.id) for part in chain]
    if not any(part.bill.tokens for part in chain):
        for part, messages in zip(chain, stored, strict=True):
            guess_tokens(part.id, messages)
    return stored


def _is_closed(last_part: Head, last_at: float) -> bool:
    """A resumed session keeps the `ended_at` of its earlier close."""
    if not last_part.ended_at or last_part.end_reason == "compression":
        return False
    return last_part.ended_at >= last_at


def _time_lone_turn(session: Session) -> None:
    """A snapshot has only the session's times, which are also its one turn's if nobody was waited for."""
    if len(session.turns) == 1 and not session.turns[0].human:
        session.turns[0].seconds = max(session.last_at - session.started_at, 0)


def _fill_spend(archive: Archive, session: Rewritable, chain: list[Head], logs: Logs) -> None:
    for account in logs(list(session.parts)):
        apply_logs(session.turns, account)
    totals = [part.bill for part in chain]
    apportion(session, totals, [bill for part in chain for bill in archive.bills(part.id)])
    if billed := sum(bill.calls for bill in totals):
        session.dropped_calls = max(billed - sum(len(turn.replies) for turn in session.turns), 0)


def _count_echoes(messages: list[Message]) -> int:
    replies = [message for message in messages if message.role == "assistant"]
    uids = [reply.uid for reply in replies if reply.uid]
    return len(uids) - len(set(uids)) + sum(map(is_notice_of_failure, replies))


def _attach(session: Session) -> None:
    """A subagent's first message is the goal that it was given."""
    if not session.children:
        return
    senders = [
        (call, reply.at or 0) for call, reply in calls_with_replies(session) if call.kind == "delegate"
    ]
    for child in session.children:
        goal = child.turns[0].prompt if child.turns else ""
        fitting = [(call, at) for call, at in senders if goal and goal in call.target]
        if fitting:
            call, _ = min(fitting, key=lambda fit: (len(fit[0].children), abs(fit[1] - child.started_at)))
            call.children.append(child)
