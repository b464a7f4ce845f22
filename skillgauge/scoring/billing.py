"""Everything that a conversation spent, inside skills and outside, as lines of the ledger."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillgauge.ledger import SLOT, Basis, Line, Waste
from skillgauge.prices import Prices
from skillgauge.redact import excerpt
from skillgauge.results import Outcome, Run
from skillgauge.scoring.spend import model_calls, usual_usd
from skillgauge.session import Reply, Session, Tokens, add_tokens

_NO_OWN_PRICES = Prices({})


class Payer(NamedTuple):
    use_id: str
    outcome: Outcome | None
    share: float


class _Kind(NamedTuple):
    """What model calls have in common that go on the same lines."""

    bill: str
    slot: float
    model: str
    is_priced: bool
    basis: Basis
    has_died: bool
    payers: tuple[Payer, ...]


def lines_of(session: Session, payers: dict[Reply, list[Payer]], run: Run | None) -> list[Line]:
    """A line's `skill` is the id of its use, as only the store knows which skill that is one of."""
    project, job = excerpt(session.project, 300), excerpt(session.job or "", 100)
    lines: list[Line] = []
    earlier: set[str] = set()  # A subagent may replay its parent's model calls, under new request ids.
    for member in session.family():
        own: list[Line] = []
        for kind, (at, tokens, usd) in _sums(member, payers).items():
            if kind.bill.partition(":")[0] not in earlier:
                place = (session.id, member.id, at, session.agent, excerpt(kind.model, 200), project, job)
                waste = _waste_of_run(run) or ("failed" if kind.has_died else "")
                own += _shared_out(Line(kind.bill, *place, "", waste, kind.basis, *tokens, usd), kind.payers)
        earlier.update(line.bill.partition(":")[0] for line in own if line.bill)
        lines += [line for line in own if line.bill]
        lines += _onto_sessions([line for line in own if not line.bill], member)
    return [line for line in lines if any(line.tokens)]


def _sums(
    member: Session, payers: dict[Reply, list[Payer]]
) -> dict[_Kind, tuple[float, Tokens, float | None]]:
    """For each kind: when the first call was made, and the tokens and cost of all."""
    calls: dict[_Kind, list[tuple[float, Tokens, float]]] = {}
    for reply, has_died in _billed(member):
        at, own = reply.at or member.started_at, tuple(payers.get(reply, ()))
        basis: Basis = "text" if reply.guessed else "shared" if reply.estimated and payers else "recorded"
        for model, tokens, lasting in model_calls(reply, reply.tokens or Tokens(), member):
            usd = usual_usd(reply, model, tokens, lasting, member, _NO_OWN_PRICES)
            kind = _Kind(reply.bill, at // SLOT, model, usd is not None, basis, has_died, own)
            calls.setdefault(kind, []).append((at, tokens, usd or 0))
    sums = {}
    for kind, alike in calls.items():
        times, counts, costs = zip(*alike, strict=True)
        sums[kind] = times[0], add_tokens(counts), sum(costs) if kind.is_priced else None
    return sums


def _waste_of_run(run: Run | None) -> Waste:
    if not (run and run.job):
        return ""
    return "idle" if run.outcome == "idle" else "failed" if run.outcome == "died" else ""


def _billed(member: Session) -> Iterator[tuple[Reply, bool]]:
    """Each with whether its turn died."""
    for turn in member.turns:
        yield from ((reply, turn.ending == "died") for reply in turn.replies if reply.tokens)
    yield from ((reply, False) for reply in member.unseen)


def _shared_out(line: Line, payers: Sequence[Payer]) -> Iterator[Line]:
    left = 1.0
    for use_id, outcome, share in payers:
        part, line = _cut(line, round(line.tokens.total * min(share / left, 1)))
        waste: Waste = "idle" if outcome == "idle" else "failed" if outcome == "failed" else ""
        yield part._replace(skill=use_id, waste=part.waste or waste)
        if (left := left - share) <= 0:
            break
    yield line


def _onto_sessions(lines: list[Line], member: Session) -> Iterator[Line]:
    """Fills the bill of each stored session in turn, so that it stays the same when another is deleted."""
    if len(member.parts) == 1:
        yield from (line._replace(bill=member.id) for line in lines)
        return
    rooms = {part: tokens.total for part, tokens in member.parts.items() if tokens}
    for line in lines:
        for part, room in rooms.items():
            if size := min(room, line.tokens.total):
                taken, line = _cut(line, size)
                rooms[part] -= size
                yield taken._replace(bill=part, session_id=part)
        yield line._replace(bill=member.id)


def _cut(line: Line, size: int) -> tuple[Line, Line]:
    """A part of that many tokens, and the rest."""
    tokens, usd = line.tokens, line.usd
    if size >= tokens.total:
        return line, line.holding(Tokens(), usd and 0)
    part, cost = tokens.part(size), usd and usd * size / tokens.total
    return line.holding(part, cost), line.holding(tokens.less(part), usd and usd - (cost or 0))
