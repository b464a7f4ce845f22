"""Reads one rollout. That of a fork or a subagent may open with a replay of its parent's history."""

import re

from skillgauge.session import Session
from skillgauge.sources.codex.records import BOOKKEEPING, DECODER, Payload
from skillgauge.sources.codex.thread import Thread
from skillgauge.sources.delegation import attach_by_time, take_back_children
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.values import epoch, mapping

_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # UUID version 7, which sorts by time.
_ECHOES = ("agent_message", "agent_reasoning")  # Events that only repeat the item beside them.
_SESSIONS = re.compile(r"/(?:archived_sessions|sessions(?:/\d+)*)/[^/]+$")
_REPLAY_PAUSE = 1.0  # Seconds. A parent's history is copied into a fork in one burst.


def read_session(transcript: Transcript, children: list[Session]) -> Session:
    rollout = _Rollout(transcript)
    for record in transcript.records(DECODER):
        if record.type in BOOKKEEPING:
            continue
        if isinstance(record.payload, Payload):
            rollout.add(record.type, record.payload, record.timestamp)
        else:
            transcript.unknown(record.type)
    session = rollout.thread.finish()
    session.started_at = session.started_at or transcript.file.stat().st_mtime
    session.last_at = session.last_at or session.started_at
    session.children = children
    if children:
        _attach(session, rollout.thread.spawned)
    return session


class _Rollout:
    def __init__(self, transcript: Transcript) -> None:
        self.thread = Thread(transcript.key, _SESSIONS.sub("", transcript.file.as_posix()))
        self._transcript = transcript
        self._replaying = False

    def add(self, kind: str, payload: Payload, timestamp: str | None) -> None:
        """Of a parent's replayed history, only the settings and the running total of tokens are taken."""
        thread = self.thread
        if payload.type in _ECHOES and kind == "event_msg" and not self._replaying:
            return
        at = epoch(timestamp)
        if self._replaying:
            self._replaying = not self._ends_replay(payload, at)
        thread.tick(at)
        if kind == "session_meta":
            self._note_meta(payload)
        elif kind == "turn_context":
            self._note_context(payload)
        elif payload.type == "thread_settings_applied":
            thread.note_settings({"service_tier": None} | mapping(payload.thread_settings))
        elif self._replaying:
            thread.new_tokens(payload.info)
        elif kind == "event_msg":
            thread.event(payload)
        elif kind != "response_item":
            self._transcript.unknown(kind)
        elif not thread.item(payload):
            self._transcript.unknown(payload.type)

    def _ends_replay(self, payload: Payload, at: float | None) -> bool:
        before = self.thread.at
        paused = bool(at and before and at - before > _REPLAY_PAUSE)
        return paused or _starts_own_turn(payload, self.thread.session.id)

    def _note_meta(self, meta: Payload) -> None:
        """A replay starts where this names the thread that it was forked from, or is another's."""
        thread, session = self.thread, self.thread.session
        is_own = meta.id == session.id
        self._replaying = not session.turns and (bool(meta.forked_from_id) or not is_own)
        if is_own:
            thread.attended = "subagent" not in mapping(meta.source)
            thread.cwd = meta.cwd or ""
            session.project = session.project or thread.cwd
            thread.note_settings({"model_provider_id": meta.model_provider})

    def _note_context(self, context: Payload) -> None:
        thread = self.thread
        thread.session.model = context.model or thread.session.model
        thread.cwd = context.cwd or thread.cwd
        if context.service_tier:
            thread.note_settings({"service_tier": context.service_tier})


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
