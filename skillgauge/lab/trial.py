"""One run of an agent: what goes in and what comes out. Both are plain data, and hold their files."""

import os
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.results import Measured
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.wording import Note

MAX_FILES_BYTES = 20 * 2**20
# Left out of a skill under test: its cases would give the answers away.
_NOT_SHIPPED = frozenset(("evals", "reports", ".git", "__pycache__", "node_modules", ".venv"))

Files = dict[str, bytes]
"""Contents by relative path, with forward slashes."""


class Bundle(Struct, frozen=True):
    """A skill as it is installed for a run."""

    name: str
    files: Files

    @classmethod
    def of(cls, skill: SkillFile, text: str | None = None, *, alone: bool = False) -> "Bundle":
        """`text` stands in for its SKILL.md. `alone` leaves its other files out."""
        files = {} if alone else read_files(skill.folder, leave_out=_NOT_SHIPPED)
        return cls(skill.name, files | {"SKILL.md": (skill.text if text is None else text).encode()})


class Trial(Struct, frozen=True):
    """`name` tells repeats apart. With `workdir`, the run works there and not in a fresh folder."""

    name: str
    prompt: str
    skills: tuple[Bundle, ...] = ()
    inputs: Files = {}
    model: str | None = None
    workdir: str | None = None

    @property
    def key(self) -> str:
        return digest(msgspec.json.encode(self, order="sorted"))


class Run(Struct):
    """Unless `status` is "ok", the run measured nothing, and `reason` says why."""

    status: Literal["ok", "timeout", "broken", "over_budget"]
    reason: Note | None = None
    answer: str = ""
    outputs: Files = {}  # The files that it made or changed.
    started_at: float | None = None
    seconds: float | None = None
    model: str | None = None
    total_tokens: int | None = None
    cost_usd: float | None = None
    loaded: list[str] | None = None  # Skills, in order. None where the agent left no transcript that we read.
    uses: list[Measured] = []
    tool_calls: dict[str, int] = {}
    tool_errors: int | None = None


def asking_for(skill: str, prompt: str) -> str:
    """A prompt that has any agent load the skill, in a way that its transcript shows."""
    return f"Use the {skill} skill for this task.\n\n{prompt}"


def read_files(folder: Path, *, leave_out: frozenset[str] = frozenset(), newer_than: int = -1) -> Files:
    """Regular files only, so that no link leads out of the folder."""
    files: Files = {}
    size = 0
    for inner, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - leave_out)
        for file in (Path(inner, name) for name in sorted(names)):
            if file.is_file() and not file.is_symlink() and (status := file.stat()).st_mtime_ns > newer_than:
                if (size := size + status.st_size) > MAX_FILES_BYTES:
                    raise SourceError(folder, f"its files are over the limit of {MAX_FILES_BYTES >> 20} MB")
                files[file.relative_to(folder).as_posix()] = file.read_bytes()
    return files


def write_files(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        file = folder.joinpath(*PurePosixPath(name).parts)
        if not file.resolve().is_relative_to(folder.resolve()):
            raise SourceError(folder, f"{name!r} leads out of the folder")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        if content.startswith(b"#!"):
            file.chmod(0o700)
