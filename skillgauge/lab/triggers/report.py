"""The fields of `reports/trigger-eval.json`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from skillgauge.lab.cases import Suite
from skillgauge.lab.results import plain
from skillgauge.lab.triggers.lexical import guess
from skillgauge.lab.triggers.rates import CaseRate, Rates, rates
from skillgauge.redact import redact
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Lang, tr


def trigger_report(
    skill: SkillFile, suite: Suite, live: Sequence[CaseRate] | None, lang: Lang
) -> dict[str, Any]:
    """The rates are those of the live runs where they were asked for, and never a mix with the smoke test."""
    guesses = [guess(case.prompt, skill, suite.rules) for case in suite.cases]
    smoke = [CaseRate(case, g.triggered, g.reason) for case, g in zip(suite.cases, guesses, strict=True)]
    verdicts = smoke if live is None else live
    total = rates(verdicts)
    families: dict[str, list[CaseRate]] = {}
    for verdict in verdicts:
        if verdict.case.family:
            families.setdefault(verdict.case.family, []).append(verdict)
    missed = (verdict for verdict in verdicts if verdict.conclusion == "false_negative")
    witnessed = sum(verdict.triggered is not None for verdict in live or ())
    return {
        "skill_name": skill.name,
        "cases_file": str(suite.file),
        "live": live is not None,
        "evidence": tr(
            lang,
            "The real agent was measured on {count} of {total} case(s).",
            count=witnessed,
            total=len(verdicts),
        )
        if witnessed
        else tr(lang, "No live evidence: no run of the real agent was measured."),
        "passed": all(verdict.right for verdict in verdicts)
        and not (total.counts["checks_failed"] or total.counts["checks_not_measured"]),
        **structs.asdict(total),
        "unknown": _why_unknown(total, lang),
        "families": {family: structs.asdict(rates(own)) for family, own in families.items()},
        "taken_by": dict(Counter(name for verdict in missed for name in verdict.taken_by).most_common()),
        "guessed": sum(case.guessed for case in suite.cases),
        "smoke": structs.asdict(rates(smoke)),
        "cases": [
            _case(verdict, lang)
            | {"smoke_triggered": g.triggered, "families_hit": g.families_hit, "coverage": g.coverage}
            for verdict, g in zip(verdicts, guesses, strict=True)
        ],
        "live_turns": [
            {
                "text": redact(verdict.case.prompt),
                "expected": verdict.case.wants_load,
                "actual": verdict.triggered,
                "conclusion": verdict.conclusion,
                "runs": verdict.runs,
                "loads": verdict.loads,
            }
            for verdict in live or ()
        ],
    }


def _case(verdict: CaseRate, lang: Lang) -> dict[str, Any]:
    case = verdict.case
    return {
        "id": case.id,
        "prompt": redact(case.prompt),
        "family": case.family,
        "guessed": case.guessed,
        "should_trigger": case.wants_load,
        "triggered": verdict.triggered,
        "conclusion": verdict.conclusion,
        "reason": verdict.reason.render(lang),
        "taken_by": verdict.taken_by,
        "checks": plain(verdict.checks, lang),
    }


def _why_unknown(total: Rates, lang: Lang) -> dict[str, str]:
    reasons = {
        "recall": tr(lang, "no case that should trigger was measured"),
        "precision": tr(lang, "no case triggered"),
        "false_trigger_rate": tr(lang, "no case that should not trigger was measured"),
        "protocol_adherence": tr(lang, "no expected check was made in a live run"),
    }
    return {name: reason for name, reason in reasons.items() if getattr(total, name) is None}
