"""Takes what was said and done in pruned uses out of the other records that quote them."""

from collections.abc import Container

import msgspec
from msgspec import structs

from skillgauge import labels
from skillgauge.lab.checkup.results import Attempt, Checkup
from skillgauge.lab.results import Score
from skillgauge.results import Alert
from skillgauge.sources.values import Json, mapping, mappings, word
from skillgauge.wording import Note, note
from store import quotes
from store.database import Store
from store.evaluations import JudgeCache
from store.results import examine_later

_PRUNED = note("the evidence was pruned")
_EMPTIED = ("trace_alignment", "attribution", "issues")
_NULLED = ("request", "mermaid", "review")


def drop_quotes(store: Store, pruned: set[str], before: float) -> None:
    """`pruned` holds the ids of the uses that began before that time. Scores and figures stay."""
    with store.transaction():
        for row, at, stored in quotes.evaluations(store):
            report = msgspec.json.decode(stored)
            _clear_evaluation(report, pruned, labels.iso(before) or "", is_old=at < before)
            quotes.rewrite(store, "evaluations", row, report)
        for row, stored in quotes.older(store, "alerts", before):
            alert = msgspec.json.decode(stored, type=Alert)
            if (parts := _without_cause(alert.parts)) != alert.parts:
                quotes.rewrite(store, "alerts", row, structs.replace(alert, parts=parts))
                examine_later(store, [alert.skill])  # A later use may serve.
        for row, stored in quotes.older(store, "checkups", before):
            checkup = msgspec.json.decode(stored, type=Checkup)
            for case in checkup.cases:
                for attempt in case.attempts:
                    _clear_attempt(attempt)
            quotes.rewrite(store, "checkups", row, checkup)
        if pruned:  # The judge's answers may quote a use, and their keys don't say which.
            JudgeCache(store).clear()


def _clear_evaluation(report: Json, pruned: Container[str], before: str, *, is_old: bool) -> None:
    """An imported one may quote uses that we don't have, so their own dates count as well."""
    cleared = set()
    for use in mappings(report.get("uses")):
        use_id, started = word(use.get("id")), word(use.get("started_at"))
        if is_old or use_id in pruned or (started and started < before):
            cleared.add(use_id)
            _clear_use(use)

    def quotes_a_pruned_use(cause: Json) -> bool:
        example = word(cause.get("example"))
        return is_old or example in pruned or example in cleared

    _drop_causes(report, list(filter(quotes_a_pruned_use, mappings(report.get("attribution")))))


def _drop_causes(report: Json, dropped: list[Json]) -> None:
    """With the advice from history that repeats them."""
    if not dropped:
        return
    issues = tuple(word(cause.get("issue")) for cause in dropped)
    report["attribution"] = [cause for cause in mappings(report.get("attribution")) if cause not in dropped]
    report["advice"] = [
        advice
        for advice in mappings(report.get("advice"))
        if advice.get("source") != "history" or not word(advice.get("problem")).startswith(issues)
    ]


def _clear_use(use: Json) -> None:
    use |= {name: [] for name in _EMPTIED} | dict.fromkeys(_NULLED) | {"pruned": True}
    said = _PRUNED.render("en")
    for dimension in map(mapping, mapping(use.get("dimensions")).values()):
        dimension |= {"details": said, "evidence": [said]}


def _without_cause(parts: list[Note]) -> list[Note]:
    """An alert quotes a use's error, or its cause after a bare semicolon."""
    kept = []
    follows_semicolon = False
    for part in parts:
        is_semicolon = part.template == "; "
        if not (is_semicolon or follows_semicolon or "error" in part.values):
            kept.append(part)
        follows_semicolon = is_semicolon
    return kept


def _clear_attempt(attempt: Attempt) -> None:
    attempt.answer = ""
    if attempt.reason:
        attempt.reason = _PRUNED
    if attempt.trace:
        attempt.trace.evidence = _PRUNED
    if attempt.quality:
        attempt.quality.parts = {
            name: Score(part.value, _PRUNED) for name, part in attempt.quality.parts.items()
        }
