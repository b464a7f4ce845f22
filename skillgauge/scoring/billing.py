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
_WASTE_OF_USE: dict[Outcome | None, Waste] = {"idle": "idle", "failed": "failed"}
_WASTE_OF_JOB: dict[str, Waste] = {"idle": "idle", "died": "failed"}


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


class _Sum(NamedTuple):
    """Of model calls of one kind. `at` is when the first was made."""

    at: float
    tokens: Tokens
    usd: float | None


def lines_of(session: Session, payers: dict[Reply, list[Payer]], run: Run | None) -> list[Line]:
    """A line's `skill` is the id of its use, as only the store knows which skill that is one of."""
    waste = _WASTE_OF_JOB.get(run.outcome, "") if run and run.job else ""
    lines: list[Line] = []
    counted: set[str] = set()  # A subagent may replay its parent's model calls, under new request ids.
    for member in session.family():
        fresh = [line for line in _lines(session, member, payers, waste) if _call_of(line) not in counted]
        billed = [line for line in fresh if line.bill]
        counted.update(map(_call_of, billed))
        lines += billed
        lines += _onto_sessions([line for line in fresh if not line.bill], member)
    return [line for line in lines if any(line.tokens)]


def _call_of(line: Line) -> str:
    """The part of its bill that a replay keeps."""
    return line.bill.partition(":")[0]


def _lines(
    session: Session, member: Session, payers: dict[Reply, list[Payer]], waste: Waste
) -> Iterator[Line]:
    """Those of one session of the family. `waste` is that of the whole run."""
    project, job = excerpt(session.project, 300), excerpt(session.job or "", 100)
    for kind, (at, tokens, usd) in _sums(member, payers).items():
        place = (kind.bill, session.id, member.id, at, session.agent, excerpt(kind.model, 200), project, job)
        wasted = waste or ("failed" if kind.has_died else "")
        yield from _shared_out(Line(*place, "", wasted, kind.basis, *tokens, usd), kind.payers)


def _sums(member: Session, payers: dict[Reply, list[Payer]]) -> dict[_Kind, _Sum]:
    sums: dict[_Kind, _Sum] = {}
    for reply, has_died in _billed(member):
        at, its_payers = reply.at or member.started_at, tuple(payers.get(reply, ()))
        basis = _basis(reply, is_divided=bool(payers))
        for model, tokens, lasting in model_calls(reply, reply.tokens or Tokens(), member):
            usd = usual_usd(reply, model, tokens, lasting, member, _NO_OWN_PRICES)
            kind = _Kind(reply.bill, at // SLOT, model, usd is not None, basis, has_died, its_payers)
            sums[kind] = _added(sums[kind], tokens, usd) if kind in sums else _Sum(at, tokens, usd)
    return sums


def _added(before: _Sum, tokens: Tokens, usd: float | None) -> _Sum:
    total = None if before.usd is None or usd is None else before.usd + usd
    return _Sum(before.at, add_tokens((before.tokens, tokens)), total)


def _basis(reply: Reply, *, is_divided: bool) -> Basis:
    """Shares of a recorded total add up to it again, and are estimates only where skills divide it."""
    if reply.guessed:
        return "text"
    return "shared" if reply.estimated and is_divided else "recorded"


def _billed(member: Session) -> Iterator[tuple[Reply, bool]]:
    """Each model call that has tokens, with whether its turn died."""
    for turn in member.turns:
        for reply in turn.replies:
            if reply.tokens:
                yield reply, turn.ending == "died"
    for reply in member.unseen:
        yield reply, False


def _shared_out(line: Line, payers: Sequence[Payer]) -> Iterator[Line]:
    """Each use's part of the line, and what is left for no skill."""
    left = 1.0
    for use_id, outcome, share in payers:
        waste = line.waste or _WASTE_OF_USE.get(outcome, "")
        if share >= left:
            yield line._replace(skill=use_id, waste=waste)
            return
        part, line = _cut(line, round(line.tokens.total * (share / left)))
        yield part._replace(skill=use_id, waste=waste)
        left -= share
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
        return line, line.holding(Tokens(), None if usd is None else 0)
    part = tokens.part(size)
    if usd is None:
        return line.holding(part, None), line.holding(tokens.less(part), None)
    cost = usd * size / tokens.total
    return line.holding(part, cost), line.holding(tokens.less(part), usd - cost)
