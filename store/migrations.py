"""The schema: the first released format, and a step to each later one. `user_version` holds the format."""

import sqlite3
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_FORMAT_6 = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Frozen: hooks and plugins installed by any release write here.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY, home TEXT NOT NULL, session_id TEXT NOT NULL, inlet TEXT NOT NULL,
    at REAL NOT NULL, turn TEXT
);
CREATE TABLE reported_turns (
    home TEXT NOT NULL, session_id TEXT NOT NULL, at REAL NOT NULL, turn TEXT NOT NULL
);
CREATE INDEX reported_turns_session ON reported_turns (home, session_id);

CREATE TABLE sources (home TEXT PRIMARY KEY, stamp TEXT NOT NULL, problems TEXT NOT NULL);

-- due_at is 0 for "now", so that waiting work doesn't depend on the clock.
CREATE TABLE registry (
    home TEXT NOT NULL, session_id TEXT NOT NULL, started_at REAL NOT NULL, seen TEXT, done TEXT,
    asked INTEGER NOT NULL DEFAULT 1, asked_at REAL NOT NULL, inlet TEXT, due_at REAL,
    attempts INTEGER NOT NULL DEFAULT 0, error TEXT,
    PRIMARY KEY (home, session_id)
) WITHOUT ROWID;
CREATE INDEX registry_due ON registry (started_at, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX registry_troubled ON registry (attempts) WHERE attempts > 0;

-- Which stored form of a session was scored, and as part of which conversation.
CREATE TABLE forms (
    agent TEXT NOT NULL, session_id TEXT NOT NULL, conversation TEXT NOT NULL, home TEXT NOT NULL,
    weight INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent)
) WITHOUT ROWID;

CREATE TABLE uses (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, session_id TEXT NOT NULL, started_at REAL NOT NULL,
    skill_name TEXT NOT NULL, skill TEXT NOT NULL, skill_version TEXT, skill_digest TEXT, scripts_digest TEXT,
    loaded_by TEXT NOT NULL, model TEXT, skipped TEXT, settled INTEGER NOT NULL,
    outcome TEXT, blame TEXT, cause TEXT, deviated INTEGER, steps_required INTEGER NOT NULL,
    steps_done INTEGER NOT NULL, departures INTEGER NOT NULL, forbidden INTEGER NOT NULL,
    unexpected INTEGER NOT NULL, unrecovered INTEGER NOT NULL, repeats INTEGER NOT NULL,
    tool_calls INTEGER, tool_errors INTEGER, duration_ms INTEGER, loading_ms INTEGER, model_ms INTEGER,
    tools_ms INTEGER, input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER,
    cache_write_tokens INTEGER, total_tokens INTEGER, tokens_estimated INTEGER NOT NULL, cost_usd REAL,
    effectiveness REAL, efficiency REAL, cost REAL, overall_score REAL, provisional INTEGER NOT NULL,
    usual_ms REAL, usual_calls REAL, usual_tokens REAL, usual_usd REAL, rubric INTEGER NOT NULL,
    conversation TEXT NOT NULL, home TEXT NOT NULL, "trigger" TEXT NOT NULL, inlet TEXT,
    eval_time REAL NOT NULL, marked TEXT, measured_outcome TEXT, origin TEXT
);
CREATE INDEX uses_conversation ON uses (conversation);
CREATE INDEX uses_started ON uses (started_at);
-- Covers the table of skills.
CREATE INDEX uses_skill ON uses (
    skill, started_at, skipped, outcome, blame, overall_score, cost_usd, total_tokens, deviated
);
CREATE TABLE evidence (use_id TEXT PRIMARY KEY REFERENCES uses (id) ON DELETE CASCADE, json TEXT NOT NULL);

