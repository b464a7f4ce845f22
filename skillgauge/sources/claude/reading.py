"""Deals out the records of one file among its speakers: the main agent, and subagents recorded with it."""

from pathlib import Path

from skillgauge.session import Session
from skillgauge.sources.claude.branches import Branches
from skillgauge.sources.claude.commands import Commands
from skillgauge.sources.claude.progress import Relayed
from skillgauge.sources.claude.records import BOOKKEEPING, DECODER, Message, Record
from skillgauge.sources.claude.subagents import attach
from skillgauge.sources.claude.thread import Thread
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.values import text, value_of


def read_session(transcript: Transcript, children: list[Session], counted: set[str] | None) -> Session:
    """`children` are the subagents that have files of their own."""
    speakers = _Speakers(transcript, counted)
    branches = Branches(speakers.main.session.turns)
    for record in transcript.records(DECODER):
        speakers.add(record)
        branches.note(record)
    branches.mark_rewound()
    session = speakers.finish(children)
    _fill_in_times(session, transcript.file)
    if session.children:
        attach(session)
    return session


class _Speakers:
    def __init__(self, transcript: Transcript, counted: set[str] | None) -> None:
        self._transcript, self._counted = transcript, counted
        self._is_subagents_file = transcript.file.stem.startswith("agent-")
        self._commands = Commands(transcript.file)
        self.main = Thread(
            transcript.key, self._commands, attended=not self._is_subagents_file, counted=counted
        )
        self._inline: dict[str, Thread] = {}  # Subagents whose records are in this file, by any of their ids.
        self._relayed = Relayed(transcript, self._commands, counted)

    def add(self, record: Record) -> None:
        kind = record.type
        if kind in ("assistant", "user"):
            if isinstance(record.message, Message):
                is_inline = record.parent_tool_use_id or (record.isSidechain and not self._is_subagents_file)
                thread = self._subagent_of(record) if is_inline else self.main
                thread.add(record, record.message)
        elif kind == "progress":
            self._relayed.add(record)
        elif kind == "result":
            self.main.end_run(record)
        else:
            self._note_aside(record)

    def finish(self, children: list[Session]) -> Session:
        session = self.main.finish()
        inline = [thread.finish() for thread in dict.fromkeys(self._inline.values())]
        session.children = [*children, *inline, *self._relayed.hand_over(session)]
        return session

    def _subagent_of(self, record: Record) -> Thread:
        """A record names the call that sent its subagent, or else the record before it."""
        link = record.parent_tool_use_id or record.parentUuid or record.uuid or ""
        if link not in self._inline:
            key = f"{self._transcript.key}/{link}"
            self._inline[link] = Thread(key, self._commands, attended=False, counted=self._counted)
        thread = self._inline[record.uuid or link] = self._inline[link]
        return thread

    def _note_aside(self, record: Record) -> None:
        """Of the records outside the conversation, only a command's output and some attachments matter."""
        if record.type == "system":
            if record.subtype == "local_command":
                self.main.note_command_output(record, text(value_of(record.content)))
        elif record.type not in BOOKKEEPING and not record.type.startswith("api-request"):
            self._transcript.unknown(record.type)
        elif record.attachment:
            self.main.note_attachment(record, record.attachment)


def _fill_in_times(session: Session, file: Path) -> None:
    """A session or subagent whose records have no times is as old as the file."""
    for member in (session, *session.children):
        member.started_at = member.started_at or file.stat().st_mtime
        member.last_at = member.last_at or member.started_at
