"""The findings, and the uses and runs that they are made of."""

import json
from collections.abc import Iterable

import msgspec

from skillgauge.results import Finding, Run, Use
from store.database import Store
from store.uses import select_uses

RUNS = ""  # The scope of the findings that are about runs, where the others have a skill's key.
# The uses whose facts are kept: scored here, by a rubric that has facts, and not pruned.
CHECKED = """skipped IS NULL AND origin IS NULL AND lost_calls IS NOT NULL
    AND started_at >= coalesce((SELECT value FROM meta WHERE key = 'pruned_before'), 0)"""


def latest_loads(store: Store, key: str, limit: int) -> list[Use]:
    """Newest first, scored or not."""
    return select_uses(
        store, "skill = ? AND origin IS NOT 'import' ORDER BY started_at DESC LIMIT ?", key, limit
    )


def version_text(store: Store, key: str, digest: str | None) -> str | None:
    text: str | None = store.value("SELECT text FROM versions WHERE skill = ? AND digest = ?", key, digest)
    return text


def installed_text(store: Store, key: str) -> tuple[str, list[int]] | None:
    """The skill's text on disk and its lines with a credential. A namesake's folder is not this skill's."""
    query = """SELECT text, credential_lines FROM installed LEFT JOIN skill_folders USING (name, folder)
        WHERE name = coalesce((SELECT name FROM skills WHERE key = ?1), ?1) AND coalesce(skill, ?1) = ?1
        ORDER BY skill IS NULL, folder LIMIT 1"""
    return next(((text, json.loads(lines)) for text, lines in store.rows(query, key)), None)


def put_run(store: Store, run: Run) -> None:
    values = (run.agent, run.conversation, run.home, run.started_at, run.job, run.outcome, run.said)
    store.run(
        "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *values,
        run.calls,
        run.tokens,
        run.usd,
    )
    may_change_a_finding = run.job or run.outcome == "died" or _has_open_outage(store)
    if may_change_a_finding:
        store.run("INSERT OR IGNORE INTO unexamined VALUES (?)", RUNS)


def _has_open_outage(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM findings WHERE kind = 'outage' AND is_open"))


def runs_with_skills(store: Store, limit: int) -> list[Run]:
    """Oldest first. `limit` holds for the scheduled runs, and again for the others."""
    query = """SELECT r.conversation, r.agent, r.started_at, r.job, r.outcome, calls, tokens, usd, said,
            r.home, json_group_array(u.skill) FILTER (WHERE u.id IS NOT NULL), min(u.id)
        FROM (SELECT * FROM (SELECT * FROM runs WHERE job IS NOT NULL ORDER BY started_at DESC LIMIT ?1)
            -- The others show only outages, and must not crowd the scheduled ones out.
            UNION ALL SELECT * FROM (SELECT * FROM runs WHERE job IS NULL AND started_at >= (
                SELECT min(started_at) FROM runs WHERE job IS NULL AND outcome = 'died'
            ) ORDER BY started_at DESC LIMIT ?1)) r
        LEFT JOIN uses u ON u.conversation = r.conversation AND u.skipped IS NOT 'not_found'
        GROUP BY r.agent, r.conversation ORDER BY r.started_at"""
    names = Run.__struct_fields__
    rows = ((*row, json.loads(skills), use_id) for *row, skills, use_id in store.rows(query, limit))
    return [Run(**dict(zip(names, row, strict=True))) for row in rows]


def replace_findings(store: Store, scope: str, findings: Iterable[Finding]) -> None:
    rows = [(f.id, scope, f.kind, f.state == "open", msgspec.json.encode(f).decode()) for f in findings]
    with store.transaction():
        store.run("DELETE FROM findings WHERE scope = ?", scope)
        store.run_many("INSERT OR REPLACE INTO findings VALUES (?, ?, ?, ?, ?)", rows)


def drop_findings(store: Store, scopes: Iterable[str]) -> None:
    """They quote something that has been removed, and are to be found again without it."""
    rows = [(scope,) for scope in scopes]
    with store.transaction():
        store.run_many("DELETE FROM findings WHERE scope = ?", rows)
        store.run_many("INSERT OR IGNORE INTO unexamined VALUES (?)", rows)


def findings_in(store: Store, scope: str) -> list[Finding]:
    rows = store.rows("SELECT json FROM findings WHERE scope = ?", scope)
    return [msgspec.json.decode(stored, type=Finding) for (stored,) in rows]


def count_checked(store: Store, skill: str | None = None) -> tuple[int, int]:
    """The scored uses, and those of them whose facts are kept."""
    where, values = ("AND skill = ?", [skill]) if skill else ("", [])
    query = f"SELECT count(*), count(*) FILTER (WHERE {CHECKED}) FROM uses WHERE skipped IS NULL {where}"
    [(uses, checked)] = store.rows(query, *values)
    return uses, checked


def stored_findings(store: Store) -> list[Finding]:
    rows = store.rows("SELECT json FROM findings")
    return [msgspec.json.decode(stored, type=Finding) for (stored,) in rows]


def dismissed_ids(store: Store) -> set[str]:
    return {key for (key,) in store.rows("SELECT id FROM dismissed")}


def latest_starts(store: Store, job: str | None) -> list[tuple[float, str]]:
    """When and in which home a job's latest runs began, newest first."""
    return store.rows(
        "SELECT started_at, home FROM runs WHERE job = ? ORDER BY started_at DESC LIMIT 20", job
    )


def last_carried(store: Store, skill: str, job: str | None) -> float:
    """When a run of the job last loaded the skill."""
    return float(store.value("SELECT max(started_at) FROM uses WHERE skill = ? AND job = ?", skill, job))


def last_run_in(store: Store, home: str) -> float:
    return float(store.value("SELECT max(started_at) FROM runs WHERE home = ?", home))


def has_any_history(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM uses UNION ALL SELECT 1 FROM runs LIMIT 1"))


def history_end(store: Store) -> float:
    ends = (store.value(f"SELECT max(started_at) FROM {table}") or 0 for table in ("uses", "runs"))
    return float(max(ends))


def set_dismissed(store: Store, finding: Finding, is_dismissed: bool) -> None:
    with store.changing("dismissed") as table:
        table.delete_where("id = ?", [finding.id])
        if is_dismissed:
            table.insert({"id": finding.id})
