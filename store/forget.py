"""Deletes a conversation's rows, or the evidence of old uses."""

import json
from collections.abc import Sequence

import msgspec

from skillgauge.results import Evidence, Use
from store.database import Store
from store.findings import RUNS, drop_findings
from store.readings import drop_readings
from store.uses import select_uses

_LISTED = "(SELECT value FROM json_each(?1))"
_QUOTES = "EXISTS (SELECT 1 FROM json_each(?1) AS listed WHERE instr({}.json, json_quote(listed.value)))"
_BY_SESSION = ("forms", "edits", "reported_turns", "inbox")
_PRUNED_AT_ONCE = 2000


def family(store: Store, typed: str) -> set[str]:
    """The sessions of the conversation that has this one. Empty where nothing of it was stored."""
    query = """WITH links AS (SELECT session_id, conversation FROM forms
            UNION ALL SELECT session_id, conversation FROM uses
            UNION ALL SELECT session_id, conversation FROM spend
            UNION ALL SELECT conversation, conversation FROM runs)
        SELECT session_id, conversation FROM links WHERE conversation != '' AND conversation IN (
            SELECT ?1 UNION SELECT conversation FROM links WHERE session_id = ?1)"""
    return {member for link in store.rows(query, typed) for member in link if member}


def is_on_record(store: Store, typed: str) -> bool:
    """As a session of which we have heard, or as an imported use that names none."""
    asks = [
        f"SELECT 1 FROM {table} WHERE session_id = ?1" for table in (*_BY_SESSION, "registry", "forgotten")
    ]
    return bool(
        store.value(" UNION ".join([*asks, "SELECT 1 FROM uses WHERE id = ?1 AND session_id = ''"]), typed)
    )


def uses_in(store: Store, sessions: Sequence[str]) -> list[Use]:
    where = f"conversation IN {_LISTED} OR session_id IN {_LISTED} OR id IN {_LISTED}"
    return select_uses(store, where, json.dumps(sessions))


def drop_sessions(
    store: Store, sessions: Sequence[str], uses: list[Use], ids: Sequence[str], now: float
) -> tuple[int, int, int]:
    """What is left once their `uses` are deleted. Counts the evaluations, alerts and skill texts that go.

    `ids` are noted as forgotten, and whatever quotes one goes too.
    """
    listed = json.dumps(sessions)
    drop_readings(
        store, store.rows(f"SELECT agent, session_id FROM forms WHERE session_id IN {_LISTED}", listed)
    )
    for table in _BY_SESSION:
        store.run(f"DELETE FROM {table} WHERE session_id IN {_LISTED}", listed)
    store.run(
        f"UPDATE registry SET due_at = NULL, attempts = 0, error = NULL WHERE session_id IN {_LISTED}",
        listed,
    )
    store.run_many("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", ((one, now) for one in ids))
    evaluations = store.run(f"DELETE FROM evaluations WHERE {_QUOTES.format('evaluations')}", json.dumps(ids))
    alerts = store.run(
        f"DELETE FROM alerts WHERE use_id IN {_LISTED} OR {_QUOTES.format('alerts')}", json.dumps(ids)
    )
    texts, with_diffs = _drop_texts(store, uses)
    _drop_traces(store, uses)
    for table in ("runs", "spend"):
        store.run(f"DELETE FROM {table} WHERE conversation IN {_LISTED}", listed)
    drop_findings(store, [RUNS, *{use.skill for use in uses}])
    return evaluations, alerts + with_diffs, texts


def _drop_texts(store: Store, uses: list[Use]) -> tuple[int, int]:
    """Counts the texts that no use has any more, and the alerts whose diffs quoted them."""
    texts = alerts = 0
    for skill, digest in {(use.skill, use.skill_digest) for use in uses if use.skill_digest}:
        if store.value("SELECT 1 FROM uses WHERE skill = ? AND skill_digest = ? LIMIT 1", skill, digest):
            continue
        text = store.value("SELECT text FROM versions WHERE skill = ? AND digest = ?", skill, digest) or ""
        texts += store.run("DELETE FROM versions WHERE skill = ? AND digest = ?", skill, digest)
        alerts += _drop_alerts_quoting(store, skill, text)
    return texts, alerts


def _drop_alerts_quoting(store: Store, skill: str, text: str) -> int:
    """Counts those whose diff has a line of this deleted text that none of the skill's other texts has."""
    only_here = {line for line in text.splitlines() if line.strip()}
    for (other,) in store.rows("SELECT text FROM versions WHERE skill = ?", skill):
        only_here -= set(other.splitlines())
    dropped = 0
    for key, diff in store.rows("SELECT id, json_extract(json, '$.diff') FROM alerts WHERE skill = ?", skill):
        quoted = {line[1:] for line in (diff or "").splitlines()}  # Without the diff's sign.
        if quoted & only_here:
            dropped += store.run("DELETE FROM alerts WHERE id = ?", key)
    return dropped


def _drop_traces(store: Store, uses: list[Use]) -> None:
    if uses:  # The judge's answers may quote a use, and their keys don't say which.
        store.run("DELETE FROM judge_answers")
    for cause in {use.cause for use in uses if use.cause}:
        if not store.value("SELECT 1 FROM uses WHERE cause = ? LIMIT 1", cause):
            store.run("DELETE FROM announced WHERE instr(topic, ?)", cause)
    store.run_many("INSERT OR IGNORE INTO unexamined VALUES (?)", {(use.skill,) for use in uses})


def drop_evidence(store: Store, before: float) -> int:
    """Counts the uses that still had theirs."""
    marker = msgspec.json.encode(Evidence(pruned=True)).decode()
    query = """SELECT use_id FROM evidence JOIN uses ON uses.id = use_id
        WHERE started_at < ? AND json_extract(json, '$.pruned') IS NOT 1"""
    old = store.rows(query, before)
    for start in range(0, len(old), _PRUNED_AT_ONCE):
        with store.transaction():
            rows = ((marker, use_id) for (use_id,) in old[start : start + _PRUNED_AT_ONCE])
            store.run_many("UPDATE evidence SET json = ? WHERE use_id = ?", rows)
    return len(old)


def ids_before(store: Store, before: float) -> set[str]:
    return {use_id for (use_id,) in store.rows("SELECT id FROM uses WHERE started_at < ?", before)}


def drop_reported_turns(store: Store, before: float) -> int:
    """A session's reported turns go together, since a part of them would give wrong token counts."""
    query = """DELETE FROM reported_turns WHERE (home, session_id) IN (
        SELECT home, session_id FROM reported_turns GROUP BY 1, 2 HAVING max(at) < ?)"""
    return store.run(query, before)


def drop_last_words(store: Store, before: float) -> None:
    store.run("UPDATE runs SET said = '' WHERE started_at < ?", before)


def scopes_with_findings(store: Store) -> list[str]:
    return [scope for (scope,) in store.rows("SELECT DISTINCT scope FROM findings")]
