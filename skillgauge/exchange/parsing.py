"""One result, from the older scripts or from our own export, as something that we can store."""

import json
import re
from typing import Any, cast, get_args

import msgspec
from msgspec import Struct

from skillgauge.errors import BadValueError
from skillgauge.exchange.forms import Attribution, Body, Head, Step, as_text, figure
from skillgauge.exchange.portable import RESTORE
from skillgauge.redact import excerpt, printable, redact
from skillgauge.results import IMPORTED, Cause, Evidence, Mark, Outcome, Row, Target, Use
from skillgauge.skills.document import digest
from skillgauge.sources.values import Json, epoch, mapping, word
from skillgauge.wording import Note

_MARKS = {mark[0]: mark for mark in get_args(Mark)}  # By first character: ⚠ comes in two spellings.


class Result(Struct):
    use: Use
    evidence: Evidence
    text: str | None = None


class Report(Struct):
    """A manual evaluation of ours."""

    skill: str
    at: float
    report: Json


def parse(raw: object, skill: str | None = None, at: float | None = None) -> Result | Report:
    """`skill` and `at` are what the file's place says. Raises ValueError with the cause."""
    if not isinstance(raw, dict):
        raise BadValueError("not a result: it should be one JSON object")
    if not raw.keys() & {"skill_name", "eval_time", "overall_score", "dimensions"}:
        raise BadValueError("not a result: it has no skill_name, eval_time or scores")
    fields: Json = _cleaned(raw)
    head = Head.of(fields)
    name = excerpt(head.skill_name or skill or "", 200)
    when, overall = head.eval_time or at, head.overall_score
    if not name:
        raise BadValueError("it has no skill_name")
    if when is None:
        raise BadValueError("eval_time is missing or is not an ISO time")
    rest = mapping(fields.pop(RESTORE, None))
    if evaluated_at := epoch(rest.get("evaluated_at")):
        return Report(name, evaluated_at, fields | {"skill_name": name, "overall_score": overall})
    body = Body.of(fields)
    session = word(fields.get("session_id"))
    row: Json = {"agent": IMPORTED, "started_at": when, "eval_time": when, "conversation": session}
    row |= _own(fields, rest, when) if _is_own(fields) else _foreign(fields, name, when)
    row |= body.model_dump(include={"total_tokens", "duration_ms", "tool_calls", "tool_errors", "cost_usd"})
    row |= {key: dimension.score for key, dimension in body.dimensions.items()}
    row |= {"skill_name": name, "skill": row.get("skill") or name, "session_id": session, "home": ""}
    row |= {"overall_score": overall, "origin": IMPORTED}
    use = msgspec.convert(row, Use)
    evidence = _evidence(body, rest, pruned=fields.get("pruned") is True)
    return Result(use, evidence, as_text(rest.get("skill_text")))


def _is_own(fields: Json) -> bool:
    """Whether skillgauge exported it, so that it keeps its id and its measurements."""
    return "skill_key" in fields and bool(re.fullmatch("[0-9a-f]{12}", word(fields.get("id"))))


def _foreign(fields: Json, name: str, when: float) -> Json:
    """Another tool's result. Its id comes from its content, so importing it again adds nothing."""
    content = json.loads(json.dumps(fields), parse_int=float)  # Some tools save 4.0 again as 4.
    outcome = word(fields.get("outcome")).lower()
    return {
        "id": digest(IMPORTED, name, when, json.dumps(content, sort_keys=True), size=12),
        "outcome": outcome if outcome in get_args(Outcome) else None,
        "loaded_by": IMPORTED,
        "trigger": word(fields.get("trigger")).lower() or "auto",
        **{key: word(fields.get(key)) or None for key in ("skill_version", "model")},
    }


def _own(fields: Json, rest: Json, when: float) -> Json:
    row = fields | {"skill": fields["skill_key"]}
    row |= {f"{kind}_tokens": count for kind, count in mapping(fields.get("tokens")).items()}
    row |= {f"{part}_ms": count for part, count in mapping(fields.get("time_split_ms")).items()}
    row |= {"eval_time": when} | mapping(rest.get("use")) | {"id": fields["id"]}
    for key, value in row.items():
        if type(value) in (int, float):
            figure(key, value)
    return row | {key: _time(key, row.get(key)) or when for key in ("started_at", "eval_time")}


def _time(key: str, given: object) -> float | None:
    """None where it is absent. One that can't be read is refused, or the use would get another date."""
    seconds = epoch(given)
    if given and seconds is None:
        raise BadValueError(
            "{key} is {given}, and should be an ISO time or epoch seconds",
            key=key,
            given=excerpt(str(given), 40),
        )
    return seconds


def _evidence(body: Body, rest: Json, *, pruned: bool) -> Evidence:
    kept = mapping(rest.get("evidence"))
    evidence = msgspec.convert(
        {key: kept[key] for key in ("answer", "procedure", "timeline", "transcript") if key in kept}, Evidence
    )
    evidence.request, evidence.pruned = body.request, pruned
    order = dict(enumerate(msgspec.convert(rest.get("order", []), list[int | None])))
    evidence.alignment = [_row(step, order.get(place)) for place, step in enumerate(body.trace_alignment)]
    evidence.attribution = [_cause(cause) for cause in body.attribution if cause.target in get_args(Target)]
    evidence.imported = {
        "dimensions": {name: one.model_dump(exclude={"score"}) for name, one in body.dimensions.items()},
        **body.model_dump(include={"trace_alignment", "attribution", "issues", "cpsr", "unknown"}),
    }
    return evidence


def _row(step: Step, order: int | None) -> Row:
    status, detail = _MARKS.get(step.status[0], "❔"), step.detail.removesuffix(f" ({step.call})")
    return Row(step.number, step.step, status, _verbatim(detail), step.call, step.line, order)


def _cause(cause: Attribution) -> Cause:
    issue, fix = _verbatim(cause.issue), _verbatim(cause.suggestedFix or "")
    return Cause(cast(Target, cause.target), IMPORTED, cause.confidence, issue, fix, cause.step, cause.line)


def _verbatim(text: str) -> Note:
    return Note("{text}", {"text": text})


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return redact(printable(value))
    if isinstance(value, dict):
        return {printable(key): _cleaned(item) for key, item in value.items()}
    return [_cleaned(item) for item in value] if isinstance(value, list) else value
