"""What an export adds to a record, so that importing it restores the result."""

from typing import Any

from skillgauge import labels
from skillgauge.results import Evidence, Use
from skillgauge.scoring.grading import WEIGHTS
from skillgauge.sources.values import Json, mapping, mappings

RESTORE = "skillgauge"  # The key under which an export keeps what the record leaves out.
_ALSO_IN_RECORD = ("started_at", "eval_time", "corrected", "lost_calls")
_LOCAL = ("home", "origin")


def portable_use(record: Json, use: Use, evidence: Evidence, text: str | None) -> Json:
    """`text` is the skill as it ran, which goes with one use of each version."""
    names = [name for name in Use.__struct_fields__ if name not in (*record, *WEIGHTS, *_LOCAL)]
    rest: dict[str, Any] = {
        "use": {name: getattr(use, name) for name in (*names, *_ALSO_IN_RECORD)},
        "evidence": {
            name: getattr(evidence, name) for name in ("answer", "procedure", "timeline", "transcript")
        },
        "order": [row.order for row in evidence.alignment],
    }
    return record | {RESTORE: rest | ({"skill_text": text} if text else {})}


def portable_evaluation(report: Json, at: float) -> Json:
    """With the fields of the older scripts' result, which a reader of that layout expects."""
    figures, latest = mapping(report.get("figures")), next(iter(mappings(report.get("uses"))), {})
    older = {
        "dimensions": {name: {"score": figures.get(name), "details": None} for name in WEIGHTS},
        "trace_alignment": latest.get("trace_alignment", []),
        "issues": report.get("lint", []),
        "total_tokens": figures.get("mean_tokens"),
        "duration_ms": figures.get("mean_duration_ms"),
    }
    stamp = {"trigger": "manual", "eval_time": labels.iso(at)}
    return older | report | stamp | {RESTORE: {"evaluated_at": at}}
