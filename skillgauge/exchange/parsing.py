"""One result, from the older scripts or from our own export, as something that we can store."""

import json
import re
from typing import Any, get_args

import msgspec
from msgspec import Struct

from skillgauge.errors import BadValueError
from skillgauge.exchange.portable import RESTORE
from skillgauge.redact import excerpt, printable, redact
from skillgauge.results import IMPORTED, Cause, Evidence, Mark, Outcome, Row, Target, Use
from skillgauge.scoring.grading import WEIGHTS
from skillgauge.skills.document import digest
from skillgauge.sources.values import Json, epoch, listed, mapping, word
from skillgauge.wording import Note

_MARKS = {mark[0]: mark for mark in get_args(Mark)}  # By first character: ⚠ comes in two spellings.
_LARGEST = 2**48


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
    name = excerpt(word(fields.get("skill_name")) or skill or "", 200)
    when = epoch(fields["eval_time"]) if fields.get("eval_time") else at
    if not name:
        raise BadValueError("it has no skill_name")
    if when is None:
        raise BadValueError("eval_time is missing or is not an ISO time")
    rest = mapping(fields.pop(RESTORE, None))
    overall = _number(fields, "overall_score", 5)
    if evaluated_at := epoch(rest.get("evaluated_at")):
        return Report(name, evaluated_at, fields | {"skill_name": name, "overall_score": overall})
    dimensions = _dimensions(fields)
    session = word(fields.get("session_id"))
    row: Json = {"agent": IMPORTED, "started_at": when, "eval_time": when, "conversation": session}
    if "skill_key" in fields and re.fullmatch("[0-9a-f]{12}", word(fields.get("id"))):
        row |= _own(fields, rest, when)
    else:
        content = json.loads(json.dumps(fields), parse_int=float)  # Some tools save 4.0 again as 4.
        outcome = word(fields.get("outcome")).lower()
        row |= {
            "id": digest(IMPORTED, name, when, json.dumps(content, sort_keys=True), size=12),
            "outcome": outcome if outcome in get_args(Outcome) else None,
            "loaded_by": IMPORTED,
            "trigger": word(fields.get("trigger")).lower() or "auto",
            **{key: word(fields.get(key)) or None for key in ("skill_version", "model")},
        }
    row |= {key: _whole(fields, key) for key in ("total_tokens", "duration_ms", "tool_calls", "tool_errors")}
    row |= {key: _number(given, "score", 5) for key, given in dimensions.items()}
    row |= {"skill_name": name, "skill": row.get("skill") or name, "session_id": session, "home": ""}
    row |= {"overall_score": overall, "cost_usd": _number(fields, "cost_usd"), "origin": IMPORTED}
    use = msgspec.convert(row, Use)
    return Result(use, _evidence(fields, rest, dimensions), _text(rest.get("skill_text")))


def _own(fields: Json, rest: Json, when: float) -> Json:
    row = fields | {"skill": fields["skill_key"]}
    row |= {f"{kind}_tokens": count for kind, count in mapping(fields.get("tokens")).items()}
    row |= {f"{part}_ms": count for part, count in mapping(fields.get("time_split_ms")).items()}
    row |= {"eval_time": when} | mapping(rest.get("use")) | {"id": fields["id"]}
    for key, value in row.items():
        if type(value) in (int, float):
            _number(row, key)
    return row | {key: epoch(row.get(key)) or when for key in ("started_at", "eval_time")}


def _evidence(fields: Json, rest: Json, dimensions: dict[str, Json]) -> Evidence:
    steps = [
        {
            "number": _whole(step, "number"),
            "step": _text(step.get("step")) or "",
            "status": _text(step.get("status")) or "❔",
            "detail": _text(step.get("detail")) or "",
            "call": _text(step.get("call")),
            "line": _whole(step, "line"),
        }
        for step in _entries(fields, "trace_alignment", "step")
    ]
    causes = [
        {
            "target": _text(cause.get("target")),
            "issue": _text(cause.get("issue")) or "",
            "confidence": _confidence(cause),
            **{key: cause[key] if type(cause.get(key)) is int else None for key in ("step", "line")},
            "suggestedFix": _text(cause.get("suggestedFix")),
        }
        for cause in _entries(fields, "attribution", "issue")
    ]
    issues = [
        {key: _text(issue.get(key)) for key in ("severity", "summary", "suggestedFix")}
        for issue in _entries(fields, "issues", "summary")
    ]
    kept = mapping(rest.get("evidence"))
    evidence = msgspec.convert(
        {key: kept[key] for key in ("answer", "procedure", "timeline", "transcript") if key in kept}, Evidence
    )
    evidence.request, evidence.pruned = _text(fields.get("request")) or "", fields.get("pruned") is True
    order = dict(enumerate(msgspec.convert(rest.get("order", []), list[int | None])))
    evidence.alignment = [_row(step, order.get(place)) for place, step in enumerate(steps)]
    evidence.attribution = [_cause(cause) for cause in causes if cause["target"] in get_args(Target)]
    evidence.imported = {
        "dimensions": {
            name: {
                "details": _text(given.get("details")),
                "evidence": [_text(fact) for fact in listed(given.get("evidence")) if fact],
            }
            for name, given in dimensions.items()
        },
        "trace_alignment": steps,
        "attribution": causes,
        "issues": issues,
        "cpsr": _number(fields, "cpsr"),
        "unknown": {key: _text(reason) for key, reason in mapping(fields.get("unknown")).items()},
    }
    return evidence


def _row(step: Json, order: int | None) -> Row:
    status, detail = _MARKS.get(step["status"][0], "❔"), step["detail"].removesuffix(f" ({step['call']})")
    return Row(step["number"], step["step"], status, _verbatim(detail), step["call"], step["line"], order)


def _cause(cause: Json) -> Cause:
    issue, fix = _verbatim(cause["issue"]), _verbatim(cause["suggestedFix"] or "")
    return Cause(cause["target"], IMPORTED, cause["confidence"], issue, fix, cause["step"], cause["line"])


def _confidence(cause: Json) -> float | None:
    """A share or a percentage. A word such as "high" has no figure."""
    try:
        value = _number(cause, "confidence", 100)
    except ValueError:
        return None
    return value / 100 if value and value > 1 else value


def _verbatim(text: str) -> Note:
    return Note("{text}", {"text": text})


def _dimensions(fields: Json) -> dict[str, Json]:
    given = fields.get("dimensions") or {}
    if not isinstance(given, dict):
        raise BadValueError("dimensions should be an object")
    return {
        key: given[key] if isinstance(given.get(key), dict) else {"score": given.get(key)} for key in WEIGHTS
    }


def _entries(fields: Json, key: str, main: str) -> list[Json]:
    return [entry if isinstance(entry, dict) else {main: entry} for entry in listed(fields.get(key)) if entry]


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    return redact(json.dumps(value, ensure_ascii=False))


def _number(fields: Json, key: str, most: float = _LARGEST) -> float | None:
    if (value := fields.get(key)) in (None, ""):
        return None
    try:
        if 0 <= (number := msgspec.convert(value, float, strict=False)) <= most:
            return number
    except (ValueError, OverflowError):
        pass
    raise BadValueError(
        "{key} is {value}, and should be a number from 0 to {most:,}",
        key=key,
        value=excerpt(str(value), 40),
        most=most,
    )


def _whole(fields: Json, key: str) -> int | None:
    number = _number(fields, key)
    return None if number is None else round(number)


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return redact(printable(value))
    if isinstance(value, dict):
        return {printable(key): _cleaned(item) for key, item in value.items()}
    return [_cleaned(item) for item in value] if isinstance(value, list) else value
