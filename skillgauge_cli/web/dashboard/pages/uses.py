"""The list of uses, and one use call by call."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, get_args

from msgspec import structs

from daemon.standing import list_findings
from skillgauge.errors import SkillgaugeError
from skillgauge.reports.record import record
from skillgauge.results import Evidence, Moment, Outcome, Use
from skillgauge.scoring.grading import WEIGHTS
from skillgauge_cli.web.dashboard.visit import PAGE, Context, NotFoundError, Order, Visit
from store import dashboard
from store.dashboard import USE_ORDERS, Narrowing
from store.database import Store
from store.opinions import opinion_of
from store.skills import known_keys
from store.uses import evidence_of, get_use

OUTCOMES = ("worked", "corrected", *get_args(Outcome), "skipped")
_SHORT_RUN = 15  # Calls. Nothing is folded in it.
_WORTH_FOLDING = 4


class Stretch(NamedTuple):
    is_folded: bool
    calls: list[tuple[int, Moment]]


def uses(visit: Visit) -> Context:
    store, order = visit.store, visit.order(USE_ORDERS, Order("when", rising=False))
    narrowing = Narrowing(visit.asked.get("skill"), visit.choice("outcome", OUTCOMES), visit.within)
    offset = (visit.number - 1) * PAGE
    rows = dashboard.page_of_uses(store, narrowing, PAGE, offset, order.key, rising=order.rising)
    return visit.page(rows, dashboard.count_uses(store, narrowing)) | {
        "narrowing": narrowing,
        "order": order,
        "outcomes": OUTCOMES,
        "names": sorted({*known_keys(store), *filter(None, [narrowing.skill])}, key=str.casefold),
    }


def use(visit: Visit) -> Context:
    store = visit.store
    found = find_use(store, visit.asked["id"])
    evidence = evidence_of(store, found.id)
    moments = evidence.timeline
    cures = _cures(moments)
    graded = evidence
    if found.marked or found.judged:  # The reason for our outcome is no reason for theirs.
        graded = structs.replace(evidence, outcome=None, attribution=[])
    return {
        "use": found,
        "evidence": evidence,
        "record": record(found, graded, None, visit.lang),
        "opinion": opinion_of(store, found.id),
        "findings": [finding for finding in list_findings(store) if found.id in finding.seen_in],
        "errors": [at for at, moment in enumerate(moments) if moment.error],
        "cures": cures,
        "stretches": stretches(moments, _notable(evidence) | cures.keys()),
        "left_out": _calls_left_out(found, evidence),
        "weights": WEIGHTS,
    }


def _cures(moments: Sequence[Moment]) -> dict[int, int]:
    """For the place of each call that cured an error, that of the first error which it cured."""
    cures: dict[int, int] = {}
    for at, moment in enumerate(moments):
        if moment.cured_at is not None:
            cures.setdefault(moment.cured_at, at)
    return cures


def _calls_left_out(found: Use, evidence: Evidence) -> int:
    """Of a timeline that is shown. Where the evidence does not say, the use's count of calls does."""
    if evidence.calls_left_out or not evidence.timeline:
        return evidence.calls_left_out
    return max((found.tool_calls or 0) - len(evidence.timeline), 0)


def find_use(store: Store, typed: str) -> Use:
    try:
        return get_use(store, typed)
    except SkillgaugeError as error:
        raise NotFoundError(error.note) from None


def _notable(evidence: Evidence) -> set[int]:
    """The places of the calls that went wrong, show a result, or are quoted somewhere."""
    eventful = {
        at
        for at, moment in enumerate(evidence.timeline)
        if moment.status not in ("ok", "unknown") or moment.proof or moment.corrections
    }
    quoted = [fact.order for fact in evidence.facts] + [row.order for row in evidence.alignment if row.number]
    return eventful | {at for at in quoted if at is not None}


def stretches(moments: Sequence[Moment], notable: set[int]) -> list[Stretch]:
    """Every call, in order. In a long run, those far from a notable one and from the ends are folded."""
    shown = {at + step for at in (*notable, 0, len(moments) - 1) for step in (-1, 0, 1)}
    groups = [
        (is_quiet, list(calls))
        for is_quiet, calls in groupby(enumerate(moments), lambda call: call[0] not in shown)
    ]
    is_long = len(moments) > _SHORT_RUN
    return [
        Stretch(is_long and is_quiet and len(calls) >= _WORTH_FOLDING, calls) for is_quiet, calls in groups
    ]
