"""A use's calls in order, each with what went wrong or right at it."""

from collections.abc import Iterator

from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Moment
from skillgauge.scoring.facts import Facts
from skillgauge.scoring.task import Task
from skillgauge.session import Call

MOST_MOMENTS = 2000


def timeline(task: Task, facts: Facts, quote: Quoter) -> list[Moment]:
    moments = [_moment(call, quote) for call in task.calls[:MOST_MOMENTS]]
    kept = dict(enumerate(moments))
    for trouble in facts.troubles:
        if (moment := kept.get(trouble.action.order)) and not moment.error:
            moment.status, moment.error = "error", trouble.action.shown_error()
            moment.cured_at = trouble.cure.order if trouble.cure else None
    if (proof := facts.proof) and (moment := kept.get(proof.action.order)):
        moment.proof, moment.result = proof.kind, quote.output(proof.said, proof.action.call, 100)
    for order, words in _said_after(task) if facts.corrections else ():
        if words in facts.corrections and (moment := kept.get(order)):
            moment.corrections.append(quote.words(words, 160))
    return moments


def _moment(call: Call, quote: Quoter) -> Moment:
    is_answer = call.status == "error" and call.kind == "shell"  # Such as a `grep` that finds nothing.
    seconds = None if call.seconds is None else round(call.seconds, 2)
    return Moment(
        excerpt(call.tool, 60), quote.target(call, 120), "ok" if is_answer else call.status, seconds
    )


def _said_after(task: Task) -> Iterator[tuple[int, str]]:
    """Each message of the person's after the first, with the place of the last call before it."""
    places, last = {call: order for order, call in enumerate(task.calls)}, 0
    for number, turn in enumerate([*task.turns, *task.later[:1]]):
        if number:
            yield last, turn.prompt
        for reply in turn.replies:
            last = max([last, *(places[call] for call in reply.calls if call in places)])
            yield from ((last, words) for words in reply.interjections if reply in task.shares)
