"""A benchmark in skill-creator's JSON. Its tools read an absent grade as a fail, so those are kept apart."""

from collections import Counter
from typing import Any

import msgspec

from skillgauge.lab.benchmark.results import Benchmark, Outcome
from skillgauge.lab.trial import Run
from skillgauge.labels import iso
from skillgauge.redact import redact
from skillgauge.wording import Lang, tr

Json = dict[str, Any]
_DECIMALS = {"pass_rate": 2, "time_seconds": 1, "tokens": 0}


def timing(run: Run) -> Json:
    fields: Json = {
        "total_tokens": run.total_tokens,
        "duration_ms": None if run.seconds is None else round(run.seconds * 1000),
        "total_duration_seconds": run.seconds,
    }
    if run.started_at is not None and run.seconds is not None:
        fields["executor_start"], fields["executor_end"] = (
            iso(run.started_at),
            iso(run.started_at + run.seconds),
        )
        fields["executor_duration_seconds"] = run.seconds
    return fields


def _counts(outcome: Outcome) -> Json:
    passed, total = sum(item.passed for item in outcome.graded), len(outcome.graded)
    return {"passed": passed, "failed": total - passed, "total": total, "pass_rate": outcome.pass_rate}


def _calls(run: Run) -> int | None:
    return None if run.loaded is None else sum(run.tool_calls.values())


def grading(outcome: Outcome) -> Json:
    """With `timing` or `output_chars` here, skill-creator's aggregator would count characters as tokens."""
    return {
        "expectations": outcome.graded,
        "summary": _counts(outcome),
        "execution_metrics": {
            "tool_calls": outcome.run.tool_calls,
            "total_tool_calls": _calls(outcome.run),
            "errors_encountered": outcome.run.tool_errors,
        },
    }


def _row(outcome: Outcome, name: str, lang: Lang) -> Json:
    run = outcome.run
    row: Json = {
        "eval_id": outcome.eval_id,
        "eval_name": redact(name),
        "configuration": outcome.configuration,
        "run_number": outcome.number,
        "ungraded": outcome.ungraded,
        "notes": outcome.notes,
    }
    if not outcome.graded:
        return row | {"status": run.status, "reason": outcome.why_unmeasured(lang)}
    spent = {"time_seconds": run.seconds, "tokens": run.total_tokens, "cost_usd": run.cost_usd}
    calls = {"tool_calls": _calls(run), "errors": run.tool_errors}
    return row | {"expectations": outcome.graded, "result": _counts(outcome) | spent | calls}


def _notes(benchmark: Benchmark, lang: Lang) -> list[str]:
    outcomes = benchmark.outcomes
    lost = Counter(filter(None, (outcome.why_unmeasured(lang) for outcome in outcomes)))
    ungraded = Counter(item.reason for outcome in outcomes if outcome.graded for item in outcome.ungraded)
    remarks = Counter(f"{outcome.configuration}: {text}" for outcome in outcomes for text in outcome.notes)
    uncounted = any(o.run.status == "ok" and o.run.total_tokens is None for o in outcomes)
    return [
        *(flag.detail.render(lang) for flag in benchmark.flags()),
        *(tr(lang, "{count} run(s) not measured: {reason}", count=n, reason=why) for why, n in lost.items()),
        *(
            tr(lang, "{count} expectation(s) not graded: {reason}", count=n, reason=why)
            for why, n in ungraded.items()
        ),
        *(f"{text} (× {count})" for text, count in remarks.items()),
        *([tr(lang, "Tokens are unknown where the agent left no count of them.")] if uncounted else []),
    ]


def as_json(benchmark: Benchmark, lang: Lang) -> Json:
    """`benchmark.json`, as plain data."""
    names = benchmark.titles
    rows = [_row(outcome, names[outcome.eval_id], lang) for outcome in benchmark.outcomes]
    summary = {name: benchmark.summary(name) for name in benchmark.configurations}
    delta: Json = {}
    for key, decimals in _DECIMALS.items():
        first, second, *_ = [*(figures[key] for figures in summary.values()), None]
        delta[key] = f"{first.mean - second.mean:+z.{decimals}f}" if first and second else None
    models = sorted({outcome.run.model for outcome in benchmark.outcomes if outcome.run.model})
    document: Json = msgspec.to_builtins(
        {
            "metadata": {
                "skill_name": benchmark.skill_name,
                "skill_path": benchmark.skill_path,
                "executor_model": ", ".join(models) or None,
                "analyzer_model": benchmark.judge_model,
                "timestamp": iso(benchmark.at),
                "evals_run": list(names),
                "runs_per_configuration": benchmark.repeats,
            },
            "runs": [row for row in rows if "result" in row],
            "run_summary": {**summary, "delta": delta},
            "notes": _notes(benchmark, lang),
            "paired": benchmark.paired,
            "flags": [
                {"kind": flag.kind, "eval_id": flag.eval_id, "detail": flag.detail.render(lang)}
                for flag in benchmark.flags()
            ],
            "unmeasured": [row for row in rows if "result" not in row],
        }
    )
    return document
