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
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.plugins import claude_skill_roots
from skillgauge.sources.transcripts import Identity, TranscriptSource, first_bytes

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
        return any(clue in lines for clue in _CLUES) or bool(_COMMAND.search(lines))

    def identify(self, file: Path) -> Identity:
        stem = file.stem
        if _UUID.fullmatch(stem):
            return Identity(stem)
        owner = _owner_by_folder(file)
        if stem.startswith("agent-"):
            owner = owner or _session_named_in(file)
            return Identity(f"{owner}/{stem}" if owner else stem, owner)
        if owner and _UUID.fullmatch(owner):
            return Identity("")  # Such as a workflow's journal.
        return Identity(_session_named_in(file) or owner or stem)

    def read(self, transcript: Transcript, children: list[Session], counted: set[str] | None) -> Session:
        from skillgauge.sources.claude.reading import read_session  # Late, as most ticks find nothing new.

        return read_session(transcript, children, counted)


def _owner_by_folder(file: Path) -> str | None:
    """A session keeps what its subagents write under `<its id>/subagents/`."""
    parents = {inner: outer for outer, inner in pairwise(file.parts[-6:-1])}
    return parents.get("subagents")


def _session_named_in(file: Path) -> str | None:
    named = _SESSION.search(first_bytes(file, 2**16))
    return named[1].decode() if named else None


def is_home(path: Path) -> bool:
    if path == _usual():
        return True
    projects = path / "projects"
    if not os.path.isdir(projects):
        return False
    return path.name == ".claude" or any(islice(_readable_transcripts(projects), 3))


def _readable_transcripts(projects: Path) -> Iterator[bool]:
    """Whether each is ours. One that is empty, zeroed or shut says nothing."""
    for file in filter(os.path.isfile, projects.glob("*/*.jsonl")):
        with suppress(OSError):
            start = first_bytes(file, 2**16)
            if start.strip(b"\0"):
                yield recognises(file, start)


def open_home(path: Path) -> Source:
    skill_roots = partial(claude_skill_roots, path)
    return TranscriptSource(path, ClaudeCode(), folders=[path / "projects"], skill_roots=skill_roots)


def _usual() -> Path:
    return real_path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def usual_homes() -> list[Source]:
    return [open_home(_usual())] if os.path.isdir(_usual()) else []


def recognises(file: Path, start: bytes) -> bool:
    if not start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") or not _TYPED.search(start):
        return False
    is_named_so = file.suffix == ".jsonl" and _UUID.fullmatch(file.stem)
    return bool(is_named_so or _SESSION.search(start) or b'"parentUuid"' in start)


def open_files(files: list[Path]) -> Source:
    """A session's subagents come with it."""
    folders = [file.with_suffix("") / "subagents" for file in files]
    path = files[0] if len(files) == 1 else files[0].parent
    return TranscriptSource(path, ClaudeCode(), files=files, folders=folders)
