"""Gathers what is known of a skill for its evaluation, and stores what that gives."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from daemon.examining import examine
from daemon.health import used_skills
from daemon.history import points_of
from daemon.marks import count_opinions, keep_opinion
from daemon.standing import coverage
from skillgauge.errors import SkillgaugeError
from skillgauge.evaluation import report
from skillgauge.evaluation.steps import tally_steps
from skillgauge.judge import Judge
from skillgauge.redact import excerpt
from skillgauge.results import Finding, Opinion
from skillgauge.settings import Settings
from skillgauge.skills.catalog import SkillFile
from skillgauge.tallies import Point
from skillgauge.trends.opinions import is_doubtful
from skillgauge.trends.versions import pick_version, versions
from store.database import Store
from store.evaluations import evaluation_scores, save_evaluation
from store.history import latest_evidence, texts_of
from store.uses import evidence_of, get_use

_MOST_USES_READ = 200
_TALLIED = 50  # The latest uses of one version, over which each step is counted.
_MOST_OFFERED = 10


class Target(NamedTuple):
    """A skill as it is installed, or one version of it."""

    key: str
    file: SkillFile | None
    version: str | None = None


def subject_of(
    store: Store, findings: list[Finding], target: Target, last: int | None = None, use_id: str | None = None
) -> report.Subject:
    """`findings` are all the open ones. It covers the `last` uses, or one, or else all."""
    key, file, version = target
    points, texts = points_of(store, key), texts_of(store, key)
    known = versions(points)
    if version:
        points = pick_version(known, version).points
    if use_id:
        points = [_point_of(store, key, points, use_id)]
    if last:
        points = points[-last:]
    latest = points[-1].skill_digest if points else next(reversed(texts), None)
    uses = [get_use(store, point.id) for point in reversed(points[-_MOST_USES_READ:])]
    own = [finding for finding in findings if key in finding.skills]
    return report.Subject(
        key=key,
        text=file.canonical_text if file else texts.get(latest or "", ""),
        file=file,
        points=points,
        uses=[(use, evidence_of(store, use.id)) for use in uses],
        steps=list(tally_steps(latest_evidence(store, key, latest, _TALLIED)).values()),
        versions=known,
        texts=texts,
        earlier=evaluation_scores(store, key),
        findings=_shown_in(points, own) if version else own,
        coverage=coverage(store, key),
    )


def _point_of(store: Store, key: str, points: list[Point], typed: str) -> Point:
    """`typed` is a use's id, or its start."""
    use = get_use(store, typed)
    for point in points:
        if point.id == use.id:
            return point
    raise SkillgaugeError("{id} is not a scored use of {key}; see `skillgauge show {id}`", id=use.id, key=key)


def _shown_in(points: list[Point], findings: list[Finding]) -> list[Finding]:
    """Those that one of these uses shows, and those that rest on no use."""
    ids = {point.id for point in points}
    return [finding for finding in findings if not finding.seen_in or not ids.isdisjoint(finding.seen_in)]


def evaluate_all(
    store: Store, settings: Settings, subjects: Sequence[report.Subject], judge: Judge | None, *, review: bool
) -> tuple[list[report.Evaluation], list[dict[str, Any]]]:
    """The evaluations, and the JSON of each as it was stored. With `review`, the judge sees the uses too."""
    done = [report.evaluate(subject, settings, judge, review_uses=review) for subject in subjects]
    fields = [report.as_json(evaluation, settings.lang) for evaluation in done]
    for evaluation, stored in zip(done, fields, strict=True):
        save_evaluation(store, evaluation.subject.key, evaluation.at, stored)
        _keep_opinions(store, evaluation)
    if review:
        count_opinions(store, opinions_count=settings.judge.opinions_count)
        examine(store)
    return done, fields


def used_lately(store: Store) -> list[str]:
    """Keys, to offer to somebody who named no skill."""
    recent = sorted(used_skills(store).values(), key=lambda skill: -(skill.last_used or 0))
    return [skill.key for skill in recent[:_MOST_OFFERED]]


def _keep_opinions(store: Store, evaluation: report.Evaluation) -> None:
    """Where the facts decide a use's outcome, a model's word on it is only part of a report."""
    for use, _ in evaluation.detailed:
        answer = evaluation.reviews.get(use.id)
        if answer and answer.value and is_doubtful(use):
            review = answer.value
            reason = excerpt(review.reason, 500)
            opinion = Opinion(review.achieved, reason, answer.model, review.saw_results, time.time())
            keep_opinion(store, use, opinion)
