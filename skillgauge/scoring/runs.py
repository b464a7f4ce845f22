"""A whole conversation as one run: whether it found work, and whether the model answered."""

from skillgauge.prices import Prices
from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter, secrets_of
from skillgauge.results import Run
from skillgauge.scoring.extent import work_of
from skillgauge.scoring.facts import found_nothing
from skillgauge.scoring.spend import usd_of
from skillgauge.session import Session


def run_of(session: Session, prices: Prices, *, is_over: bool) -> Run | None:
    """None where it shows neither. A scheduled run that `is_over` and stops in mid-turn has died."""
    if not session.turns:
        return None
    last = session.turns[-1]
    has_died = last.ending == "died" or (last.ending == "open" and is_over and bool(session.job))
    if not has_died and (last.ending == "open" or not (last.replies or session.job)):
        return None
    replies = [reply for member in session.family() for turn in member.turns for reply in turn.replies]
    billed = [(reply, reply.tokens) for reply in replies if reply.tokens]
    costs = [usd_of(reply, tokens, session, prices) for reply, tokens in billed]
    run = Run(
        conversation=session.id,
        agent=session.agent,
        started_at=last.at or session.started_at,
        job=excerpt(session.job, 100) if session.job else None,
        outcome="worked",
        calls=sum(len(reply.calls) for reply in replies),
        tokens=sum(tokens.total for _, tokens in billed) if billed else None,
        usd=sum(filter(None, costs)) if costs and None not in costs else None,
    )
    if has_died:
        run.outcome, run.said = "died", Quoter(secrets_of(session)).words(last.error or "")
    elif run.job and last.ending == "finished" and _was_idle(session):
        run.outcome, run.said = "idle", Quoter(secrets_of(session)).words(last.answer)
    return run


def _was_idle(session: Session) -> bool:
    actions = [action for turn in session.turns for action in work_of(turn)]
    could_not_look = bool(actions) and all(action.result == "failed" for action in actions)
    return found_nothing(actions, session.turns[-1].answer) and not could_not_look
