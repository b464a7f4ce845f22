"""Records in the shapes that Claude Code writes."""

import itertools
import json
import uuid
from datetime import UTC, datetime

from tests.support.hermes_home import DEPLOY

BODY = DEPLOY.split("---\n")[2]
FOLDER = "/home/u/.claude/skills/deploy-site"
_ids = itertools.count(1)


def _record(kind, message, **fields):
    at = datetime.fromtimestamp(1_780_000_000 + (serial := next(_ids)), UTC).isoformat()
    return {"type": kind, "uuid": f"u{serial}", "timestamp": at, "message": message, **fields}


def user(content, **fields):
    return [_record("user", {"role": "user", "content": content}, **fields)]


def reply(*blocks, output=10, message_id=None, **fields):
    usage = {
        "input_tokens": 5,
        "output_tokens": output,
        "cache_read_input_tokens": 100,
        "cache_creation_input_tokens": 20,
    }
    message = {
        "id": message_id or f"msg_{next(_ids)}",
        "model": "claude-sonnet-4-5",
        "content": blocks,
        "usage": usage,
    }
    return [_record("assistant", message, **fields)]


def say(text, **fields):
    return reply({"type": "text", "text": text}, **fields)


def tool(name, result="", error=False, **arguments):
    call = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}
    return reply(call) + user(
        [{"type": "tool_result", "tool_use_id": call["id"], "content": result, "is_error": error}]
    )


def body(arguments=""):
    tail = f"\n\nARGUMENTS: {arguments}" if arguments else ""
    return user(
        [{"type": "text", "text": f"Base directory for this skill: {FOLDER}\n\n{BODY}{tail}"}], isMeta=True
    )


def skill(name="deploy-site"):
    return tool("Skill", f"Launching skill: {name}", skill=name) + body()


def slash(name, arguments=""):
    return user(f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>")


def steps():
    commands = ("npm test", "sitegen build --out dist", "rsync -az dist web:/srv/site")
    return [record for command in commands for record in tool("Bash", command=command)]


def good():
    return user("Deploy the site.") + skill() + steps() + say("The site is live.")


def write(home, *parts, session=None, agent=None):
    """Append to a session's file, or to one of its subagents'. Returns the file."""
    session = session or str(uuid.uuid4())
    project = home / "projects" / "-work"
    file = project / session / "subagents" / f"agent-{agent}.jsonl" if agent else project / f"{session}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as stream:
        for record in itertools.chain(*parts):
            stream.write(json.dumps({"sessionId": session, "isSidechain": bool(agent), **record}) + "\n")
    return file