CREATE TABLE skills (key TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE skill_folders (
    name TEXT NOT NULL, folder TEXT NOT NULL, skill TEXT NOT NULL, PRIMARY KEY (name, folder)
);
CREATE TABLE versions (
    skill TEXT NOT NULL, digest TEXT NOT NULL, text TEXT NOT NULL, first_at REAL, PRIMARY KEY (skill, digest)
);
CREATE TABLE edits (
    skill_name TEXT NOT NULL, at REAL NOT NULL, session_id TEXT NOT NULL, asked INTEGER NOT NULL,
    PRIMARY KEY (skill_name, at, session_id)
) WITHOUT ROWID;

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, use_id TEXT NOT NULL UNIQUE REFERENCES uses (id) ON DELETE CASCADE,
    problem INTEGER NOT NULL
);
CREATE TABLE announced (topic TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE evaluations (
    skill TEXT NOT NULL, at REAL NOT NULL, overall_score REAL, json TEXT NOT NULL, PRIMARY KEY (skill, at)
);
CREATE TABLE judge_answers (key TEXT PRIMARY KEY, answer TEXT NOT NULL);

-- An alert that newer data no longer bears out is kept with current = 0, so that it is never sent twice.
CREATE TABLE alerts (
    id TEXT PRIMARY KEY, skill TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, use_id TEXT,
    json TEXT NOT NULL, current INTEGER NOT NULL DEFAULT 1, sent INTEGER NOT NULL DEFAULT 0,
    sent_to TEXT NOT NULL DEFAULT '[]', attempts INTEGER NOT NULL DEFAULT 0, tried_at REAL
);
CREATE TABLE unexamined (skill TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE muted (skill TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE installed (folder TEXT PRIMARY KEY, stamp TEXT NOT NULL, text TEXT NOT NULL);
-- Sessions that must not be scored or imported again.
CREATE TABLE forgotten (session_id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE oddities (
    home TEXT NOT NULL, session_id TEXT NOT NULL, kind TEXT NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY (home, session_id, kind)
) WITHOUT ROWID;

CREATE TABLE checkups (skill TEXT NOT NULL, model TEXT NOT NULL, at REAL NOT NULL, json TEXT NOT NULL);
CREATE INDEX checkups_skill ON checkups (skill, at);

CREATE TABLE unpushed (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL);
CREATE INDEX uses_origin ON uses (origin) WHERE origin IS NOT NULL;
-- These do nothing until the first push or pull. Regrading doesn't set eval_time, and so isn't pushed.
CREATE TRIGGER use_added AFTER INSERT ON uses
WHEN new.origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('use', new.id); END;
CREATE TRIGGER use_changed AFTER UPDATE OF eval_time ON uses
WHEN new.origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('use', new.id); END;
CREATE TRIGGER use_deleted AFTER DELETE ON uses
WHEN old.origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('use', old.id); END;
CREATE TRIGGER session_forgotten AFTER INSERT ON forgotten
WHEN EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('forgotten', new.session_id); END;
"""

_FORMAT_7 = """
ALTER TABLE uses ADD COLUMN corrected INTEGER;
ALTER TABLE uses ADD COLUMN lost_calls INTEGER;
ALTER TABLE uses ADD COLUMN job TEXT;

ALTER TABLE installed ADD COLUMN name TEXT;
ALTER TABLE installed ADD COLUMN credential_lines TEXT NOT NULL DEFAULT '[]';
CREATE INDEX installed_name ON installed (name);

CREATE TABLE runs (
    agent TEXT NOT NULL, conversation TEXT NOT NULL, home TEXT NOT NULL, started_at REAL NOT NULL, job TEXT,
    outcome TEXT NOT NULL, said TEXT NOT NULL, calls INTEGER NOT NULL, tokens INTEGER, usd REAL,
    PRIMARY KEY (conversation, agent)
);
CREATE INDEX runs_started ON runs (started_at);
CREATE INDEX runs_job ON runs (job, started_at) WHERE job IS NOT NULL;
-- Derived from uses and runs, a scope at a time. What the owner said of one is in `dismissed`.
CREATE TABLE findings (
    id TEXT PRIMARY KEY, scope TEXT NOT NULL, kind TEXT NOT NULL, is_open INTEGER NOT NULL, json TEXT NOT NULL
);
CREATE INDEX findings_scope ON findings (scope);
CREATE TABLE dismissed (id TEXT PRIMARY KEY);
-- How often a finding was news: an odd `told` is last heard of as open. The rest is about the next time.
CREATE TABLE notices (
    id TEXT PRIMARY KEY, told INTEGER NOT NULL DEFAULT 0, sent_to TEXT NOT NULL DEFAULT '[]',
    attempts INTEGER NOT NULL DEFAULT 0, tried_at REAL
);
INSERT OR IGNORE INTO unexamined SELECT DISTINCT skill FROM uses;

-- `bill` is one model call, or a whole session where the agent records no more. It has a row for each skill
-- and model in it. `usd` leaves out the user's own prices, and `day` is the local midnight before `at`.
CREATE TABLE spend (
    bill TEXT NOT NULL, conversation TEXT NOT NULL, session_id TEXT NOT NULL, at REAL NOT NULL,
    agent TEXT NOT NULL, model TEXT NOT NULL, project TEXT NOT NULL, job TEXT NOT NULL, skill TEXT NOT NULL,
    waste TEXT NOT NULL, basis TEXT NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, usd REAL, day REAL NOT NULL,
    origin TEXT NOT NULL
);
CREATE INDEX spend_bill ON spend (bill);
CREATE INDEX spend_conversation ON spend (conversation);
CREATE INDEX spend_at ON spend (at);
-- The sums of `spend`, whose rows are added and deleted but never changed.
CREATE TABLE spend_days (
    day REAL, origin TEXT, agent TEXT, model TEXT, project TEXT, job TEXT, skill TEXT, waste TEXT, basis TEXT,
    is_priced INTEGER, input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, usd REAL,
    PRIMARY KEY (day, origin, agent, model, project, job, skill, waste, basis, is_priced)
) WITHOUT ROWID;
CREATE TRIGGER spend_added AFTER INSERT ON spend BEGIN
    INSERT INTO spend_days VALUES (
        new.day, new.origin, new.agent, new.model, new.project, new.job, new.skill, new.waste, new.basis,
        new.usd IS NOT NULL, new.input, new.output, new.cache_read, new.cache_write, new.usd
    ) ON CONFLICT (day, origin, agent, model, project, job, skill, waste, basis, is_priced) DO UPDATE
    SET input = input + new.input, output = output + new.output, cache_read = cache_read + new.cache_read,
        cache_write = cache_write + new.cache_write, usd = usd + new.usd;
END;
CREATE TRIGGER spend_deleted AFTER DELETE ON spend BEGIN
    UPDATE spend_days
    SET input = input - old.input, output = output - old.output, cache_read = cache_read - old.cache_read,
        cache_write = cache_write - old.cache_write, usd = usd - old.usd
    WHERE (day, origin, agent, model, project, job, skill, waste, basis, is_priced) = (
        old.day, old.origin, old.agent, old.model, old.project, old.job, old.skill, old.waste, old.basis,
        old.usd IS NOT NULL
    );
    DELETE FROM spend_days WHERE day = old.day AND input + output + cache_read + cache_write <= 0;
END;

ALTER TABLE uses ADD COLUMN judged TEXT;
CREATE INDEX uses_judged ON uses (id) WHERE judged IS NOT NULL;
-- The judge's word on a doubtful use, as that stood with so many calls and so long a time.
CREATE TABLE opinions (
    use_id TEXT PRIMARY KEY REFERENCES uses (id) ON DELETE CASCADE, calls INTEGER, lasted_ms INTEGER,
    achieved TEXT NOT NULL, reason TEXT NOT NULL, model TEXT NOT NULL, saw_results INTEGER NOT NULL,
    at REAL NOT NULL
);
"""

STEPS = {6: _FORMAT_6, 7: _FORMAT_7}
OLDEST, NEWEST = min(STEPS), max(STEPS)
FIRST_WITHOUT_SECRETS = 7


def create(connection: sqlite3.Connection, version: int = NEWEST) -> None:
    """A new database takes all steps up to its format at once."""
    script = "".join(STEPS[number] for number in range(OLDEST, version + 1))
    connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version}; COMMIT;")


def migrate(db: "Database", version: int) -> None:
    """Each step commits together with its number, so that a crash leaves a whole older schema."""
    for number in range(version + 1, NEWEST + 1):
        if number == FIRST_WITHOUT_SECRETS:
            from store.plugin_keys import join_plugin_versions
            from store.scrub import scrub

            scrub(db.conn)
            join_plugin_versions(db.conn)
        with db.atomic():
            db.executescript(STEPS[number])
            db.execute(f"PRAGMA user_version = {number}")
