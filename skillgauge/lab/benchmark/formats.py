"""A benchmark in skill-creator's JSON. Its tools read an absent grade as a fail, so those are kept apart."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from skillgauge.lab.benchmark.results import Benchmark, Outcome
from skillgauge.lab.statistics import Spread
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
        fields["executor_start"] = iso(run.started_at)
        fields["executor_end"] = iso(run.started_at + run.seconds)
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


def _notes(benchmark: Benchmark, lang: Lang) -> Iterator[str]:
    outcomes = benchmark.outcomes
    yield from (flag.detail.render(lang) for flag in benchmark.flags())
    yield from _gaps(outcomes, lang)
    remarks = Counter(f"{outcome.configuration}: {text}" for outcome in outcomes for text in outcome.notes)
    yield from (f"{text} (× {count})" for text, count in remarks.items())
    if any(outcome.run.status == "ok" and outcome.run.total_tokens is None for outcome in outcomes):
        yield tr(lang, "Tokens are unknown where the agent left no count of them.")


def _gaps(outcomes: list[Outcome], lang: Lang) -> Iterator[str]:
    """What has no grade, counted by reason."""
    lost = Counter(filter(None, (outcome.why_unmeasured(lang) for outcome in outcomes)))
    for reason, count in lost.items():
        yield tr(lang, "{count} run(s) not measured: {reason}", count=count, reason=reason)
    ungraded = Counter(item.reason for outcome in outcomes if outcome.graded for item in outcome.ungraded)
    for reason, count in ungraded.items():
        yield tr(lang, "{count} expectation(s) not graded: {reason}", count=count, reason=reason)


def _delta(summaries: list[dict[str, Spread | None]]) -> Json:
    """The first configuration's means minus the second's."""
    delta: Json = dict.fromkeys(_DECIMALS)
    if len(summaries) < 2:
        return delta
    for key, decimals in _DECIMALS.items():
        first, second = summaries[0][key], summaries[1][key]
        if first and second:
            delta[key] = f"{first.mean - second.mean:+z.{decimals}f}"
    return delta


def as_json(benchmark: Benchmark, lang: Lang) -> Json:
    """`benchmark.json`, as plain data."""
    names = benchmark.titles
    rows = [_row(outcome, names[outcome.eval_id], lang) for outcome in benchmark.outcomes]
    summary = {name: benchmark.summary(name) for name in benchmark.configurations}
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
            "run_summary": {**summary, "delta": _delta(list(summary.values()))},
            "notes": list(_notes(benchmark, lang)),
            "paired": benchmark.paired,
            "flags": [
                {"kind": flag.kind, "eval_id": flag.eval_id, "detail": flag.detail.render(lang)}
                for flag in benchmark.flags()
            ],
            "unmeasured": [row for row in rows if "result" not in row],
        }
    )
    return document
