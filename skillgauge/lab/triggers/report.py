"""The fields of `reports/trigger-eval.json`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from skillgauge.lab.cases import Suite
from skillgauge.lab.results import plain
from skillgauge.lab.triggers.lexical import Guess, guess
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
    has_unmet_checks = total.counts["checks_failed"] or total.counts["checks_not_measured"]
    return {
        "skill_name": skill.name,
        "cases_file": str(suite.file),
        "live": live is not None,
        "evidence": _evidence(live or (), lang),
        "passed": all(verdict.right for verdict in verdicts) and not has_unmet_checks,
        **structs.asdict(total),
        "unknown": _why_unknown(total, lang),
        "families": _rates_by_family(verdicts),
        "taken_by": _takers(verdicts),
        "guessed": sum(case.guessed for case in suite.cases),
        "smoke": structs.asdict(rates(smoke)),
        "cases": [_case(verdict, g, lang) for verdict, g in zip(verdicts, guesses, strict=True)],
        "live_turns": [_live_turn(verdict) for verdict in live or ()],
    }


def _evidence(live: Sequence[CaseRate], lang: Lang) -> str:
    measured = sum(verdict.triggered is not None for verdict in live)
    if not measured:
        return tr(lang, "No live evidence: no run of the real agent was measured.")
    return tr(
        lang, "The real agent was measured on {count} of {total} case(s).", count=measured, total=len(live)
    )


def _rates_by_family(verdicts: Sequence[CaseRate]) -> dict[str, dict[str, Any]]:
    families: dict[str, list[CaseRate]] = {}
    for verdict in verdicts:
        if verdict.case.family:
            families.setdefault(verdict.case.family, []).append(verdict)
    return {family: structs.asdict(rates(own)) for family, own in families.items()}


def _takers(verdicts: Sequence[CaseRate]) -> dict[str, int]:
    """How many of the missed requests each other skill took, most first."""
    missed = (verdict for verdict in verdicts if verdict.conclusion == "false_negative")
    return dict(Counter(name for verdict in missed for name in verdict.taken_by).most_common())


def _live_turn(verdict: CaseRate) -> dict[str, Any]:
    return {
        "text": redact(verdict.case.prompt),
        "expected": verdict.case.wants_load,
        "actual": verdict.triggered,
        "conclusion": verdict.conclusion,
        "runs": verdict.runs,
        "loads": verdict.loads,
    }


def _case(verdict: CaseRate, smoke: Guess, lang: Lang) -> dict[str, Any]:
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
        "smoke_triggered": smoke.triggered,
        "families_hit": smoke.families_hit,
        "coverage": smoke.coverage,
    }


def _why_unknown(total: Rates, lang: Lang) -> dict[str, str]:
    reasons = {
        "recall": tr(lang, "no case that should trigger was measured"),
        "precision": tr(lang, "no case triggered"),
        "false_trigger_rate": tr(lang, "no case that should not trigger was measured"),
        "protocol_adherence": tr(lang, "no expected check was made in a live run"),
    }
    return {name: reason for name, reason in reasons.items() if getattr(total, name) is None}
