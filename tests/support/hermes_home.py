"""Writes Hermes homes row by row, in the shapes that Hermes 0.19 stores."""

import itertools
import json
import sqlite3
import time
from contextlib import closing

DEPLOY = """---
name: deploy-site
description: Build and publish the web site. Use when asked to deploy.
version: 1.0.0
---
# Deploy the site

## Steps

1. Run the tests: `npm test`
2. Build it: `sitegen build --out <folder>`
3. Upload it: `rsync -az <folder> web:/srv/site`

## Rules

- Never run `rsync --delete`.
"""
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (22);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, model TEXT, model_config TEXT, parent_session_id TEXT,
    started_at REAL NOT NULL, ended_at REAL, end_reason TEXT, message_count INTEGER DEFAULT 0,
    input_tokens INTEGER DEFAULT 0, output_tokens INTEGER DEFAULT 0, cache_read_tokens INTEGER DEFAULT 0,
    cache_write_tokens INTEGER DEFAULT 0, estimated_cost_usd REAL, cost_status TEXT,
    api_call_count INTEGER DEFAULT 0, rewind_count INTEGER DEFAULT 0
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL, content TEXT,
    tool_call_id TEXT, tool_calls TEXT, timestamp REAL NOT NULL, active INTEGER NOT NULL DEFAULT 1,
    compacted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
CREATE INDEX idx_sessions_parent ON sessions (parent_session_id);
"""
_call_ids = itertools.count(1)


def user(text):
    return [{"role": "user", "content": text}]


def say(text):
    return [{"role": "assistant", "content": text}]


def tool(name, result, /, **arguments):
    call = {"id": f"call_{next(_call_ids)}", "function": {"name": name, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": content, "tool_call_id": call["id"]},
    ]


def sh(command, output="", code=0):
    return tool("terminal", {"output": output, "exit_code": code, "error": None}, command=command)


def view(text=DEPLOY, name="deploy-site", folder=None):
    folder = folder or f"/home/u/.hermes/skills/{name}"
    return tool(
        "skill_view", {"success": True, "name": name, "content": text, "skill_dir": folder}, name=name
    )


def slash(request, text=DEPLOY, name="deploy-site", tag="IMPORTANT"):
    return user(
        f'[{tag}: The user has invoked the "{name}" skill, indicating they want you to follow its '
        f"instructions. The full skill content is loaded below.]\n\n{text.strip()}\n\n"
        f"[Skill directory: /home/u/.hermes/skills/{name}]\n\n"
        f"The user has provided the following instruction alongside the skill invocation: {request}"
    )


def steps():
    return [*sh("npm test"), *sh("sitegen build --out dist"), *sh("rsync -az dist web:/srv/site")]


def good(text=DEPLOY):
    return [*user("Deploy the site."), *view(text), *steps(), *say("The site is live.")]


def failing(error="sitegen: error: unrecognized option --out", text=DEPLOY, code=2):
    broken = sh("sitegen build --out dist", error, code)
    return [*user("Deploy the site."), *view(text), *sh("npm test"), *broken, *say("I could not build it.")]


class Home:
    """Each model call is billed `tokens` input tokens and a tenth as many output tokens, at $1 a million."""

    def __init__(self, path):
        self.path = path
        self.database = path / "state.db"
        self.clock = time.time() - 30 * 86_400
        self._serial = itertools.count(1)
        (path / "skills").mkdir(parents=True)
        with closing(sqlite3.connect(self.database)) as db:
            db.executescript(SCHEMA)

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.database)) as db, db:
            return db.execute(query, values).fetchall()

    def install(self, text=DEPLOY, name="deploy-site"):
        folder = self.path / "skills" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "SKILL.md").write_text(text, encoding="utf-8")
        return folder

    def add(self, *parts, session=None, at=None, tokens=10_000, pace=1.0, **columns):
        """Store messages in a new session, or append them to `session`. Returns its id."""
        messages = [message for part in parts for message in part]
        session = session or f"20260101_000000_{self.path.name[-8:]}{next(self._serial):05}"
        self.clock = at or self.clock + 600
        calls = sum(message["role"] == "assistant" for message in messages)
        row = {"id": session, "source": "cli", "model": "test-model", "started_at": self.clock, **columns}
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute(
                f"INSERT OR IGNORE INTO sessions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
                [*row.values()],
            )
            for message in messages:
                self.clock += pace
                made = json.dumps(message["tool_calls"]) if "tool_calls" in message else None
                db.execute(
                    "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        session,
                        message["role"],
                        message["content"],
                        message.get("tool_call_id"),
                        made,
                        self.clock,
                        message.get("active", 1),
                        message.get("compacted", 0),
                    ),
                )
            db.execute(
                """UPDATE sessions SET message_count = message_count + ?, api_call_count = api_call_count + ?,
                input_tokens = input_tokens + ?3, output_tokens = output_tokens + ?3 / 10,
                estimated_cost_usd = coalesce(estimated_cost_usd, 0) + ?3 * 1.1e-6 WHERE id = ?""",
                (len(messages), calls, calls * tokens, session),
            )
        return session


class CurrentHome(Home):
    """With what Hermes 0.22 adds. A message may also have a `uid`, a `kind` and an `error`."""

    def __init__(self, path):
        super().__init__(path)
        self.sql("UPDATE schema_version SET version = 31")
        self.sql(
            """CREATE TABLE session_model_usage (session_id, model, task, api_call_count, input_tokens,
            output_tokens, estimated_cost_usd, first_seen, last_seen)"""
        )

    def add(self, *parts, **options):
        added = ("message_uid", "display_kind", "display_metadata")
        earlier = []
        if len(self.sql("PRAGMA table_info(messages)")) > 9:  # `Home.add` fills the columns by position.
            earlier = self.sql(f"SELECT {', '.join(added)}, id FROM messages")
            for column in added:
                self.sql(f"ALTER TABLE messages DROP COLUMN {column}")
        session = super().add(*parts, **options)
        for column in added:
            self.sql(f"ALTER TABLE messages ADD COLUMN {column}")
        ids = [row for (row,) in self.sql("SELECT id FROM messages ORDER BY id")][len(earlier) :]
        rows = [
            (m.get("uid", f"row{row}"), m.get("kind"), json.dumps({"error": m.get("error")}), row)
            for m, row in zip((m for part in parts for m in part), ids, strict=True)
        ]
        with closing(sqlite3.connect(self.database)) as db, db:
            db.executemany(f"UPDATE messages SET {' = ?, '.join(added)} = ? WHERE id = ?", earlier + rows)
        return session
