"""Turns a change into an alert: which kind it is, and what to say."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from skillgauge import labels
from skillgauge.redact import excerpt
from skillgauge.results import Alert, AlertKind, Evidence
from skillgauge.skills.document import digest
from skillgauge.tallies import Point
from skillgauge.trends.changes import FAILURES, Change
from skillgauge.trends.versions import Difference, difference, version_ids
from skillgauge.wording import Note, note

_HEADLINES: dict[AlertKind, Note] = {
    "worse": note("{skill} got worse after the edit of {date}"),
    "better": note("{skill} got better after the edit of {date}"),
    "costlier": note("{skill} costs more after the edit of {date}"),
    "slower": note("{skill} is slower after the edit of {date}"),
    "environment": note("{skill} fails more since {date}, for a reason outside the skill"),
}


class _Case(NamedTuple):
    """A change with the uses on its two sides. `evidence` is of a typical failure after it."""

    change: Change
    before: list[Point]
    after: list[Point]
    edit: Difference
    evidence: Evidence

    @property
    def is_of_failures(self) -> bool:
        return self.change.measure in FAILURES

    @property
    def has_switched_model(self) -> bool:
        """It lies at a new model, or the usual one before it has under a quarter of the uses after it."""
        old = _usual_model(self.before)
        stayed = sum(point.model == old for point in self.after)
        return self.change.at == "model" or 4 * stayed < len(self.after)


def explain(
    skill: str,
    points: Sequence[Point],
    changes: Sequence[Change],
    texts: Mapping[str, str],
    evidence_of: Callable[[str], Evidence],
) -> list[Alert]:
    """At most one alert for each change, in the order in which they became plain."""
    if not changes:
        return []
    ids = version_ids(points)
    alerts: list[Alert] = []
    for change in sorted(changes, key=lambda change: change.after[-1]):
        case = _case(change, points, texts, evidence_of)
        kind = _kind(case)
        if kind is None:
            continue
        alert = _alert(skill, kind, case, points[change.start], [ids[at] for at in change.after])
        if not any(_repeats(alert, earlier) for earlier in alerts):
            alerts.append(alert)
    return alerts


def _case(
    change: Change, points: Sequence[Point], texts: Mapping[str, str], evidence_of: Callable[[str], Evidence]
) -> _Case:
    before = [points[at] for at in change.before]
    after = [points[at] for at in change.after]
    edit = difference(points, change.before[-1], change.after[-1], texts)
    example = _typical_failure(after)
    return _Case(change, before, after, edit, evidence_of(example.id) if example else Evidence())


def _failures(points: list[Point]) -> list[Point]:
    return [point for point in points if point.outcome == "failed"]


def _typical_failure(points: list[Point]) -> Point | None:
    """The latest that has the commonest cause."""
    failures = _failures(points)
    if not failures:
        return None
    [(cause, _)] = Counter(point.cause for point in failures).most_common(1)
    return next(point for point in reversed(failures) if point.cause == cause)


def _usual_model(points: list[Point]) -> str | None:
    [(model, _)] = Counter(point.model for point in points).most_common(1)
    return model


def _repeats(alert: Alert, earlier: Alert) -> bool:
    """Both series of failures may find the same change, from a slightly different use on."""
    overlaps = earlier.at <= alert.detected_at and alert.at <= earlier.detected_at
    return alert.id == earlier.id or (alert.kind == earlier.kind and overlaps)


def _kind(case: _Case) -> AlertKind | None:
    """None where it is no news: of all falls, only that of failures after an edit is."""
    change = case.change
    if not change.rose:
        return "better" if change.at == "edit" and case.is_of_failures else None
    if case.is_of_failures:
        return _kind_of_more_failures(case)
    if change.at == "model":
        return "model"
    return "costlier" if change.measure == "tokens" else "slower"


def _kind_of_more_failures(case: _Case) -> AlertKind:
    is_outside = _is_mostly_the_environments(case)
    if case.change.at == "edit" and (not is_outside or _edit_wrote_the_failing_call(case)):
        return "worse"
    if case.has_switched_model and not is_outside:
        return "model"
    return "environment"


def _is_mostly_the_environments(case: _Case) -> bool:
    """Its failures make up more than half of the rise."""

    def rise(counts: Callable[[Point], bool]) -> float:
        was = sum(map(counts, case.before)) / len(case.before)
        return sum(map(counts, case.after)) / len(case.after) - was

    outside = rise(lambda point: point.outcome == "failed" and point.blame == "environment")
    return 2 * outside > rise(lambda point: point.outcome == "failed")


def _edit_wrote_the_failing_call(case: _Case) -> bool:
    """Then even a missing program or a denied path is the edit's doing."""
    added, removed = _lines_marked("+", case.edit.diff), _lines_marked("-", case.edit.diff)
    words = [word for word in _failing_call(case.evidence).split() if len(word) > 1]
    return any(word in added and word not in removed for word in words)


