"""Masks secrets that a database already holds, for a format whose rules found fewer of them."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

from skillgauge.redact.quoting import Secrets, mask_random, secret_values
from skillgauge.redact.secrets import is_opaque

_JSON_COLUMNS = {
    "evidence": "json",
    "evaluations": "json",
    "alerts": "json",
    "checkups": "json",
    "judge_answers": "answer",
    "sources": "problems",
}
_SKILL_TEXTS = {"versions": "text", "installed": "text"}
_PAGE = 1000
# Values that a record is decoded or joined by. A password that equals one says nothing by standing there.
_VOCABULARY = frozenset(("skill", "model", "environment", "error", "failed", "denied", "pending", "unknown"))
_IDENTIFIERS = frozenset(("id", "use_id", "use", "session_id", "skill", "skill_name", "skill_key", "kind"))


def scrub(connection: sqlite3.Connection) -> None:
    """Safe to repeat. The file is then written anew, so that no free page keeps an old value."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        everywhere = {value for value in _all_values(connection) if is_opaque(value)}
        for table, column in _JSON_COLUMNS.items():
            _rewrite(connection, table, column, lambda stored: _masked_json(stored, everywhere))
        for table, column in _SKILL_TEXTS.items():
            _rewrite(connection, table, column, lambda text: _secrets_in([text], everywhere).mask(text))
        connection.execute("UPDATE registry SET error = 'to be tried again' WHERE error IS NOT NULL")
        connection.execute(
            """INSERT INTO unpushed (kind, key) SELECT 'use', id FROM uses
            WHERE origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')"""
        )
    connection.execute("VACUUM")


def _rows(connection: sqlite3.Connection, table: str, column: str) -> Iterator[tuple[int, str]]:
    query, after = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}", -1
    while page := connection.execute(query, (after,)).fetchall():
        yield from page
        after = page[-1][0]


def _rewrite(connection: sqlite3.Connection, table: str, column: str, mask: Callable[[str], str]) -> None:
    for row, stored in _rows(connection, table, column):
        if (masked := mask(stored)) != stored:
            connection.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (masked, row))


def _all_values(connection: sqlite3.Connection) -> Iterator[str]:
    for table, column in (_JSON_COLUMNS | _SKILL_TEXTS).items():
        for _, stored in _rows(connection, table, column):
            for text in _strings(_decoded(stored)) if table in _JSON_COLUMNS else [stored]:
                yield from secret_values(text)


def _decoded(stored: str) -> Any:
    """A damaged record is one string."""
    try:
        return json.loads(stored)
    except ValueError:
        return stored


def _strings(record: Any) -> Iterator[str]:
    if isinstance(record, str):
        yield record
    elif isinstance(record, list | dict):
        for part in record.values() if isinstance(record, dict) else record:
            yield from _strings(part)


def _secrets_in(texts: list[str], everywhere: set[str]) -> Secrets:
    """A plain word that is a password in one record is left alone in the others."""
    whole = "\n".join(texts)
    return Secrets([*filter(whole.__contains__, everywhere), *(v for t in texts for v in secret_values(t))])


def _masked_json(stored: str, everywhere: set[str]) -> str:
    record = _decoded(stored)
    masked = _masked(record, _secrets_in(list(_strings(record)), everywhere))
    return stored if masked == record else json.dumps(masked, ensure_ascii=False, separators=(",", ":"))


def _masked(record: Any, secrets: Secrets) -> Any:
    if isinstance(record, dict):
        return {key: part if key in _IDENTIFIERS else _masked(part, secrets) for key, part in record.items()}
    if isinstance(record, list):
        return [_masked(part, secrets) for part in record]
    if isinstance(record, str) and record not in _VOCABULARY:
        return mask_random(secrets.mask(record))
    return record
