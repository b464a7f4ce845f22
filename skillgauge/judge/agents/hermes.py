"""One turn of Hermes. It always keeps a session, so the question is kept out of it, and it is deleted.

A daemon that reads the session before then counts it in `spend`.
"""

import json
import re
import secrets
import time
from contextlib import closing, suppress

from skillgauge.errors import SourceError
from skillgauge.judge.agents.program import Program
from skillgauge.judge.route import NoAnswer, Reply, counted
from skillgauge.sources.hermes.database import StateDatabase
from skillgauge.sources.hermes.home import profiles, usual_homes
from skillgauge.sources.hermes.records import Head
from skillgauge.wording import note

_NO_TOOLS = "context_engine"  # A toolset that only a plugin fills. An empty list would mean the default ones.
# No plugins, shell hooks or MCP servers. The flag of that name would drop the user's provider as well.
_SAFE = {"HERMES_SAFE_MODE": "1"}
_SESSION_LINE = re.compile(r"^session_id: (\w+)", re.MULTILINE)
_SECONDS_TO_DELETE = 60


def ask(program: Program, model: str | None, system: str, message: str) -> Reply:
    # Hermes sends these before the query, and neither stores them nor expands an @file in them.
    before = [{"role": "user", "content": message}, {"role": "assistant", "content": "I have read it."}]
    env = _SAFE | {
        "HERMES_EPHEMERAL_SYSTEM_PROMPT": system,
        "HERMES_PREFILL_MESSAGES_FILE": str(program.file("question.json", json.dumps(before))),
    }
    source, began = f"skillgauge-{secrets.token_hex(4)}", time.time()
    named: list[str] = []
    try:
        printed = program.run(
            *("chat", "-Q", "--ignore-rules", "--max-turns=1", f"--toolsets={_NO_TOOLS}"),
            *(f"--source={source}", "--query=Now give your answer as JSON only."),
            *([f"--model={model}"] if model else []),
            env=env,
        )
        named = _SESSION_LINE.findall(printed.errors)[-1:]
    finally:
        heads = _sessions_from(source, began)
        for session in [head.id for head in heads] or named:
            _delete(program, session)
    if printed.code:
        said = f"{printed.out}\n{printed.errors}".splitlines()
        raise program.failure("\n".join(line for line in said if line and not _SESSION_LINE.match(line)))
    if len(heads) != 1:
        return Reply(printed.out, None)
    bill = heads[0].bill
    tokens = counted(*bill.tokens) if bill.tokens else None
    return Reply(printed.out, tokens, model=heads[0].model, usd=bill.usd, list_priced=False)


def _sessions_from(source: str, began: float) -> list[Head]:
    """In whichever profile is active. A turn that is stopped never prints its session's id."""
    homes = usual_homes()
    files = {home.path / "state.db" for one in homes for home in (one, *profiles(one.path))}
    heads = []
    for file in files:
        with suppress(SourceError), closing(StateDatabase(file)) as database:
            recent = [one.key for one in database.revisions() if one.started_at >= began - 1]
            heads += [head for key in recent if (head := database.head(key)) and head.platform == source]
    return heads


def _delete(program: Program, session: str) -> None:
    patient = program._replace(timeout=_SECONDS_TO_DELETE)
    if patient.run("sessions", "delete", "--yes", session, env=_SAFE).code:
        raise NoAnswer(note("Hermes kept the judge's session; run `hermes sessions delete {id}`", id=session))
