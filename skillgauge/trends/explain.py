"""Turns a change into an alert: which kind it is, and what to say."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from skillgauge import labels
from skillgauge.redact import excerpt
from skillgauge.results import Alert, AlertKind, Evidence
from skillgauge.skills.document import digest
from skillgauge.tallies import Point
from skillgauge.trends.changes import FAILURES, Change
from skillgauge.trends.versions import difference, version_ids
from skillgauge.wording import Note, note

_HEADLINES: dict[AlertKind, Note] = {
    "worse": note("{skill} got worse after the edit of {date}"),
    "better": note("{skill} got better after the edit of {date}"),
    "costlier": note("{skill} costs more after the edit of {date}"),
    "slower": note("{skill} is slower after the edit of {date}"),
    "environment": note("{skill} fails more since {date}, for a reason outside the skill"),
}


def explain(
    skill: str,
    points: Sequence[Point],
    changes: Sequence[Change],
    texts: Mapping[str, str],
    evidence_of: Callable[[str], Evidence],
) -> list[Alert]:
    ids = version_ids(points) if changes else []
    alerts: dict[str, Alert] = {}
    for change in sorted(changes, key=lambda change: change.after[-1]):
        before, after = ([points[at] for at in side] for side in (change.before, change.after))
        texts_diff, new_scripts = difference(points, change.before[-1], change.after[-1], texts)
        cause = Counter(p.cause for p in after if p.outcome == "failed").most_common(1)
        example = next(
            (p for p in reversed(after) if cause and p.outcome == "failed" and p.cause == cause[0][0]), None
        )
        evidence = evidence_of(example.id) if example else Evidence()
        old_model, new_model = (
            Counter(p.model for p in side).most_common(1)[0][0] for side in (before, after)
        )
        switched = change.at == "model" or 4 * sum(p.model == old_model for p in after) < len(after)
        if not (kind := _kind(change, before, after, switched, _edit_brought_it(evidence, texts_diff))):
            continue
        model = excerpt(new_model or "?", 60)
        parts = [
            _HEADLINES.get(kind) or note("{skill} changed with the model {model} on {date}", model=model)
        ]
        parts.append(_figures(change, before, after))
        if change.measure in FAILURES and change.rose:
            parts += _cause(evidence)
        edited = kind not in ("environment", "model")
        if edited:
            pooled = len({ids[at] for at in change.after})
            parts += [note("; over {count} quick edits", count=pooled)] if pooled > 1 else []
            parts += [note("; the model also changed, to {model}", model=model)] if switched else []
            parts += [note("; its scripts changed, not its text")] if new_scripts and not texts_diff else []
        # A dearer skill is mostly a slower one too: one alert for both.
        start = points[change.start]
        alert_id = digest(skill, start.id, kind if change.measure in FAILURES else "spend", size=12)
        version = ids[change.after[-1]]
        alert = Alert(
            alert_id,
            skill,
            kind,
            start.started_at,
            after[-1].started_at,
            parts,
            None,
            version,
            after[-1].id,
        )
        alert.diff = texts_diff or None if edited else None
        repeats = any(
            a.kind == kind and a.at <= alert.detected_at and alert.at <= a.detected_at
            for a in alerts.values()
        )
        if alert_id not in alerts and not repeats:  # Both series of failures may find the same change.
            alerts[alert_id] = alert
    return list(alerts.values())


def _kind(
    change: Change, before: list[Point], after: list[Point], switched: bool, edits_own: bool
) -> AlertKind | None:
    if not change.rose:
        return "better" if change.at == "edit" and change.measure in FAILURES else None
    if change.measure not in FAILURES:
        return "model" if change.at == "model" else "costlier" if change.measure == "tokens" else "slower"
    rise, outside = (
        _share(after, test) - _share(before, test)
        for test in (
            lambda p: p.outcome == "failed",
            lambda p: p.outcome == "failed" and p.blame == "environment",
        )
    )
    if change.at == "edit" and (edits_own or 2 * outside <= rise):
        return "worse"
    return "model" if switched and 2 * outside <= rise else "environment"


def _share(points: list[Point], test: Callable[[Point], bool]) -> float:
    return sum(map(test, points)) / len(points)


def _edit_brought_it(evidence: Evidence, change: str) -> bool:
    """A missing program or a denied path is the edit's doing where the edit wrote the failing command."""
    cause = next(iter(evidence.attribution), None)
    call = next(
        (row.call for row in evidence.alignment if cause and row.number == cause.step and row.call), None
    )
    if not cause or not call or cause.kind in ("provider", "service"):
        return False
    added, removed = ("\n".join(line for line in change.split("\n") if line[:1] == sign) for sign in "+-")
    return any(word in added and word not in removed for word in call.split() if len(word) > 1)


def _figures(change: Change, before: list[Point], after: list[Point]) -> Note:
    if change.measure in FAILURES:
        was, now = (sum(p.outcome == "failed" for p in side) for side in (before, after))
        return note(
            ": {failed} of {uses} uses failed, against {was} of {earlier} before",
            failed=now,
            uses=len(after),
            was=was,
            earlier=len(before),
        )
    tokens = change.measure == "tokens"
    old, new = (
        (labels.tokens if tokens else labels.duration)(
            geometric_mean((p.total_tokens if tokens else p.duration_ms) or 1 for p in side)
        )
        for side in (before, after)
    )
    unit = " tokens" if tokens else ""
    return note(
        ": {new} a use over {uses} uses, against {old} over {earlier} before",
        new=new + unit,
        uses=len(after),
        old=old,
        earlier=len(before),
    )


def _cause(evidence: Evidence) -> list[Note]:
    for cause in evidence.attribution[:1]:
        if cause.step and "error" in cause.issue.values:
            return [note("; step {step} fails: {error}", step=cause.step, error=cause.issue.values["error"])]
        return [Note("; "), cause.issue]
    return []