def _failing_call(evidence: Evidence) -> str:
    """That of the step with the main cause. Empty where there is none, or the fault lay with a server."""
    if not evidence.attribution:
        return ""
    cause = evidence.attribution[0]
    if cause.kind in ("provider", "service"):
        return ""
    return next((row.call for row in evidence.alignment if row.number == cause.step and row.call), "")


def _lines_marked(sign: str, diff: str) -> str:
    return "\n".join(line for line in diff.split("\n") if line.startswith(sign))


def _alert(skill: str, kind: AlertKind, case: _Case, start: Point, versions: list[str]) -> Alert:
    """`start` is the use at which it began, and `versions` are those of the uses after it."""
    model = excerpt(_usual_model(case.after) or "?", 60)
    headline = _HEADLINES.get(kind) or note("{skill} changed with the model {model} on {date}", model=model)
    parts = [headline, _figures(case)]
    if case.is_of_failures and case.change.rose:
        parts += _cause(case.evidence)
    diff = None
    if kind not in ("environment", "model"):
        parts += _remarks_on_the_edit(case, len(set(versions)), model)
        diff = case.edit.diff or None
    # A dearer skill is mostly a slower one too: one id, and so one alert, for both.
    topic = kind if case.is_of_failures else "spend"
    return Alert(
        id=digest(skill, start.id, topic, size=12),
        skill=skill,
        kind=kind,
        at=start.started_at,
        detected_at=case.after[-1].started_at,
        parts=parts,
        diff=diff,
        version=versions[-1],
        use_id=case.after[-1].id,
    )


def _remarks_on_the_edit(case: _Case, edits: int, model: str) -> list[Note]:
    """What the diff alone would hide."""
    remarks = []
    if edits > 1:
        remarks.append(note("; over {count} quick edits", count=edits))
    if case.has_switched_model:
        remarks.append(note("; the model also changed, to {model}", model=model))
    if case.edit.scripts and not case.edit.diff:
        remarks.append(note("; its scripts changed, not its text"))
    return remarks


def _figures(case: _Case) -> Note:
    before, after = case.before, case.after
    if case.is_of_failures:
        return note(
            ": {failed} of {uses} uses failed, against {was} of {earlier} before",
            failed=len(_failures(after)),
            uses=len(after),
            was=len(_failures(before)),
            earlier=len(before),
        )
    if case.change.measure == "tokens":
        old, new = _usual_tokens(before), f"{_usual_tokens(after)} tokens"
    else:
        old, new = _usual_time(before), _usual_time(after)
    return note(
        ": {new} a use over {uses} uses, against {old} over {earlier} before",
        new=new,
        uses=len(after),
        old=old,
        earlier=len(before),
    )


def _usual_tokens(points: list[Point]) -> str:
    return labels.tokens(geometric_mean(point.total_tokens or 1 for point in points))


def _usual_time(points: list[Point]) -> str:
    return labels.duration(geometric_mean(point.duration_ms or 1 for point in points))


def _cause(evidence: Evidence) -> list[Note]:
    if not evidence.attribution:
        return []
    cause = evidence.attribution[0]
    if cause.step and "error" in cause.issue.values:
        return [note("; step {step} fails: {error}", step=cause.step, error=cause.issue.values["error"])]
    return [Note("; "), cause.issue]
