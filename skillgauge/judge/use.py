"""The review of one use: whether the task was achieved, and the steps that left no trace in the calls."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skillgauge.judge.asking import Answer, Judge
from skillgauge.judge.prompt import write_in
from skillgauge.judge.skill import Sentence
from skillgauge.results import Evidence
from skillgauge.wording import Lang, note, tr

Opinion = Literal["yes", "no", "unclear"]

MOST_CALLS = 200

_INSTRUCTIONS = """\
An AI agent used a skill for a person's request. You see the skill, excerpts of the request and the final
answer, the tool calls with their status and, where it survives, the two ends of each result, and how the
calls match the skill's steps.

Say whether the request was achieved, and why. The agent's own claim of success is no evidence. Then, for
each step under "open steps" and no other, say whether it was done, and what shows it. Answer "unclear"
wherever the material does not show it; what an excerpt leaves out is not thereby undone.
"""


class StepOpinion(Struct):
    number: int
    done: Opinion
    reason: Sentence


class _Opinions(Struct):
    achieved: Opinion
    reason: Sentence
    steps: list[StepOpinion] = []


class UseReview(_Opinions):
    saw_results: bool = False


def review_use(
    judge: Judge, text: str, evidence: Evidence, lang: Lang, results: Sequence[str] | None = None
) -> Answer[UseReview]:
    """`results` are those of the timeline's calls, already masked, or None where the transcript is gone."""
    if not (evidence.request or evidence.answer or evidence.timeline):
        return judge.not_run(note("no transcript of this use is stored"))
    unknown = {
        row.number: row.step for row in evidence.alignment if row.status == "❔" and row.number is not None
    }
    data = {
        "skill": text,
        "request": evidence.request,
        "tool calls": _calls(evidence, results),
        "final answer": evidence.answer,
        "outcome by rules": evidence.outcome.render() if evidence.outcome else "",
        "matched steps": _matched_steps(evidence),
        "open steps": "\n".join(f"{number}. {step}" for number, step in unknown.items()),
    }

    def as_asked(review: _Opinions) -> UseReview:
        given = {step.number: step for step in review.steps}
        silent = tr(lang, "The judge said nothing about this step.")
        return UseReview(
            review.achieved,
            review.reason,
            [given.get(n) or StepOpinion(n, "unclear", silent) for n in unknown],
            saw_results=results is not None,
        )

    return judge.ask(_INSTRUCTIONS + write_in(lang), data, _Opinions).map(as_asked)


def _calls(evidence: Evidence, results: Sequence[str] | None) -> str:
    """Of too many, the first and the last."""
    calls = [
        f"{n}. {call.tool} {call.target} -> {call.status}" for n, call in enumerate(evidence.timeline, 1)
    ]
    if results is not None:
        shown = zip(calls, results, strict=True)
        calls = [f"{call}\n   result: {result}" if result else call for call, result in shown]
    if len(calls) > MOST_CALLS:
        calls[MOST_CALLS // 2 : -MOST_CALLS // 2] = [f"({len(calls) - MOST_CALLS} calls left out)"]
    return "\n".join(calls)


def _matched_steps(evidence: Evidence) -> str:
    rows = (row for row in evidence.alignment if row.status != "❔")
    return "\n".join(f"{row.number or '-'}. {row.step}: {row.detail.render()}" for row in rows)
