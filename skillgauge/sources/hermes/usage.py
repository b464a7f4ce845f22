"""Hermes stores tokens only per session. This gives each model call its own."""

from collections.abc import Sequence
from operator import mul

from skillgauge.session import OWN_SERVER, Reply, Session, Terms, Tokens, Turn, add_tokens
from skillgauge.sources.hermes.log import TurnLog
from skillgauge.sources.hermes.records import Bill

_LOOK_BACK = 20  # Logged turns that /retry or a background review may have put between two stored ones.
_STORED_WITHIN = 1  # Seconds from the billing of a call to the time on its reply.
_USUAL_PRICES = Tokens(100, 500, 10, 125)  # Relative, to share out a session's cost among its calls.


def apply_logs(turns: Sequence[Turn], logs: Sequence[TurnLog]) -> None:
    """Pair turns with their logs from the newest back, since logs lose their oldest lines.

    The log has local time and no zone, so the pairing goes by content and never by the clock.
    """
    end = len(logs)
    for turn in reversed(turns):
        for position in range(end - 1, max(end - _LOOK_BACK, 0) - 1, -1):
            if _same_turn(turn, logs[position]):
                _apply(turn, logs[position])
                end = position
                break


def _same_turn(turn: Turn, log: TurnLog) -> bool:
    if len(turn.replies) != len(log.calls):
        return False
    if not log.from_log:
        # The plugin of an earlier release may still be installed, and reports a background review so.
        if log.ending == "interrupted" and turn.ending == "finished" and turn.answer:
            return False
        pairs = zip(turn.replies, log.calls, strict=True)
        return all(call.call_id in (None, *(tool.id for tool in reply.calls)) for reply, call in pairs)
    opening = " ".join(log.prompt.split())
    return opening.startswith("[") or " ".join(turn.prompt[:200].split()).startswith(opening)


def _apply(turn: Turn, log: TurnLog) -> None:
    if log.ending == "died" and turn.ending in ("open", "interrupted", "died"):
        turn.ending, turn.error = "died", turn.error or log.error or None
    elif log.ending in ("interrupted", "limit") and turn.ending != "limit" and not turn.error:
        turn.ending = log.ending
    elif log.ending == "finished" and turn.ending == "open":
        turn.ending = "finished"
    for position, (reply, call) in enumerate(zip(turn.replies, log.calls, strict=True)):
        reply.model = call.model or reply.model
        if call.tokens or not reply.guessed:
            reply.tokens, reply.estimated, reply.guessed = call.tokens, False, False
        if reply.seconds is None:
            reply.seconds = call.seconds
            following = log.calls[position + 1 : position + 2]
            between = sum(max(later.at - later.seconds - call.at, 0) for later in following)
            for tool in reply.calls:
                tool.seconds = between / len(reply.calls)


def apportion(session: Session, totals: Sequence[Bill], itemised: Sequence[Bill]) -> None:
    """Each model's bill goes to its own calls, where these bills add up to the session's totals."""
    replies = [reply for turn in session.turns for reply in turn.replies]
    main = [bill for bill in itemised if not bill.side_job]
    unpriced = [bill for bill in main if not bill.usd] or totals[-1:]
    session.list_priced = all(bill.provider != OWN_SERVER for bill in unpriced)
    by_model = [bill for bill in main if bill.tokens]
    if not by_model or _tokens_of(by_model) != _tokens_of(totals):
        _settle(session, replies, totals)
    else:
        served: dict[str | None, list[Reply]] = {bill.model: [] for bill in by_model}
        for reply in replies:
            is_known = reply.model and reply.model in served
            model = reply.model if is_known else _serving(by_model, reply.at or 0)
            reply.model = reply.model or model
            served[model].append(reply)
        for model, own in served.items():
            _settle(session, own, [bill for bill in by_model if bill.model == model])
    for bill in (bill for bill in itemised if bill.side_job and bill.tokens):
        side = _unseen(bill, bill.last or session.started_at, bill.tokens, bill.usd)
        side.bill = bill.side_job
        session.unseen.append(side)


