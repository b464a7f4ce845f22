"""One run of an agent: what goes in and what comes out. Both are plain data, and hold their files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.redact import redact
from skillgauge.results import Measured
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import digest
from skillgauge.wording import Note

MAX_FILES_BYTES = 20 * 2**20
_LITTER = frozenset((".git", "__pycache__", "node_modules", ".venv"))
# Left out of a skill under test: its cases would give the answers away.
NOT_SHIPPED = ("evals", "reports")

Files = dict[str, bytes]
"""Contents by relative path, with forward slashes."""


class Bundle(Struct, frozen=True):
    """A skill as it is installed for a run."""

    name: str
    files: Files

    @classmethod
    def of(cls, skill: SkillFile, text: str | None = None, *, alone: bool = False) -> "Bundle":
        """`text` stands in for its SKILL.md. `alone` leaves its other files out."""
        files = {} if alone else read_for_run(skill.folder, skill.folder, NOT_SHIPPED)
        return cls(skill.name, files | {"SKILL.md": (skill.text if text is None else text).encode()})


class Trial(Struct, frozen=True):
    """`name` tells repeats apart. With `workdir`, the run works there and not in a fresh folder.

    The last of `skills` is the one on trial.
    """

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


def holds_secret(content: bytes) -> bool:
    text = content.decode(errors="replace")
    return b"\0" not in content and redact(text) != text


def read_files(folder: Path) -> Files:
    """The user's own files, wherever their links lead."""
    return _read(folder, _followed(folder))


def read_outputs(folder: Path, since: int | None) -> Files:
    """What was written since then. No link is followed: a run could reach out of its sandbox with one."""

    def written() -> Iterator[Path]:
        for inner, folders, names in os.walk(folder):
            folders[:] = sorted(set(folders) - _LITTER)
            for file in (Path(inner, name) for name in sorted(names)):
                is_plain = file.is_file() and not file.is_symlink()
                if is_plain and (since is None or file.stat().st_mtime_ns >= since):
                    yield file

    return _read(folder, written())


def read_for_run(folder: Path, skill: Path, leave_out: tuple[str, ...] = ()) -> Files:
    """A folder of a skill. Links are followed, as agents do, but not so as to take keys into a sandbox."""
    files = _read(folder, _followed(folder, leave_out=leave_out))
    own = (skill.resolve(), (skill / "SKILL.md").resolve().parent)
    for name, content in files.items():
        target = (folder / name).resolve()
        if not any(map(target.is_relative_to, own)) and holds_secret(content):
            raise SourceError(
                folder / name,
                "a link to {target}, which is outside the skill and holds a secret; remove the link, or "
                "put a copy in its place",
                target=target,
            )
    return files


def _followed(folder: Path, above: tuple[Path, ...] = (), leave_out: tuple[str, ...] = ()) -> Iterator[Path]:
    above = (*above, folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.name in _LITTER or path.name in leave_out:
            continue
        elif not path.exists():
            raise SourceError(path, "a link that leads nowhere; mend or remove it")
        elif path.is_dir() and not any(outer.is_relative_to(path.resolve()) for outer in above):
            yield from _followed(path, above)


def _read(folder: Path, paths: Iterable[Path]) -> Files:
    files: Files = {}
    size = 0
    for file in paths:
        if (size := size + file.stat().st_size) > MAX_FILES_BYTES:
            raise SourceError(folder, "its files are over the limit of {size} MB", size=MAX_FILES_BYTES >> 20)
        files[file.relative_to(folder).as_posix()] = file.read_bytes()
    return files


def write_files(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        file = folder.joinpath(*PurePosixPath(name).parts)
        if not file.resolve().is_relative_to(folder.resolve()):
            raise SourceError(folder, "{name!r} leads out of the folder", name=name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        if content.startswith(b"#!"):
            file.chmod(0o700)
