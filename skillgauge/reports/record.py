"""A use as the JSON record of the command line's contract."""

from typing import Any

from skillgauge import labels
from skillgauge.results import IMPORTED, Cause, Evidence, Row, Use
from skillgauge.scoring.grading import WEIGHTS, Score, dimensions, is_kept_as_it_was, why_unscored
from skillgauge.scoring.skips import REASONS
from skillgauge.wording import Lang, note, tr

_COPIED = (
    *(
        "skill_name",
        "skill_version",
        "skill_digest",
        "scripts_digest",
        "loaded_by",
        "trigger",
        "inlet",
        "model",
    ),
    *("skipped", "outcome", "settled", "overall_score", "provisional", "rubric", "deviated"),
    *("tool_calls", "tool_errors", "total_tokens", "tokens_estimated", "cost_usd", "duration_ms"),
    *("marked", "judged", "origin", "corrected", "lost_calls"),
)
_MARKS = {
    "right": note("the owner marked this use as right"),
    "wrong": note("the owner marked this use as wrong"),
}
_JUDGED = {
    "right": note("the judge found the job done, and the settings let that count"),
    "wrong": note("the judge found the job not done, and the settings let that count"),
}
_PRUNED = note("the evidence was pruned")
_NOT_IMPORTED = note("not in the imported result")
_FIGURES = ("total_tokens", "cost_usd", "duration_ms", "overall_score", "outcome", "cpsr")


def record(use: Use, evidence: Evidence, cpsr: float | None, lang: Lang = "en") -> dict[str, Any]:
    """`cpsr` is the skill's, over all of its uses. An imported result keeps its own."""
    shown = {
        "id": use.id,
        "agent": use.agent,
        "session_id": use.session_id,
        "started_at": labels.iso(use.started_at),
        "eval_time": labels.iso(use.eval_time),
        "skill_key": use.skill,
        **{name: getattr(use, name) for name in _COPIED},
        "skipped_because": REASONS[use.skipped].render(lang) if use.skipped else None,
        "request": evidence.request or None,
        "answer": evidence.answer or None,
        "transcript": evidence.transcript or None,
        "dimensions": _dimensions(use, evidence, lang),
        "trace_alignment": [_step(row, lang) for row in evidence.alignment],
        "attribution": [_cause(cause, lang) for cause in evidence.attribution],
        "issues": _issues(use, evidence, lang),
        "tokens": {
            kind: getattr(use, f"{kind}_tokens") for kind in ("input", "output", "cache_read", "cache_write")
        },
        "time_split_ms": {"loading": use.loading_ms, "model": use.model_ms, "tools": use.tools_ms},
        "cpsr": cpsr,
        "unknown": {} if use.skipped else _unknown(use, cpsr, lang),
        "pruned": evidence.pruned,
    }
    if use.origin == IMPORTED:
        shown |= evidence.imported | {"dimensions": shown["dimensions"]}
        shown["unknown"] = _unknown_in_import(use, shown, evidence.imported.get("unknown", {}), lang)
    if use.skipped and evidence.pruned:
        shown["skipped_because"] += f"; {_PRUNED.render(lang)}"
    return shown


def _step(row: Row, lang: Lang) -> dict[str, Any]:
    detail = row.detail.render(lang)
    return {
        "number": row.number,
        "step": row.step,
        "status": row.status,
        "detail": f"{detail} ({row.call})" if row.call and row.call != row.step else detail,
        "call": row.call,
        "line": row.line,
    }


def _cause(cause: Cause, lang: Lang) -> dict[str, Any]:
    return {
        "target": cause.target,
        "issue": cause.issue.render(lang),
        "confidence": cause.confidence,
        "step": cause.step,
        "line": cause.line,
        "suggestedFix": cause.fix.render(lang),
    }


def _issues(use: Use, evidence: Evidence, lang: Lang) -> list[dict[str, str]]:
    issues = []
    for position, cause in enumerate(evidence.attribution):
        made_it_fail = position == 0 and use.outcome == "failed"
        issues.append(
            {
                "severity": "high" if made_it_fail or cause.kind == "forbidden" else "medium",
                "summary": cause.issue.render(lang),
                "suggestedFix": cause.fix.render(lang),
            }
        )
    return issues


def _unknown_in_import(use: Use, shown: dict[str, Any], given: dict[str, str], lang: Lang) -> dict[str, str]:
    """The reasons that came with it, and one of ours for each null figure that has none."""
    lacking = [] if use.skipped else [name for name in _FIGURES if shown[name] is None]
    return dict.fromkeys(lacking, _NOT_IMPORTED.render(lang)) | given


def _dimensions(use: Use, evidence: Evidence, lang: Lang) -> dict[str, Any]:
    found = (_imported if use.origin == IMPORTED else _graded)(use, evidence, lang)
    first = found["effectiveness"]
    word = _MARKS[use.marked] if use.marked else _JUDGED[use.judged] if use.judged else None
    for remark in filter(None, (_PRUNED if evidence.pruned else None, word)):
        if (said := remark.render(lang)) not in first["evidence"]:
            first |= {"details": f"{said}; {first['details']}", "evidence": [said, *first["evidence"]]}
    return found


def _imported(use: Use, evidence: Evidence, lang: Lang) -> dict[str, Any]:
    found = {}
    for name in WEIGHTS:
        given, score = evidence.imported.get("dimensions", {}).get(name, {}), getattr(use, name)
        silent = _NOT_IMPORTED if score is None else note("scored before it was imported")
        details = given.get("details") or silent.render(lang)
        found[name] = {"score": score, "details": details, "evidence": given.get("evidence") or [details]}
    return found


def _graded(use: Use, evidence: Evidence, lang: Lang) -> dict[str, Any]:
    scores = dict.fromkeys(WEIGHTS, Score(None, [REASONS[use.skipped]])) if use.skipped else dimensions(use)
    if is_kept_as_it_was(use) and not use.skipped:
        kept = note("scored under rubric {rubric}, and kept since its transcript is gone", rubric=use.rubric)
        scores = dict.fromkeys(WEIGHTS, Score(None, [kept]))
    found = {}
    for name, score in scores.items():
        reasons = [reason.render(lang) for reason in score.reasons]
        facts = []
        if name == "effectiveness" and evidence.outcome and not use.skipped:
            reasons.insert(0, evidence.outcome.render(lang))
            facts = [
                cause.issue.render(lang) for cause in evidence.attribution if cause.issue != evidence.outcome
            ]
        found[name] = {
            "score": getattr(use, name),
            "details": "; ".join(reasons),
            "evidence": reasons + facts,
        }
    return found


def _unknown(use: Use, cpsr: float | None, lang: Lang) -> dict[str, str]:
    """Why each figure that is null could not be known."""
    no_tokens = note("the transcript has no token counts")
    no_price = note("no price for the model {model}", model=use.model or "?")
    reasons = {
        "total_tokens": (use.total_tokens, no_tokens),
        "cost_usd": (use.cost_usd, no_tokens if use.total_tokens is None else no_price),
        "duration_ms": (use.duration_ms, note("the transcript has no time for each message")),
        "overall_score": (use.overall_score, why_unscored(use)),
    }
    unknown = {name: reason.render(lang) for name, (value, reason) in reasons.items() if value is None}
    return unknown if cpsr is not None else unknown | {"cpsr": tr(lang, "no successful use has a known cost")}
