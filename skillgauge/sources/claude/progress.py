"""Subagents whose calls the parent's transcript repeats in `progress` records, often the only copy.

Like `stream-json`, these lack a subagent's last model call and the texts of its skills. Its tokens are then
marked as estimated, and those skills have no steps or version.
"""

from skillgauge.session import Session
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.commands import Commands
from skillgauge.sources.claude.records import DECODER, Message, Progress, Record
from skillgauge.sources.claude.thread import Thread
from skillgauge.sources.delegation import calls_with_replies
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.values import text, value_of


class Relayed:
    """Leaves out each subagent that has a file of its own, which is the fuller record."""

    def __init__(self, transcript: Transcript, commands: Commands, counted: set[str] | None) -> None:
        self._key, self._commands, self._counted = transcript.key, commands, counted
        self._filed = {key.rpartition("/agent-")[2] for key in transcript.subagents}
        self._threads: dict[str, Thread] = {}  # By the id of the delegating call.
        self._seen: set[str] = set()

    def add(self, record: Record) -> None:
        progress, call = record.data, record.parentToolUseID
        if not call or not isinstance(progress, Progress) or self._is_filed(progress):
            return
        inner = _relayed_record(progress)
        if not inner or not isinstance(inner.message, Message) or inner.uuid in self._seen:
            return
        if inner.uuid:
            self._seen.add(inner.uuid)
        inner.sessionId, inner.timestamp = record.sessionId, inner.timestamp or record.timestamp
        if call not in self._threads:
            self._threads[call] = self._start(call, progress, inner)
        self._threads[call].add(inner, inner.message)

    def hand_over(self, parent: Session) -> list[Session]:
        """Gives each of its calls its subagent, and returns them all."""
        for call, _ in calls_with_replies(parent):
            if thread := self._threads.get(call.id):
                call.children.append(thread.session)
        return [thread.finish() for thread in self._threads.values()]

    def _is_filed(self, progress: Progress) -> bool:
        """One that goes unnamed may be any of those that have a file."""
        agent = text(progress.agentId)
        return agent in self._filed if agent else bool(self._filed)

    def _start(self, call: str, progress: Progress, first: Record) -> Thread:
        """It has the id that its file would have, unless it is resumed by a second call."""
        key = f"{self._key}/agent-{text(progress.agentId) or call}"
        if any(thread.session.id == key for thread in self._threads.values()):
            key = f"{key}/{call}"
        thread = Thread(key, self._commands, attended=False, counted=self._counted)
        thread.session.relayed = True
        if first.type == "assistant" and (prompt := text(value_of(progress.prompt))):
            opening = Record("user", uuid=call, sessionId=first.sessionId, timestamp=first.timestamp)
            opening.isMeta = tools.is_skill_body(prompt)
            thread.add(opening, Message(content=prompt))
        return thread


def _relayed_record(progress: Progress) -> Record | None:
    """None where a tool or a hook reports something else."""
    try:
        return DECODER.decode(progress.message) if progress.message else None
    except (ValueError, RecursionError):
        return None
