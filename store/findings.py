"""Keeps findings in step with the uses and runs that they are made of."""

import json
from collections.abc import Iterable
from itertools import pairwise
from statistics import median

import msgspec

from skillgauge.errors import SkillgaugeError
from skillgauge.findings.ranking import ranked
from skillgauge.results import Finding, Run
from skillgauge.trends.alert import Alert
from store.database import Store
from store.fixes import is_answered, is_back, last_changes
from store.uses import evidence_of, select_uses

RUNS = ""  # The scope of the findings that are about runs, where the others have a skill's key.
# The uses whose facts are kept: scored here, by a rubric that has facts, and not pruned.
CHECKED = """skipped IS NULL AND origin IS NULL AND lost_calls IS NOT NULL
    AND started_at >= coalesce((SELECT value FROM meta WHERE key = 'pruned_before'), 0)"""
_MOST_LOADS = 2000
_MOST_RUNS = 20_000
_MISSED_RUNS = 5  # A job that has missed as many of its usual runs has been stopped or changed.
_DAY = 86_400


def refresh_skill(store: Store, key: str, alerts: list[Alert]) -> None:
    from skillgauge.findings import of_skill
    from skillgauge.findings.history import SkillHistory

    uses = select_uses(
        store, "skill = ? AND origin IS NOT 'import' ORDER BY started_at DESC LIMIT ?", key, _MOST_LOADS
    )
    loads = [(use, evidence_of(store, use.id)) for use in reversed(uses)]
    installed = installed_text(store, key)
    digest = next((use.skill_digest for use in uses if use.skill_digest), None)
    last_run = store.value("SELECT text FROM versions WHERE skill = ? AND digest = ?", key, digest)
    text, lines = installed or (last_run or "", [])
    replace_findings(store, key, of_skill(SkillHistory(key, loads, text, bool(installed), lines, alerts)))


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
    if (
        run.job
        or run.outcome == "died"
        or store.value("SELECT 1 FROM findings WHERE kind = 'outage' AND is_open")
    ):
        store.run("INSERT OR IGNORE INTO unexamined VALUES (?)", RUNS)


def refresh_runs(store: Store) -> None:
    from skillgauge.findings import of_runs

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
    rows = ((*row, json.loads(skills), use_id) for *row, skills, use_id in store.rows(query, _MOST_RUNS))
    replace_findings(store, RUNS, of_runs([Run(**dict(zip(names, row, strict=True))) for row in rows]))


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


def list_findings(store: Store) -> list[Finding]:
    """In every state, ranked."""
    dismissed = {key for (key,) in store.rows("SELECT id FROM dismissed")}
    findings = [
        msgspec.json.decode(stored, type=Finding) for (stored,) in store.rows("SELECT json FROM findings")
    ]
    changes = last_changes(store)
    for finding in findings:
        change = changes.get(finding.id)
        if finding.id in dismissed:
            finding.state = "dismissed"
        elif change and is_back(store, finding, change):
            finding.state = "open"
        elif finding.state == "open" and (
            (change and is_answered(finding, change)) or (finding.job and _job_has_moved_on(store, finding))
        ):
            finding.state = "fixed"
    return ranked(findings, history_end(store))


def open_findings(store: Store) -> list[Finding]:
    return [finding for finding in list_findings(store) if finding.state == "open"]


def history_end(store: Store) -> float:
    ends = (store.value(f"SELECT max(started_at) FROM {table}") or 0 for table in ("uses", "runs"))
    return float(max(ends))


def _job_has_moved_on(store: Store, finding: Finding) -> bool:
    """Its later runs no longer carry the skill, or it has stopped running while its agent went on."""
    rows = store.rows(
        "SELECT started_at, home FROM runs WHERE job = ? ORDER BY started_at DESC LIMIT 20", finding.job
    )
    times = [at for at, _ in rows]
    if (
        finding.kind in ("missing_skill", "unapplied")
        and sum(at > (finding.last_at or 0) + 1 for at in times) >= 3
    ):
        carried = "SELECT max(started_at) FROM uses WHERE skill = ? AND job = ?"
        return bool(store.value(carried, finding.skills[0], finding.job) < times[2] - 1)
    if len(times) < 2:
        return False
    usual = median(later - earlier for later, earlier in pairwise(times))
    end = store.value("SELECT max(started_at) FROM runs WHERE home = ?", rows[0][1])
    return bool(end - times[0] > max(_MISSED_RUNS * usual, 3 * _DAY))


def get_finding(store: Store, prefix: str) -> Finding:
    wanted = prefix.strip().lower()
    found = [finding for finding in list_findings(store) if wanted and finding.id.startswith(wanted)]
    if len(found) > 1:
        raise SkillgaugeError(
            "several findings have an id that starts with {prefix!r}; give more of it", prefix=prefix
        )
    if not found:
        raise SkillgaugeError(
            "no finding has the id {prefix!r}; `skillgauge findings --all` lists them", prefix=prefix
        )
    return found[0]


def set_dismissed(store: Store, finding: Finding, is_dismissed: bool) -> None:
    query = (
        "INSERT OR IGNORE INTO dismissed VALUES (?)" if is_dismissed else "DELETE FROM dismissed WHERE id = ?"
    )
    store.run(query, finding.id)
