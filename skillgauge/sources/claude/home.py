"""A Claude Code home, or loose transcripts, as a source."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from skillgauge.session import Session
from skillgauge.sources.base import Source, real_path
from skillgauge.sources.claude.branches import Branches
from skillgauge.sources.claude.commands import Commands
from skillgauge.sources.claude.progress import Relayed
from skillgauge.sources.claude.records import BOOKKEEPING, CONVERSATION, DECODER, Message, Record
from skillgauge.sources.claude.subagents import attach
from skillgauge.sources.claude.thread import Thread
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.plugins import claude_skill_roots
from skillgauge.sources.transcripts import Identity, TranscriptSource, first_bytes
from skillgauge.sources.values import text, value_of

_SESSION = re.compile(rb'"session(?:Id|_id)":\s*"([\w-]{1,100})"')
_TYPED = re.compile(
    rb'(?<!\\)"type":\s*"(?:user|assistant|system|summary|file-history-snapshot|queue-operation)"'
)
_COMMAND = re.compile(rb"<command-name>(?!/?(?:clear|exit|compact|model|resume|login|cost|context|config)<)")
_CLUES = (b'"Skill"', b"SKILL.md", b"Base directory for this skill")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeCode:
    agent = "claude-code"

    def may_use_skill(self, lines: bytes) -> bool:
        if any(clue in lines for clue in _CLUES):
            return True
        at = lines.find(b"<command-name>")
        return at >= 0 and bool(_COMMAND.search(lines, at))

    def identify(self, file: Path) -> Identity:
        stem, folders = file.stem, file.parts[-6:-1]
        if _UUID.fullmatch(stem):
            return Identity(stem)
        owner = {inner: outer for outer, inner in pairwise(folders)}.get("subagents")
        if owner and _UUID.fullmatch(owner) and not stem.startswith("agent-"):
            return Identity("")  # Such as a workflow's journal.
        if not (owner and stem.startswith("agent-")) and (named := _SESSION.search(first_bytes(file, 2**16))):
            owner = named[1].decode()
        if stem.startswith("agent-"):
            return Identity(f"{owner}/{stem}" if owner else stem, owner)
        return Identity(owner or stem)

    def read(self, transcript: Transcript, children: list[Session], counted: set[str] | None) -> Session:
        is_subagent = transcript.file.stem.startswith("agent-")
        commands = Commands(transcript.file)
        main = Thread(transcript.key, commands, attended=not is_subagent, counted=counted)
        inline: dict[str, Thread] = {}  # Subagents whose records are in this file, by any of their ids.
        relayed, branches = Relayed(transcript, commands, counted), Branches(main.session.turns)
        for record in transcript.records(DECODER):
            if record.type == "progress":
                relayed.add(record)
            elif record.type not in CONVERSATION:
                _note_aside(record, main, transcript)
            elif record.type == "result":
                main.end_run(record)
            elif record.type == "system":
                if record.subtype == "local_command":
                    main.note_command_output(record, text(value_of(record.content)))
            elif isinstance(record.message, Message):
                thread = main
                if record.parent_tool_use_id or (record.isSidechain and not is_subagent):
                    link = record.parent_tool_use_id or record.parentUuid or record.uuid or ""
                    thread = inline.get(link) or Thread(
                        f"{transcript.key}/{link}", commands, attended=False, counted=counted
                    )
                    inline[link] = inline[record.uuid or link] = thread
                thread.add(record, record.message)
            branches.note(record)
        branches.mark_rewound()
        session = main.finish()
        session.children = [*children, *(thread.finish() for thread in dict.fromkeys(inline.values()))]
        calls = [call for turn in session.turns for call in turn.calls()]
        session.children += relayed.hand_over(calls)
        _fill_in_times(session, transcript.file)
        if session.children:
            attach(session)
        return session


def _note_aside(record: Record, main: Thread, transcript: Transcript) -> None:
    """Of the records outside the conversation, only some attachments matter."""
    if record.type not in BOOKKEEPING and not record.type.startswith("api-request"):
        transcript.unknown(record.type)
    elif record.attachment and record.attachment.type in ("queued_command", "file"):
        main.note_attachment(record, record.attachment)


def _fill_in_times(session: Session, file: Path) -> None:
    """A session or subagent whose records have no times is as old as the file."""
    for member in (session, *session.children):
        member.started_at = member.started_at or file.stat().st_mtime
        member.last_at = member.last_at or member.started_at


def is_home(path: Path) -> bool:
    projects = path / "projects"
    if path == _usual() or path.name == ".claude":
        return path == _usual() or os.path.isdir(projects)
    return os.path.isdir(projects) and any(islice(_readable_transcripts(projects), 3))


def _readable_transcripts(projects: Path) -> Iterator[bool]:
    """Whether each is ours. One that is empty, zeroed or shut says nothing."""
    for file in filter(os.path.isfile, projects.glob("*/*.jsonl")):
        with suppress(OSError):
            if (start := first_bytes(file, 2**16)).strip(b"\0"):
                yield recognises(file, start)


def open_home(path: Path) -> Source:
    skill_roots = partial(claude_skill_roots, path)
    return TranscriptSource(path, ClaudeCode(), folders=[path / "projects"], skill_roots=skill_roots)


def _usual() -> Path:
    return real_path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def usual_homes() -> list[Source]:
    return [open_home(_usual())] if os.path.isdir(_usual()) else []


def recognises(file: Path, start: bytes) -> bool:
    named = _UUID.fullmatch(file.stem) and file.suffix == ".jsonl"
    return start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and bool(
        _TYPED.search(start) and (_SESSION.search(start) or named or b'"parentUuid"' in start)
    )


def open_files(files: list[Path]) -> Source:
    """A session's subagents come with it."""
    folders = [file.with_suffix("") / "subagents" for file in files]
    return TranscriptSource(
        files[0] if len(files) == 1 else files[0].parent, ClaudeCode(), files=files, folders=folders
    )
