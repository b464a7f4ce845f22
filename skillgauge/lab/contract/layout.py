"""A contract's rounds as JSON, and as blocks to read."""

from collections.abc import Iterator, Sequence
from typing import Any

from skillgauge.lab.contract.rounds import Round
from skillgauge.lab.results import plain
from skillgauge.reports.blocks import Block, Table, Text
from skillgauge.wording import Lang, note, tr

_WORDS = {True: note("passed"), False: note("did not pass"), None: note("not measured")}
_OF_A_RUN = ("status", "loaded", "seconds", "total_tokens", "cost_usd", "answer", "reason")


def record(rounds: Sequence[Round], lang: Lang) -> dict[str, Any]:
    """Work that was only checked has no iterations."""
    last, each = rounds[-1].result, [plain(_fields(one), lang) for one in rounds]
    return {"contract_id": last.case.id, **each[-1], "iterations": each if last.run else []}


def _fields(one: Round) -> dict[str, Any]:
    judged, run = one.result.opinion, one.result.run
    return {
        "passed": one.passed,
        "checks": one.result.by_code,
        "rubric": one.result.marks,
        "rubric_score": one.score,
        "judge": judged
        and {
            "status": judged.status,
            "reason": judged.reason,
            "model": judged.model or None,
            "cost_usd": judged.cost_usd,
        },
        "summary": one.opinion and one.opinion.summary,
        "next_action": one.next_action,
        "needs_user": one.needs_user,
        "restored": one.restored,
        "run": run and {name: getattr(run, name) for name in _OF_A_RUN},
    }


def blocks(rounds: Sequence[Round], lang: Lang) -> Iterator[Block]:
    for number, one in enumerate(rounds, 1):
        if run := one.result.run:
            result = _WORDS[one.passed].render(lang) + (f" ({run.reason.render(lang)})" if run.reason else "")
            yield Text(tr(lang, "Round {number}: {result}", number=number, result=result))
    last = rounds[-1]
    yield Table(["", "", ""], list(_rows(last, lang)))
    yield from map(Text, _of_the_judge(last, lang))
    is_unjudged = last.passed and last.result.opinion and not last.opinion
    verdict = note("passed, on its checks alone") if is_unjudged else _WORDS[last.passed]
    yield Text(f"{last.result.case.id}: {verdict.render(lang)}")


def _rows(last: Round, lang: Lang) -> Iterator[list[str]]:
    for check in last.result.by_code:
        yield [check.id, _WORDS[check.passed].render(lang), check.evidence.render(lang)]
    for mark in last.result.marks:
        if mark.score is not None:
            score = tr(
                lang, "{score:g} of 5, at least {least:g} needed", score=mark.score, least=mark.min_score
            )
            yield [mark.id, _WORDS[mark.passed].render(lang), f"{score}: {mark.evidence}"]


def _of_the_judge(last: Round, lang: Lang) -> Iterator[str]:
    judged = last.result.opinion
    if last.opinion:
        yield tr(lang, "Rubric: {score:g} of 5. {summary}", score=last.score, summary=last.opinion.summary)
        if last.opinion.next_action and not last.passed:
            yield tr(lang, "Next action: {action}", action=last.opinion.next_action)
    elif judged and judged.reason:
        yield tr(lang, "Rubric: not run ({reason})", reason=judged.reason.render(lang))
        if last.passed is None and last.result.by_code and judged.status == "not_run":
            yield tr(lang, "With --no-judge, the checks alone decide.")
    if last.needs_user:
        yield tr(lang, "The judge says that this needs your answer.")
