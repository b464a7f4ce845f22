"""A Codex home, or loose rollouts, as a source."""

import os
import re
from functools import partial
from glob import iglob
from pathlib import Path

from skillgauge.session import Session
from skillgauge.sources.base import COMPRESSED, Source, real_path
from skillgauge.sources.codex.records import BOOKKEEPING, DECODER, Payload
from skillgauge.sources.codex.thread import Thread
from skillgauge.sources.delegation import attach_by_time, take_back_children
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.plugins import codex_skill_roots
from skillgauge.sources.transcripts import Identity, TranscriptSource, first_bytes
from skillgauge.sources.values import epoch, mapping

_ROLLOUT = re.compile(
    rb'\{[^{]*"type":\s*"(?:session_meta|response_item|event_msg|turn_context)"[^{]*"payload"'
)
_META = re.compile(rb'"type":\s*"session_meta"')
_ID = re.compile(rb'"id":\s*"([\w-]{1,100})"')
_PARENT = re.compile(rb'"parent_thread_id":\s*"([\w-]{1,100})"')
_SIGNS = (b'"arguments":', b'"input":', b'"action":', b"<skill>")  # Of a call, or of a skill's text.
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # UUID version 7, which sorts by time.
_ECHOES = ("agent_message", "agent_reasoning")  # Events that only repeat the item beside them.
_SESSIONS = re.compile(r"/(?:archived_sessions|sessions(?:/\d+)*)/[^/]+$")
_REPLAY_PAUSE = 1.0  # Seconds. A parent's history is copied into a fork in one burst.


class Codex:
    agent = "codex"

    def may_use_skill(self, lines: bytes) -> bool:
        """Every rollout lists its skills' files, so only a call that names one counts."""
        at = 0
        while (at := lines.find(b"SKILL.md", at)) >= 0:
            start = lines.rfind(b"\n", 0, at) + 1
            if any(lines.find(sign, start, at) >= 0 for sign in _SIGNS):
                return True
            at = lines.find(b"\n", at) % (len(lines) + 1)
        return False

    def identify(self, file: Path) -> Identity:
        first = first_bytes(file, 2**16).lstrip().partition(b"\n")[0]
        if _META.search(first) and (own := _ID.search(first)):
            parent = _PARENT.search(first)
            return Identity(own[1].decode(), parent[1].decode() if parent else None)
        stem = Path(file.name.removesuffix(COMPRESSED)).stem
        return Identity(named[0] if (named := _UUID.search(stem)) else stem)

    def read(self, transcript: Transcript, children: list[Session], counted: set[str] | None) -> Session:
        thread = Thread(transcript.key, _SESSIONS.sub("", transcript.file.as_posix()))
        session, replaying, before = thread.session, False, None
        for record in transcript.records(DECODER):
            kind, payload = record.type, record.payload
            if kind in BOOKKEEPING:
                continue
            if not isinstance(payload, Payload):
                transcript.unknown(kind)
                continue
            if payload.type in _ECHOES and kind == "event_msg" and not replaying:
                continue
            at = epoch(record.timestamp)
            if replaying:
                paused = at and before and at - before > _REPLAY_PAUSE
                replaying = not (_starts_own_turn(payload, session.id) or paused)
            before = at
            thread.tick(at)
            if kind == "session_meta":
                if payload.id == session.id:
                    _note_own_meta(thread, payload)
                replaying = not session.turns and bool(payload.forked_from_id or payload.id != session.id)
            else:
                _add_record(thread, transcript, kind, payload, replaying)
        session.started_at = session.started_at or transcript.file.stat().st_mtime
        session.last_at = session.last_at or session.started_at
        session.children = children
        if children:
            _attach(session, thread.spawned)
        return thread.finish()


def _note_own_meta(thread: Thread, meta: Payload) -> None:
    thread.attended = "subagent" not in mapping(meta.source)
    thread.cwd = meta.cwd or ""
    thread.session.project = thread.session.project or thread.cwd
    thread.note_settings({"model_provider_id": meta.model_provider})


def _add_record(thread: Thread, transcript: Transcript, kind: str, payload: Payload, replaying: bool) -> None:
    """Of a parent's replayed history, only the settings and the running total of tokens are taken."""
    if kind == "turn_context":
        thread.session.model = payload.model or thread.session.model
        thread.cwd = payload.cwd or thread.cwd
        thread.note_settings({"service_tier": payload.service_tier} if payload.service_tier else {})
    elif payload.type == "thread_settings_applied":
        thread.note_settings({"service_tier": None} | mapping(payload.thread_settings))
    elif replaying:
        thread.new_tokens(payload.info)
    elif kind == "event_msg":
        thread.event(payload)
    elif kind != "response_item":
        transcript.unknown(kind)
    elif not thread.item(payload):
        transcript.unknown(payload.type)


def _attach(session: Session, spawned: dict[str, str]) -> None:
    spawns = {call.id: call for turn in session.turns for call in turn.calls() if call.kind == "delegate"}
    for child in session.children:
        if call := spawns.get(spawned.get(child.id, "")):
            call.children.append(child)
    attach_by_time(session)
    take_back_children(session)


def _starts_own_turn(payload: Payload, thread_id: str) -> bool:
    """A replayed turn keeps its id, which is older than the fork's."""
    turn_id = payload.turn_id or ""
    timed = _TIMED_ID.match(turn_id) and _TIMED_ID.match(thread_id)
    return bool(timed) and turn_id[:13] >= thread_id[:13]


def is_home(path: Path) -> bool:
    if path == _usual() or (path.name == ".codex" and os.path.isdir(path / "sessions")):
        return True
    places = ("sessions/*/*/*/rollout-*.jsonl*", "archived_sessions/rollout-*.jsonl*")
    return any(any(iglob(place, root_dir=path)) for place in places)


def open_home(path: Path) -> Source:
    shared = (Path.home() if path == _usual() else path.parent) / ".agents" / "skills"
    skill_roots = partial(codex_skill_roots, path, shared)
    folders = [path / "sessions", path / "archived_sessions"]
    return TranscriptSource(path, Codex(), folders=folders, skill_roots=skill_roots)


def _usual() -> Path:
    return real_path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def usual_homes() -> list[Source]:
    return [open_home(_usual())] if os.path.isdir(_usual()) else []


def recognises(file: Path, start: bytes) -> bool:
    first = start.lstrip(b"\xef\xbb\xbf \r\n")
    return bool(_ROLLOUT.match(first) or (file.name.startswith("rollout-") and _META.search(first)))


def open_files(files: list[Path]) -> Source:
    return TranscriptSource(files[0] if len(files) == 1 else files[0].parent, Codex(), files=files)
