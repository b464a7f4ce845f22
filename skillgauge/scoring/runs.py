"""A whole conversation as one run: whether it found work, and whether the model answered."""

from typing import Literal

from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter, secrets_of
from skillgauge.results import Run
from skillgauge.scoring.actions import work_of
from skillgauge.scoring.idling import found_nothing
from skillgauge.scoring.spend import Costs, total_usd
from skillgauge.session import Session


def run_of(session: Session, costs: Costs, *, is_over: bool) -> Run | None:
    """None where it shows neither. A scheduled run that `is_over` and stops in mid-turn has died."""
    outcome = _outcome(session, is_over=is_over) if session.turns else None
    if not outcome:
        return None
    last, replies = session.turns[-1], session.family_replies()
    counts = [reply.tokens.total for reply in replies if reply.tokens]
    run = Run(
        conversation=session.id,
        agent=session.agent,
        started_at=last.at or session.started_at,
        job=excerpt(session.job, 100) if session.job else None,
        outcome=outcome,
        calls=sum(len(reply.calls) for reply in replies),
        tokens=sum(counts) if counts else None,
        usd=total_usd(costs, dict.fromkeys(replies, 1)) if counts else None,
    )
    if outcome != "worked":
        said = last.answer if outcome == "idle" else last.error
        run.said = Quoter(secrets_of(session)).words(said or "")
    return run


def _outcome(session: Session, *, is_over: bool) -> Literal["worked", "idle", "died"] | None:
    last = session.turns[-1]
    if last.ending == "died":
        return "died"
    if last.ending == "open":
        return "died" if is_over and session.job else None
    if not session.job:
        return "worked" if last.replies else None
    return "idle" if last.ending == "finished" and _was_idle(session) else "worked"


def _was_idle(session: Session) -> bool:
    actions = [action for turn in session.turns for action in work_of(turn)]
    could_not_look = bool(actions) and all(action.result == "failed" for action in actions)
    return found_nothing(actions, session.turns[-1].answer) and not could_not_look
