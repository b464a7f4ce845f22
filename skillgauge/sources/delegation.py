"""Ties a subagent to the call that sent it, where the transcript has no id for that."""

from skillgauge.session import Call, Session

_SENDS_MANY = "Workflow"


def attach_by_time(parent: Session) -> None:
    """A child that no call claims goes to the last delegating call before its start, if that lacks one."""
    senders: list[tuple[float, Call]] = [
        (reply.at - (reply.seconds or 0), call)
        for turn in parent.turns
        for reply in turn.replies
        for call in reply.calls
        if call.kind == "delegate" and reply.at and call.status not in ("error", "denied")
    ]
    claimed = {child for turn in parent.turns for call in turn.calls() for child in call.children}
    for child in sorted(set(parent.children) - claimed, key=lambda child: (child.started_at, child.id)):
        before = [(at, call) for at, call in senders if at <= child.started_at]
        for at, call in before:
            if at == before[-1][0] and (not call.children or call.tool == _SENDS_MANY):
                call.children.append(child)
                break


def take_back_children(parent: Session) -> None:
    """What a turn delegated is taken back with it."""
    for call in (call for turn in parent.turns if turn.superseded for call in turn.calls()):
        for member in (member for child in call.children for member in child.family()):
            for turn in member.turns:
                turn.superseded = True