def _settle(session: Session, replies: Sequence[Reply], bills: Sequence[Bill]) -> None:
    """What the replies leave of the bills goes to `unseen`."""
    bill, whole = bills[-1], _tokens_of(bills)
    if len({one.provider for one in bills if one.provider}) == 1:
        terms = Terms(max(one.provider for one in bills))
        for reply in replies:
            reply.terms = terms
    if not whole.total:
        return
    is_priced = all(one.usd for one in bills if one.tokens)
    usd = sum(one.usd or 0 for one in bills) if is_priced else None
    rest = whole
    if replies:
        _share_out(replies, bills, usd)
        taken = add_tokens(reply.tokens for reply in replies if reply.tokens)
        rest = whole.less(taken).part(max(whole.total - taken.total, 0))
        usd = usd and max(usd - sum(reply.usd or 0 for reply in replies), 0)
    if rest.total:
        at = (replies and replies[-1].at) or session.last_at or session.started_at
        session.unseen.append(_unseen(bill, at, rest, usd))


def _unseen(bill: Bill, at: float, tokens: Tokens | None, usd: float | None) -> Reply:
    terms = Terms(bill.provider)
    return Reply(at, model=bill.model, tokens=tokens, usd=usd, estimated=bill.calls != 1, terms=terms)


def _serving(bills: Sequence[Bill], at: float) -> str | None:
    """The model in use at a time. Where one was left and taken up again, the other's span lies inside its."""

    def remoteness(bill: Bill) -> tuple[float, float]:
        return max(bill.first - at, at - bill.last - _STORED_WITHIN, 0), bill.last - bill.first

    return min(bills, key=remoteness).model


def _tokens_of(bills: Sequence[Bill]) -> Tokens:
    return add_tokens(bill.tokens for bill in bills if bill.tokens)


def _share_out(replies: Sequence[Reply], bills: Sequence[Bill], usd: float | None) -> None:
    """Share what no log explains by the size of each call's context. The calls never exceed the bills."""
    whole = _tokens_of(bills)
    logged = [reply for reply in replies if reply.tokens]
    known = _fit(logged, whole)
    if unlogged := [reply for reply in replies if not reply.tokens]:
        # Calls that /retry deleted are still in the total, and belong to no reply that is left.
        billed = sum(bill.calls for bill in bills) - len(logged)
        share = len(unlogged) / max(billed, len(unlogged))
        rest = Tokens(*(max(all_ - some, 0) for all_, some in zip(whole, known, strict=True)))
        # What the log has too much of in one count is missing from the others.
        rest = rest.scaled(share * ((whole.total - known.total) / (rest.total or 1)))
        read = sum(reply.context_size for reply in unlogged) or 1
        written = sum(reply.written_size + 1 for reply in unlogged)
        (fresh, output, cached, stored), estimated = rest, len(replies) > 1
        for reply in unlogged:
            size, said = reply.context_size, reply.written_size + 1
            counts = (
                fresh * size // read,
                output * said // written,
                cached * size // read,
                stored * size // read,
            )
            reply.tokens, reply.estimated = Tokens._make(counts), estimated
    if usd:
        rate = usd / _weight(whole)
        for reply in replies:
            reply.usd = rate * _weight(reply.tokens or Tokens())


def _fit(logged: list[Reply], whole: Tokens) -> Tokens:
    """Older logs count cache writes as input; move them back, and keep within the session's total."""
    known = add_tokens(reply.tokens for reply in logged if reply.tokens)
    written = (
        0
        if known.cache_write or not whole.cache_write
        else whole.cache_write / (whole.input + whole.cache_write)
    )
    share = min(whole.total / known.total, 1) if known.total else 1
    for reply in logged:
        if reply.tokens and (written or share < 1):
            moved = int(reply.tokens.input * written)
            fresh, output, cache_read, cache_write = reply.tokens
            reply.tokens = Tokens(fresh - moved, output, cache_read, cache_write + moved).scaled(share)
    return add_tokens(reply.tokens for reply in logged if reply.tokens)


def _weight(tokens: Tokens) -> int:
    return sum(map(mul, tokens, _USUAL_PRICES))
