"""Subagents whose calls the parent's transcript repeats in `progress` records, often the only copy.

Like `stream-json`, these lack a subagent's last model call and the texts of its skills. Its tokens are then
marked as estimated, and those skills have no steps or version.
"""

from skillgauge.session import Call, Session
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.commands import Commands
from skillgauge.sources.claude.records import PROGRESS, Message, Progress, Record
from skillgauge.sources.claude.thread import Thread
from skillgauge.sources.jsonl import Transcript


class Relayed:
    """Leaves out each subagent that has a file of its own, which is the fuller record."""

    def __init__(self, transcript: Transcript, commands: Commands, counted: set[str] | None) -> None:
        self._key, self._commands, self._counted = transcript.key, commands, counted
        self._filed = {key.rpartition("/agent-")[2] for key in transcript.subagents}
        self._threads: dict[str, Thread] = {}  # By the id of the delegating call.
        self._seen: set[str] = set()

    def add(self, record: Record) -> None:
        try:
            progress = PROGRESS.decode(record.data)
        except (ValueError, RecursionError):  # Tools and hooks report in shapes of their own.
            return
        inner, call = progress.message, record.parentToolUseID
        if not (call and inner and isinstance(inner.message, Message)) or self._is_filed(progress):
            return
        if inner.uuid and inner.uuid in self._seen:
            return
        self._seen.add(inner.uuid or "")
        inner.sessionId, inner.timestamp = record.sessionId, inner.timestamp or record.timestamp
        if call not in self._threads:
            self._threads[call] = self._start(call, progress, inner)
        self._threads[call].add(inner, inner.message)

    def hand_over(self, calls: list[Call]) -> list[Session]:
        """Gives each call its subagent, and returns them all."""
        for call in calls:
            if thread := self._threads.get(call.id):
                call.children.append(thread.session)
        return [thread.finish() for thread in self._threads.values()]

    def _is_filed(self, progress: Progress) -> bool:
        return progress.agentId in self._filed if progress.agentId else bool(self._filed)

    def _start(self, call: str, progress: Progress, first: Record) -> Thread:
        """It has the id that its file would have, unless it is resumed by a second call."""
        key = f"{self._key}/agent-{progress.agentId or call}"
        resumed = any(thread.session.id == key for thread in self._threads.values())
        key = f"{key}/{call}" if resumed else key
        thread = Thread(key, self._commands, attended=False, counted=self._counted)
        thread.session.relayed = True
        if first.type == "assistant" and progress.prompt:
            opening = Record("user", uuid=call, sessionId=first.sessionId, timestamp=first.timestamp)
            opening.isMeta = tools.is_skill_body(progress.prompt)
            thread.add(opening, Message(content=progress.prompt))
        return thread
