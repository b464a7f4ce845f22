"""The report of full mode, as data."""

import time
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct, structs

from skillgauge import labels, results
from skillgauge.evaluation.advice import Advice, Blame, gather_blame, is_for, rank_advice
from skillgauge.evaluation.steps import StepTally
from skillgauge.judge import Answer, Judge, SkillReview, UseReview, review_skill, review_use
from skillgauge.judge.tool_results import tool_results
from skillgauge.lint import Finding, lint_skill, lint_text
from skillgauge.redact import excerpt
from skillgauge.reports.diagram import mermaid
from skillgauge.reports.findings import Coverage
from skillgauge.reports.record import record
from skillgauge.results import Evidence, Use
from skillgauge.settings import Settings
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest, field, split_front
from skillgauge.skills.procedure import read_plan
from skillgauge.tallies import Point
from skillgauge.trends.figures import Figures, by_agent, figures
from skillgauge.trends.versions import Version
from skillgauge.wording import Lang, note

_DETAILED = 5


class Subject(Struct):
    """What is known of a skill. `uses` are the latest of those that `points` count, newest first."""

    key: str
    text: str
    file: SkillFile | None
    points: list[Point]
    uses: list[tuple[Use, Evidence]]
    steps: list[StepTally]
    versions: list[Version]
    texts: dict[str, str]
    earlier: list[tuple[float, float | None]]  # The time and score of each evaluation before this one.
    findings: list[results.Finding]  # The open ones, ranked.
    coverage: Coverage


class Evaluation(Struct):
    subject: Subject
    at: float
    figures: Figures
    lint: list[Finding]
    judge: Answer[SkillReview]
    blame: list[Blame]
    advice: list[Advice]
    detailed: list[tuple[Use, Evidence]]
    reviews: dict[str, Answer[UseReview]]


def evaluate(
    subject: Subject, settings: Settings, judge: Judge | None, *, review_uses: bool = False
) -> Evaluation:
    lang = settings.lang
    findings = _lint(subject, settings.lint.disable)
    opinion = _opinion(judge, subject.text, lang)
    blame = gather_blame(subject.uses, subject.uses[0][0].skill_digest if subject.uses else None)
    detailed = _worth_detail(subject.uses, blame)
    reviews = {}
    if judge and review_uses:
        reviews = {use.id: _review(judge, subject, use, evidence, lang) for use, evidence in detailed}
    advice = rank_advice(subject.findings, findings, lang)
    return Evaluation(
        subject, time.time(), figures(subject.points), findings, opinion, blame, advice, detailed, reviews
    )


def _lint(subject: Subject, disabled: Collection[str]) -> list[Finding]:
    """Of the folder, or else of the recorded text: what matters to the agents that used the skill."""
    if subject.file:
        findings = lint_skill(subject.file, disable=disabled)
    else:
        if split_front(subject.text)[0] is None:  # Not every agent records it.
            disabled = (*disabled, "front-matter")
        findings = lint_text(subject.text, disable=disabled) if subject.text else []
    agents = {point.agent for point in subject.points}
    return [one for one in findings if is_for(one, agents)]


def _opinion(judge: Judge | None, text: str, lang: Lang) -> Answer[SkillReview]:
    if not judge:
        return Answer(status="not_run", reason=note("the judge was switched off"))
    if not text:
        return Answer(status="not_run", reason=note("the skill's text is not known"))
    return review_skill(judge, text, lang)


def _worth_detail(uses: list[tuple[Use, Evidence]], blame: list[Blame]) -> list[tuple[Use, Evidence]]:
    """All of a few. Of more, the latest use, and the latest for each of the first causes."""
    if len(uses) <= _DETAILED:
        return list(uses)
    telling = {entry.use_id for entry in blame[: _DETAILED - 1]}
    return [uses[0], *((use, evidence) for use, evidence in uses[1:] if use.id in telling)]


def _review(judge: Judge, subject: Subject, use: Use, evidence: Evidence, lang: Lang) -> Answer[UseReview]:
    """Against the text that the use ran with, where that is known."""
    text = subject.texts.get(use.skill_digest or "", subject.text)
    return review_use(judge, text, evidence, lang, tool_results(use, evidence))


def as_json(evaluation: Evaluation, lang: Lang) -> dict[str, Any]:
    subject, totals = evaluation.subject, evaluation.figures
    blamed = [
        {
            "target": entry.cause.target,
            "issue": entry.cause.issue.render(lang),
            "confidence": entry.cause.confidence,
            "step": entry.cause.step,
            "line": entry.cause.line,
            "suggestedFix": entry.cause.fix.render(lang),
            "uses": entry.uses,
            "failures": entry.failures,
            "example": entry.use_id,
        }
        for entry in evaluation.blame
    ]
    return {
        "skill_name": subject.key,
        "skill_version": excerpt(field(subject.text, "version")) or None,
        "skill_digest": digest(subject.text) if subject.text else None,
        "kind": read_plan(subject.text).kind if subject.text else None,
        "trigger": "manual",
        "eval_time": labels.iso(evaluation.at),
        "overall_score": totals.overall_score,
        "cpsr": totals.cpsr,
        "figures": totals,
        "by_agent": [
            {"agent": agent, "model": model, **structs.asdict(own)}
            for (agent, model), own in by_agent(subject.points).items()
        ],
        "lint": [finding.as_json(lang) for finding in evaluation.lint],
        "judge": _answer(evaluation.judge, lang),
        "steps": subject.steps,
        "uses": [
            record(use, evidence, totals.cpsr, lang)
            | {
                "mermaid": mermaid(evidence.alignment, lang) if evidence.alignment else None,
                "review": _answer(evaluation.reviews[use.id], lang) if use.id in evaluation.reviews else None,
            }
            for use, evidence in evaluation.detailed
        ],
        "attribution": blamed,
        "advice": evaluation.advice,
        "checked_uses": subject.coverage.checked,
        "history": [
            {"version": v.id, "declared": v.declared, **structs.asdict(figures(v.points))}
            for v in subject.versions
        ],
        "earlier_evaluations": [
            {"eval_time": labels.iso(at), "overall_score": score} for at, score in subject.earlier
        ],
    }


def _answer(answer: Answer[Any], lang: Lang) -> dict[str, Any]:
    fields = structs.asdict(answer)
    value = msgspec.to_builtins(fields.pop("value")) or {}
    return fields | {"reason": answer.reason.render(lang) if answer.reason else None} | value
