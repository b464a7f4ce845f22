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
        use = get_use(store, use_id)
        if not (points := [point for point in points if point.id == use.id]):
            raise SkillgaugeError(
                "{id} is not a scored use of {key}; see `skillgauge show {id}`", id=use.id, key=key
            )
    points = points[-last:] if last else points
    latest = points[-1].skill_digest if points else next(reversed(texts), None)
    text = file.canonical_text if file else texts.get(latest or "", "")
    uses = [get_use(store, point.id) for point in reversed(points[-_MOST_USES_READ:])]
    pairs = [(use, evidence_of(store, use.id)) for use in uses]
    steps = list(tally_steps(latest_evidence(store, key, latest, _TALLIED)).values())
    own = [finding for finding in findings if key in finding.skills]
    if version:
        shown = {point.id for point in points}
        own = [finding for finding in own if not finding.seen_in or not shown.isdisjoint(finding.seen_in)]
    earlier = evaluation_scores(store, key)
    return report.Subject(
        key, text, file, points, pairs, steps, known, texts, earlier, own, coverage(store, key)
    )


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
        if is_doubtful(use) and (answer := evaluation.reviews.get(use.id)) and (review := answer.value):
            reason = excerpt(review.reason, 500)
            opinion = Opinion(review.achieved, reason, answer.model, review.saw_results, time.time())
            keep_opinion(store, use, opinion)
