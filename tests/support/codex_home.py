"""Writes rollouts as Codex does, one second a record."""

import json
from datetime import UTC, datetime

START = 1_780_000_000


def timed_id(at):
    stamp = f"{int(at * 1000):012x}"
    return f"{stamp[:8]}-{stamp[8:]}-7000-8000-000000000000"


def exited(code, output=""):
    return f"Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"


class Rollout:
    def __init__(self, home, at=START, **meta):
        self.at, self.id, self.total, self.calls = at, timed_id(at), 0, 0
        self.file = home / f"sessions/2026/05/28/rollout-2026-05-28T20-26-40-{self.id}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(b"")
        self.add("session_meta", {"id": self.id, "cwd": "/project", "source": "cli", **meta}, seconds=0)

    def add(self, kind, payload, seconds=1):
        self.at += seconds
        stamp = datetime.fromtimestamp(self.at, UTC).isoformat()
        with self.file.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps({"timestamp": stamp, "type": kind, "payload": payload}) + "\n")
        return self

    def event(self, kind, **fields):
        return self.add("event_msg", {"type": kind, **fields}, seconds=0)

    def item(self, kind, **fields):
        return self.add("response_item", {"type": kind, **fields})

    def replay(self, parent):
        for record in map(json.loads, parent.file.read_bytes().splitlines()):
            self.add(record["type"], record["payload"], seconds=0)
        self.total = parent.total
        return self

    def ask(self, prompt):
        self.event("task_started", turn_id=timed_id(self.at))
        self.add("turn_context", {"model": "model-a"}, seconds=0)
        return self.event("user_message", message=prompt)

    def inject(self, name, body):
        text = (
            f"<skill>\n<name>{name}</name>\n<path>/u/.agents/skills/{name}/SKILL.md</path>\n{body}\n</skill>"
        )
        return self.item("message", role="user", content=[{"type": "input_text", "text": text}])

    def bill(self, units=1):
        """A unit is 1,100 tokens. With none, the last event is repeated."""
        self.total += units
        total, last = (
            {"input_tokens": 1000 * n, "cached_input_tokens": 400 * n, "output_tokens": 100 * n}
            for n in (self.total, units or 1)
        )
        return self.event("token_count", info={"total_token_usage": total, "last_token_usage": last})

    def call(self, name, given, output):
        self.calls += 1
        key = f"call_{self.calls}"
        if isinstance(given, str):
            self.item("custom_tool_call", name=name, input=given, call_id=key)
        else:
            self.item("function_call", name=name, arguments=json.dumps(given), call_id=key)
        return self.item("function_call_output", call_id=key, output=output).bill()

    def shell(self, command, output="", code=0):
        return self.call("exec_command", {"cmd": command}, exited(code, output))

    def say(self, text):
        return self.item("message", role="assistant", content=[{"type": "output_text", "text": text}])

    def answer(self, text="Done."):
        return self.say(text).bill().event("task_complete")
