"""The time, tokens and money that a use took."""

from collections.abc import Mapping

from skillgauge.prices import Prices
from skillgauge.results import Use
from skillgauge.scoring.task import Task
from skillgauge.session import OWN_SERVER, Reply, Session, Tokens, add_tokens

Costs = dict[Reply, float | None]  # In USD. None where a reply's model has no price.


def costs_of(session: Session, prices: Prices) -> Costs:
    """Of each reply of the family that has tokens. A subagent may have another model and server."""
    return {
        reply: usd_of(reply, reply.tokens, member, prices)
        for member in session.family()
        for turn in member.turns
        for reply in turn.replies
        if reply.tokens
    }


def total_usd(costs: Costs, shares: Mapping[Reply, float]) -> float | None:
    """Of these shares of replies. None if one of them has tokens and no price."""
    total = 0.0
    for reply, share in shares.items():
        if reply.tokens:
            if (usd := costs.get(reply)) is None:
                return None
            total += usd * share
    return total


def record_tokens(use: Use, task: Task, costs: Costs) -> None:
    parts = [reply.tokens.scaled(share) for reply, share in task.shares.items() if reply.tokens]
    if not parts:
        return
    tokens, usd = add_tokens(parts), total_usd(costs, task.shares)
    use.input_tokens, use.output_tokens, use.cache_read_tokens, use.cache_write_tokens = tokens
    use.total_tokens = tokens.total
    use.tokens_estimated = any(reply.estimated or not reply.tokens for reply in task.shares)
    use.cost_usd = None if usd is None else round(usd, 6)


def usd_of(reply: Reply, tokens: Tokens, session: Session, prices: Prices) -> float | None:
    """`tokens` are the reply's."""
    total = 0.0
    for model, part, lasting in model_calls(reply, tokens, session):
        if (usd := prices.own(model, part)) is None:
            usd = usual_usd(reply, model, part, lasting, session, prices)
        if usd is None:
            return None
        total += usd
    return total


def model_calls(reply: Reply, tokens: Tokens, session: Session) -> list[tuple[str, Tokens, int]]:
    """Its own and its side calls: the model, the tokens, and the cache writes that are kept for an hour."""
    model = reply.model or session.model or ""
    if not reply.side_calls:
        return [(model, tokens, reply.lasting)]
    main = tokens.less(add_tokens(part for _, part in reply.side_calls))
    return [(model, main, reply.lasting), *((other or model, part, 0) for other, part in reply.side_calls)]


def usual_usd(
    reply: Reply, model: str, tokens: Tokens, lasting: int, session: Session, prices: Prices
) -> float | None:
    """Where the user has set no price."""
    if reply.usd is not None:
        return reply.usd
    if not session.list_priced or reply.terms.provider == OWN_SERVER:
        return None
    at, terms = reply.at or session.started_at, reply.terms
    # A share of a session's total may stand for several calls.
    return prices.listed(model, tokens, lasting, at=at, terms=terms, one_call=not reply.estimated)


def record_time(use: Use, task: Task) -> None:
    """Active time only: what lies between turns, or in a call that waits for a person, is left out."""
    shares = _without_awaited(task)
    if not shares or any(reply.seconds is None for reply in shares):
        use.duration_ms = _share_of_turns(task, sum(shares.values()))
        return
    loading = model = tools = 0.0
    for reply, share in shares.items():
        thinking, (running, only_loads) = reply.seconds or 0, _time_in_tools(reply)
        if only_loads:
            loading += share * (thinking + running)
        else:
            model += share * thinking
            tools += share * running
    use.loading_ms, use.model_ms, use.tools_ms = (
        round(1000 * loading),
        round(1000 * model),
        round(1000 * tools),
    )
    use.duration_ms = use.loading_ms + use.model_ms + use.tools_ms


def _without_awaited(task: Task) -> dict[Reply, float]:
    """The task's shares. A subagent that its parent waits for is already in the time of that call."""
    awaited = [child for call in task.calls if not call.background for child in call.children]
    if not awaited:
        return task.shares
    inside = {reply for child in awaited for reply in child.family_replies()}
    return {reply: share for reply, share in task.shares.items() if reply not in inside}


def _share_of_turns(task: Task, replies: float) -> int | None:
    """Where only whole turns are timed: the milliseconds of that many of their replies."""
    seconds = [turn.seconds for turn in task.turns if turn.seconds is not None]
    if len(seconds) < len(task.turns):
        return None
    count = sum(len(turn.replies) for turn in task.turns) or 1
    return round(1000 * sum(seconds) * replies / count)


def _time_in_tools(reply: Reply) -> tuple[float, bool]:
    """The seconds that its calls ran, and whether all they did was to load skills."""
    seconds, loads = 0.0, 0
    for call in reply.calls:
        loads += call.kind == "skill"
        if call.seconds and call.kind != "ask":
            seconds += call.seconds
    return seconds, loads > 0 and loads == len(reply.calls)
