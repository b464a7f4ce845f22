"""Ties each subagent to the call that sent it."""

from collections.abc import Iterable

from msgspec import structs

from skillgauge.session import Call, Load, Reply, Session
from skillgauge.sources.delegation import attach_by_time, calls_with_replies, take_back_children


def attach(session: Session) -> None:
    senders = {call: reply for call, reply in calls_with_replies(session) if _may_send(call)}
    relayed = {child: call for call in senders for child in call.children}
    for child in sorted(session.children, key=lambda child: child.started_at):
        call = relayed.get(child) or _give_to_fitting(child, senders)
        if not call:
            continue
        lacks_ending = child in relayed or _is_named_for(call, child)
        if lacks_ending and not call.background:
            _supply_ending(child, call, senders[call])
        _note_forked_skill(call, child)
    attach_by_time(session)
    take_back_children(session)


def _may_send(call: Call) -> bool:
    return call.kind == "delegate" or bool(call.children)


def _give_to_fitting(child: Session, senders: Iterable[Call]) -> Call | None:
    """Of the calls that may have sent it, to the first with the fewest children."""
    fitting = (call for call in senders if _fits(call, child))
    call = min(fitting, key=lambda call: len(call.children), default=None)
    if call:
        call.children.append(child)
    return call


def _note_forked_skill(call: Call, child: Session) -> None:
    """The text is in the subagent's records, but the use starts with the call that forked."""
    if call.tool == "Skill" and not call.loads and (load := _first_load(child)):
        call.loads = (structs.replace(load, route="tool"),)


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
    return child.turns[0].loads[0] if child.turns and child.turns[0].loads else None


def _supply_ending(child: Session, call: Call, sent_in: Reply) -> None:
    """`stream-json` and `progress` records leave out a subagent's last reply, which is the call's result."""
    if not child.turns or child.turns[-1].ending != "open":
        return
    turn = child.turns[-1]
    if call.status == "ok":
        ended = max(child.last_at, (sent_in.at or 0) + (call.seconds or 0))
        seconds = None if call.seconds is None else ended - child.last_at
        turn.replies.append(Reply(ended, call.output, seconds=seconds, model=child.model, estimated=True))
        turn.ending = "finished"
    elif call.status in ("denied", "interrupted"):
        turn.ending = "interrupted"
