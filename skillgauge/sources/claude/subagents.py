"""Ties each subagent to the call that sent it."""

from msgspec import structs

from skillgauge.session import Call, Load, Reply, Session
from skillgauge.sources.delegation import attach_by_time, take_back_children


def attach(session: Session) -> None:
    calls = [(reply, call) for turn in session.turns for reply in turn.replies for call in reply.calls]
    senders = {call: reply for reply, call in calls if call.kind == "delegate" or call.children}
    relayed = {child: call for call in senders for child in call.children}
    for child in sorted(session.children, key=lambda child: child.started_at):
        fitting = (call for call in senders if _fits(call, child))
        call = relayed.get(child) or min(fitting, key=lambda call: len(call.children), default=None)
        if not call:
            continue
        if child not in relayed:
            call.children.append(child)
        if (child in relayed or _is_named_for(call, child)) and not call.background:
            _supply_ending(child, call, senders[call])
        if call.tool == "Skill" and (load := _first_load(child)) and not call.loads:
            call.loads = (structs.replace(load, route="tool"),)  # The use starts with the call that forked.
    attach_by_time(session)
    take_back_children(session)


def _fits(call: Call, child: Session) -> bool:
    """A subagent's first message is the prompt that it was given, or the skill that it is to run."""
    if _is_named_for(call, child):
        return True
    if call.tool == "Skill":
        load = _first_load(child)
        return load is not None and f":{call.target}".endswith(f":{load.name}")
    return bool(call.target and child.turns) and call.target in child.turns[0].prompt


def _is_named_for(call: Call, child: Session) -> bool:
    return child.id.endswith(f"/{call.id}")


def _first_load(child: Session) -> Load | None:
    return next((load for turn in child.turns[:1] for load in turn.loads), None)


def _supply_ending(child: Session, call: Call, sent_in: Reply) -> None:
    """`stream-json` and `progress` records leave out a subagent's last reply, which is the call's result."""
    if not child.turns or (turn := child.turns[-1]).ending != "open":
        return
    if call.status == "ok":
        ended = max(child.last_at, (sent_in.at or 0) + (call.seconds or 0))
        seconds = None if call.seconds is None else ended - child.last_at
        turn.replies.append(Reply(ended, call.output, seconds=seconds, model=child.model, estimated=True))
        turn.ending = "finished"
    elif call.status in ("denied", "interrupted"):
        turn.ending = "interrupted"
