"""A Codex home, or loose rollouts, as a source."""

import os
import re
from functools import partial
from glob import iglob
from pathlib import Path

from skillgauge.session import Session
from skillgauge.sources.base import COMPRESSED, Source, real_path
from skillgauge.sources.jsonl import Transcript
from skillgauge.sources.plugins import codex_skill_roots
from skillgauge.sources.transcripts import Identity, TranscriptSource, first_bytes

_ROLLOUT = re.compile(
    rb'\{[^{]*"type":\s*"(?:session_meta|response_item|event_msg|turn_context)"[^{]*"payload"'
)
_META = re.compile(rb'"type":\s*"session_meta"')
_ID = re.compile(rb'"id":\s*"([\w-]{1,100})"')
_PARENT = re.compile(rb'"parent_thread_id":\s*"([\w-]{1,100})"')
_SIGNS = (b'"arguments":', b'"input":', b'"action":', b"<skill>")  # Of a call, or of a skill's text.
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


class Codex:
    agent = "codex"

    def may_use_skill(self, lines: bytes) -> bool:
        """Every rollout lists its skills' files, so only a call that names one counts."""
        named = lines.find(b"SKILL.md")
        while named >= 0:
            line_start = lines.rfind(b"\n", 0, named) + 1
            if any(lines.find(sign, line_start, named) >= 0 for sign in _SIGNS):
                return True
            line_end = lines.find(b"\n", named)
            named = lines.find(b"SKILL.md", line_end) if line_end >= 0 else -1
        return False

    def identify(self, file: Path) -> Identity:
        first = first_bytes(file, 2**16).lstrip().partition(b"\n")[0]
        if _META.search(first) and (thread := _ID.search(first)):
            parent = _PARENT.search(first)
            return Identity(thread[1].decode(), parent[1].decode() if parent else None)
        stem = Path(file.name.removesuffix(COMPRESSED)).stem
        named = _UUID.search(stem)
        return Identity(named[0] if named else stem)

    def read(self, transcript: Transcript, children: list[Session], counted: set[str] | None) -> Session:
        from skillgauge.sources.codex.reading import read_session  # Late, as most ticks find nothing new.

        return read_session(transcript, children)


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
