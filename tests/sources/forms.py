"""Writes a conversation in each form of file that Hermes has, and reads sources back."""

import json
from datetime import datetime

from skillgauge import score
from skillgauge.sources import conversations, open_path

START = 1_750_000_000.25


def iso(at):
    return datetime.fromtimestamp(at).isoformat()


def write(path, *records, indent=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(r, indent=indent) + "\n" for r in records), encoding="utf-8")
    return path


def snapshot(folder, session, messages, start=START, seconds=60):
    record = {"session_id": session, "model": "test-model", "platform": "cli", "session_start": iso(start)}
    record |= {"last_updated": iso(start + seconds), "messages": messages}
    return write(folder / f"session_{session}.json", record, indent=2)


def gateway(folder, session, messages):
    rows = [{"role": "session_meta", "model": "test-model", "platform": "telegram"}, *messages]
    return write(folder / f"{session}.jsonl", *({**row, "timestamp": iso(START)} for row in rows))


def exported(session, messages):
    rows = [{**row, "timestamp": START + place} for place, row in enumerate(messages)]
    head = {"id": session, "source": "cli", "model": "test-model", "started_at": START}
    return {**head, "input_tokens": 7000, "messages": rows}


def export(folder, session, messages):
    return write(folder / f"export-{session}.jsonl", exported(session, messages))


def uses(path, **options):
    return [measured.use for measured in score(path, **options)]


def read(path):
    """The conversations at a path, and what was wrong there."""
    (source,) = open_path(path)
    return list(conversations(source, whole=True)), source.problems
