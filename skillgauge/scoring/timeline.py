"""A use's calls in order, each with what went wrong or right at it."""

from collections.abc import Iterator

from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Moment
from skillgauge.scoring.facts import Facts
from skillgauge.scoring.task import Task
from skillgauge.scoring.troubles import Trouble
from skillgauge.session import Call

MOST_MOMENTS = 2000


def timeline(task: Task, facts: Facts, quote: Quoter) -> list[Moment]:
    moments = [_moment(call, quote) for call in task.calls[:MOST_MOMENTS]]
    for trouble in facts.troubles:
        if trouble.action.order < len(moments):
            _note_error(moments[trouble.action.order], trouble)
    proof = facts.proof
    if proof and proof.action.order < len(moments):
        moment = moments[proof.action.order]
        moment.proof, moment.result = proof.kind, quote.output(proof.said, proof.action.call, 100)
    if facts.corrections:
        for order, words in _said_after(task):
            if words in facts.corrections and order < len(moments):
                moments[order].corrections.append(quote.words(words, 160))
    return moments


def _note_error(moment: Moment, trouble: Trouble) -> None:
    if not moment.error:
        moment.status, moment.error = "error", trouble.action.shown_error()
        moment.cured_at = trouble.cure.order if trouble.cure else None


def _moment(call: Call, quote: Quoter) -> Moment:
    """An exit code is no error by itself, since a `grep` may find nothing. Real errors are noted later."""
    status = "ok" if call.status == "error" and call.kind == "shell" else call.status
    seconds = None if call.seconds is None else round(call.seconds, 2)
    return Moment(excerpt(call.tool, 60), quote.target(call, 120), status, seconds)


def _said_after(task: Task) -> Iterator[tuple[int, str]]:
    """Each message of the person's after the first, with the place of the last call before it."""
    places = {call: order for order, call in enumerate(task.calls)}
    last = 0
    for number, turn in enumerate([*task.turns, *task.later[:1]]):
        if number:
            yield last, turn.prompt
        for reply in turn.replies:
            for call in reply.calls:
                last = max(last, places.get(call, 0))
            if reply in task.shares:
                yield from ((last, words) for words in reply.interjections)
