"""The time, tokens and money that a use took."""

from collections.abc import Iterator

from skillgauge.prices import Prices
from skillgauge.results import Use
from skillgauge.scoring.task import Task
from skillgauge.session import OWN_SERVER, Reply, Session, Tokens, add_tokens


def record_tokens(use: Use, task: Task, prices: Prices) -> None:
    known = [(reply, reply.tokens, share) for reply, share in task.shares.items() if reply.tokens]
    if not known:
        return
    tokens = add_tokens([tokens if share == 1 else tokens.scaled(share) for _, tokens, share in known])
    use.input_tokens, use.output_tokens, use.cache_read_tokens, use.cache_write_tokens = tokens
    use.total_tokens = tokens.total
    use.tokens_estimated = any(reply.estimated or not reply.tokens for reply in task.shares)
    costs = [usd_of(reply, tokens, task.session, prices) for reply, tokens, _ in known]
    if None not in costs:
        use.cost_usd = round(
            sum((usd or 0) * share for usd, (_, _, share) in zip(costs, known, strict=True)), 6
        )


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


def model_calls(reply: Reply, tokens: Tokens, session: Session) -> Iterator[tuple[str, Tokens, int]]:
    """Its own and its side calls: the model, the tokens, and the cache writes that are kept for an hour."""
    model = reply.model or session.model or ""
    if reply.side_calls:
        tokens = tokens.less(add_tokens(part for _, part in reply.side_calls))
    yield model, tokens, reply.lasting
    yield from ((other or model, part, 0) for other, part in reply.side_calls)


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
    # A subagent that its parent waits for is already in the time of the delegating call.
    awaited = {child for call in task.calls if not call.background for child in call.children}
    inside = {
        reply for child in awaited for m in child.family() for turn in m.turns for reply in turn.replies
    }
    replies = {reply: share for reply, share in task.shares.items() if reply not in inside}
    if not replies or any(reply.seconds is None for reply in replies):
        if all(turn.seconds is not None for turn in task.turns):
            count = sum(len(turn.replies) for turn in task.turns) or 1
            use.duration_ms = round(
                1000 * sum(t.seconds or 0 for t in task.turns) * sum(replies.values()) / count
            )
        return
    loading = model = tools = 0.0
    for reply, share in replies.items():
        loads, running = bool(reply.calls), 0.0
        for call in reply.calls:
            loads = loads and call.kind == "skill"
            running += call.seconds or 0 if call.kind != "ask" else 0
        if loads:
            loading += share * ((reply.seconds or 0) + running)
        else:
            model += share * (reply.seconds or 0)
            tools += share * running
    use.loading_ms, use.model_ms, use.tools_ms = (
        round(1000 * seconds) for seconds in (loading, model, tools)
    )
    use.duration_ms = use.loading_ms + use.model_ms + use.tools_ms
