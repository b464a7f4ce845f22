"""Hermes stores tokens only per session. This shares them out among its model calls."""

from collections.abc import Iterator, Sequence
from operator import mul

from skillgauge.session import OWN_SERVER, Reply, Session, Terms, Tokens, add_tokens
from skillgauge.sources.hermes.records import Bill

_STORED_WITHIN = 1  # Seconds from the billing of a call to the time on its reply.
_USUAL_PRICES = Tokens(100, 500, 10, 125)  # Relative, to share out a session's cost among its calls.


def apportion(session: Session, totals: Sequence[Bill], itemised: Sequence[Bill]) -> None:
    """Each model's bill goes to its own calls, where these bills add up to the session's totals."""
    replies = [reply for turn in session.turns for reply in turn.replies]
    main = [bill for bill in itemised if not bill.side_job]
    session.list_priced = _is_list_priced(main, totals[-1])
    by_model = [bill for bill in main if bill.tokens]
    if by_model and _tokens_of(by_model) == _tokens_of(totals):
        for model, served in _by_model(replies, by_model).items():
            _settle(session, served, [bill for bill in by_model if bill.model == model])
    else:
        _settle(session, replies, totals)
    session.unseen += _side_jobs(itemised, session.started_at)


def _is_list_priced(bills: Sequence[Bill], total: Bill) -> bool:
    """None of what Hermes put no price on ran on the user's own server."""
    unpriced = [bill for bill in bills if not bill.usd] or [total]
    return all(bill.provider != OWN_SERVER for bill in unpriced)


def _by_model(replies: Sequence[Reply], bills: Sequence[Bill]) -> dict[str | None, list[Reply]]:
    """A reply whose model has no bill goes to the one in use at its time, and takes that if it had none."""
    served: dict[str | None, list[Reply]] = {bill.model: [] for bill in bills}
    for reply in replies:
        model = reply.model
        if not model or model not in served:
            model = _serving(bills, reply.at or 0)
        reply.model = reply.model or model
        served[model].append(reply)
    return served


def _side_jobs(bills: Sequence[Bill], started_at: float) -> Iterator[Reply]:
    for bill in bills:
        if bill.side_job and bill.tokens:
            reply = _unseen(bill, bill.last or started_at, bill.tokens, bill.usd)
            reply.bill = bill.side_job
            yield reply


def _settle(session: Session, replies: Sequence[Reply], bills: Sequence[Bill]) -> None:
    """What the replies leave of the bills goes to `unseen`."""
    rest, usd = _tokens_of(bills), _price_of(bills)
    last_at = session.last_at or session.started_at
    if replies:
        _note_provider(replies, bills)
    if replies and rest.total:
        _share_out(replies, rest, calls=sum(bill.calls for bill in bills))
        taken = _tokens_of(replies)
        usd = usd and max(usd - _share_cost(replies, usd, rest), 0)
        rest = rest.less(taken).part(max(rest.total - taken.total, 0))
        last_at = replies[-1].at or last_at
    if rest.total:
        session.unseen.append(_unseen(bills[-1], last_at, rest, usd))


def _note_provider(replies: Sequence[Reply], bills: Sequence[Bill]) -> None:
    """Only where the bills agree on it."""
    providers = {bill.provider for bill in bills if bill.provider}
    if len(providers) == 1:
        terms = Terms(providers.pop())
        for reply in replies:
            reply.terms = terms


def _price_of(bills: Sequence[Bill]) -> float | None:
    """None unless all their tokens have one."""
    if any(bill.tokens and not bill.usd for bill in bills):
        return None
    return sum(bill.usd or 0 for bill in bills)


def _unseen(bill: Bill, at: float, tokens: Tokens | None, usd: float | None) -> Reply:
    terms = Terms(bill.provider)
    return Reply(at, model=bill.model, tokens=tokens, usd=usd, estimated=bill.calls != 1, terms=terms)


def _serving(bills: Sequence[Bill], at: float) -> str | None:
    """The model in use at a time. Where one was left and taken up again, the other's span lies inside its."""
    if len(bills) == 1:
        return bills[0].model

    def remoteness(bill: Bill) -> tuple[float, float]:
        return max(bill.first - at, at - bill.last - _STORED_WITHIN, 0), bill.last - bill.first

    return min(bills, key=remoteness).model


def _tokens_of(billed: Sequence[Bill] | Sequence[Reply]) -> Tokens:
    if len(billed) == 1:  # Most sessions have one bill.
        return billed[0].tokens or Tokens()
    return add_tokens([each.tokens for each in billed if each.tokens])


def _share_out(replies: Sequence[Reply], whole: Tokens, *, calls: int) -> None:
    """Shares out what no log explains. The replies never exceed `whole`, which `calls` calls were billed."""
    logged = [reply for reply in replies if reply.tokens]
    unlogged = [reply for reply in replies if not reply.tokens]
    _fit(logged, whole)
    if not unlogged:
        return
    known = _tokens_of(logged)
    # Calls that /retry deleted are still in the total, and belong to no reply that is left.
    share = len(unlogged) / max(calls - len(logged), len(unlogged))
    rest = whole.less(known)
    # What the log has too much of in one count is missing from the others.
    rest = rest.scaled(share * ((whole.total - known.total) / (rest.total or 1)))
    _share_by_size(unlogged, rest, estimated=len(replies) > 1)


def _share_by_size(replies: Sequence[Reply], tokens: Tokens, *, estimated: bool) -> None:
    """Output goes by what each call wrote, and the other counts by the size of its context."""
    all_read = sum(reply.context_size for reply in replies) or 1
    all_written = sum(reply.written_size + 1 for reply in replies)
    fresh, output, cached, stored = tokens
    for reply in replies:
        read, written = reply.context_size, reply.written_size + 1
        reply.tokens = Tokens(
            fresh * read // all_read,
            output * written // all_written,
            cached * read // all_read,
            stored * read // all_read,
        )
        reply.estimated = estimated


def _share_cost(replies: Sequence[Reply], usd: float, whole: Tokens) -> float:
    """`usd` is the cost of `whole`. Returns how much of it went to the replies."""
    rate = usd / _weight(whole)
    costs = [rate * _weight(reply.tokens or Tokens()) for reply in replies]
    for reply, cost in zip(replies, costs, strict=True):
        reply.usd = cost
    return sum(costs)


def _fit(logged: list[Reply], whole: Tokens) -> None:
    """Older logs count cache writes as input; move them back, and keep within the session's total."""
    known = _tokens_of(logged)
    written = 0.0  # The share of the logged input that was really written to the cache.
    if whole.cache_write and not known.cache_write:
        written = whole.cache_write / (whole.input + whole.cache_write)
    share = min(whole.total / known.total, 1) if known.total else 1
    if not written and share == 1:
        return
    for reply in logged:
        fresh, output, cache_read, cache_write = reply.tokens or Tokens()
        moved = int(fresh * written)
        reply.tokens = Tokens(fresh - moved, output, cache_read, cache_write + moved).scaled(share)


def _weight(tokens: Tokens) -> int:
    return sum(map(mul, tokens, _USUAL_PRICES))
