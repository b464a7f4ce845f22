"""Adds imported results, and reads ours back out for an export."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from skillgauge.exchange.parsing import Report, Result
from skillgauge.results import Use
from skillgauge.sources.values import Json, mappings, word
from store.database import Store
from store.evaluations import save_evaluation
from store.results import is_any_forgotten
from store.uses import matching, oldest_first, put_evidence, put_use

_BATCH = 200


def add_all(store: Store, found: Iterable[Result | Report]) -> Counter[str]:
    """Counts `imported`, `evaluations`, `already_there` and `forgotten`. What is stored is never replaced."""
    counts: Counter[str] = Counter()
    waiting = iter(found)
    while batch := list(islice(waiting, _BATCH)):
        with store.transaction():
            counts.update(
                _use(store, one) if isinstance(one, Result) else _report(store, one) for one in batch
            )
    return counts


def _use(store: Store, result: Result) -> str:
    use = result.use
    if is_any_forgotten(store, (use.session_id, use.conversation, use.id)):
        return "forgotten"
    if store.value("SELECT 1 FROM uses WHERE id = ?", use.id):
        return "already_there"
    put_use(store, use)
    put_evidence(store, use.id, result.evidence)
    if use.skipped != "not_found":
        store.run("INSERT OR IGNORE INTO skills VALUES (?, ?)", use.skill, use.skill_name)
    if result.text and use.skill_digest:
        store.run(
            "INSERT OR IGNORE INTO versions (skill, digest, text, first_at) VALUES (?, ?, ?, ?)",
            *(use.skill, use.skill_digest, result.text, use.started_at),
        )
    return "imported"


def _report(store: Store, found: Report) -> str:
    quoted = [word(use.get("id")) for use in mappings(found.report.get("uses"))]
    quoted += [word(cause.get("example")) for cause in mappings(found.report.get("attribution"))]
    if is_any_forgotten(store, quoted):
        return "forgotten"
    if store.value("SELECT 1 FROM evaluations WHERE skill = ? AND at = ?", found.skill, found.at):
        return "already_there"
    save_evaluation(store, found.skill, found.at, found.report)
    return "evaluations"


def exported_skills(store: Store, skill: str | None) -> list[str]:
    where, *values = matching(skill)
    query = f"SELECT skill FROM (SELECT skill FROM uses UNION SELECT skill FROM evaluations) WHERE {where}"
    return sorted(key for (key,) in store.rows(query, *values))


def all_uses(store: Store, skill: str) -> Iterator[Use]:
    return oldest_first(store, "skill = ?", skill)


def all_evaluations(store: Store, skill: str) -> Iterator[tuple[float, Json]]:
    for (at,) in store.rows("SELECT at FROM evaluations WHERE skill = ? ORDER BY at", skill):
        if stored := store.value("SELECT json FROM evaluations WHERE skill = ? AND at = ?", skill, at):
            yield at, msgspec.json.decode(stored)
