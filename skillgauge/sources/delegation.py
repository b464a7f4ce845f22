"""Ties a subagent to the call that sent it, where the transcript has no id for that."""

from collections.abc import Iterator

from skillgauge.session import Call, Reply, Session

_SENDS_MANY = "Workflow"


def calls_with_replies(session: Session) -> Iterator[tuple[Call, Reply]]:
    """Each call, with the reply that made it."""
    return ((call, reply) for turn in session.turns for reply in turn.replies for call in reply.calls)


def attach_by_time(parent: Session) -> None:
    """A child that no call claims goes to the last delegating call before its start, if that lacks one."""
    senders: list[tuple[float, Call]] = []
    claimed: set[Session] = set()
    for call, reply in calls_with_replies(parent):
        claimed.update(call.children)
        if call.kind == "delegate" and reply.at and call.status not in ("error", "denied"):
            senders.append((reply.at - (reply.seconds or 0), call))
    for child in sorted(set(parent.children) - claimed, key=lambda child: (child.started_at, child.id)):
        if sender := _free_sender(senders, child.started_at):
            sender.children.append(child)


def _free_sender(senders: list[tuple[float, Call]], start: float) -> Call | None:
    """Among the calls of the last reply that began before `start`, the first that can take a child."""
    earlier = [(at, call) for at, call in senders if at <= start]
    for at, call in earlier:
        if at == earlier[-1][0] and (not call.children or call.tool == _SENDS_MANY):
            return call
    return None


def take_back_children(parent: Session) -> None:
    """What a turn delegated is taken back with it."""
    undone = (call for turn in parent.turns if turn.superseded for call in turn.calls())
    for child in (child for call in undone for child in call.children):
        for member in child.family():
            for turn in member.turns:
                turn.superseded = True
