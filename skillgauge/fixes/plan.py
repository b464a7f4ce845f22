"""A change that has been worked out and not yet made."""

import stat
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.files import fingerprint
from skillgauge.wording import Note, note

Action = Literal["fix", "revert", "retire", "undo"]
_LARGEST = 2**23


class RefusedError(SkillgaugeError):
    """A change can't be made, and nothing was changed."""

    def __init__(self, reason: Note) -> None:
        super().__init__(reason)
        self.reason = reason


class Content(Struct, frozen=True):
    data: bytes
    mode: int

    @classmethod
    def of(cls, path: Path) -> "Content | None":
        """None where there is no file."""
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST:
                raise SourceError(
                    path, "is not a regular file of at most {largest:,} bytes", largest=_LARGEST
                )
            return cls(path.read_bytes(), stat.S_IMODE(status.st_mode))
        except FileNotFoundError:
            return None


class FileEdit(Struct, frozen=True, tag=True):
    """None is no file. Of `is_settings`, which hold keys, only the changed lines are shown."""

    path: str
    before: Content | None
    after: Content | None
    is_settings: bool = False


class Brief(Struct, frozen=True):
    """What a scheduled job hands to the agent."""

    skills: list[str]
    prompt: str


class JobEdit(Struct, frozen=True, tag=True):
    """`path` is Hermes's list of jobs, which every run rewrites: so it is the one job that is compared."""

    path: str
    job_id: str
    name: str
    before: Brief
    after: Brief


Edit = FileEdit | JobEdit


class Usual(Struct, frozen=True):
    """The means over some uses or runs."""

    calls: float | None = None
    tokens: float | None = None
    ms: float | None = None


class Watch(Struct, frozen=True, kw_only=True):
    """What later uses of a skill, or runs of a job, are held against."""

    skill: str
    job: str | None = None
    before: Usual = Usual()
    stale: list[str] = []  # The digests of the text that was replaced.
    command: str = ""  # The words that were put in.
    faults: list[str] = []  # The keys of the facts that must not come back.
    must_save: bool = False  # It answers a rise in cost or time, so clean uses are not enough.


class Plan(Struct, kw_only=True):
    """One with a `refusal` may be shown, and is never applied. `findings` are the ids that it answers."""

    action: Action
    title: Note
    edits: list[Edit] = []
    refusal: Note | None = None
    cautions: list[Note] = []
    skills: list[str] = []
    findings: list[str] = []
    watch: Watch | None = None
    undoes: str | None = None

    @property
    def diff(self) -> str:
        """Unified, with secrets masked: for showing only."""
        return "".join(f"{line}\n" for edit in self.edits for line in _diff(edit))

    @property
    def token(self) -> str:
        """The same for two plans only if they make the same change to the same bytes."""
        return fingerprint(msgspec.json.encode((self.edits, self.undoes)))[:16]


def changed_meanwhile(path: str) -> Note:
    return note("{path} has changed meanwhile, so nothing was written. Look at the change again.", path=path)


def text_of(content: Content | None, path: Path) -> str:
    """With its byte order mark and line ends, so that encoding it gives the same bytes."""
    try:
        return content.data.decode() if content else ""
    except UnicodeDecodeError:
        raise SourceError(path, "not UTF-8 text (ANSI, GBK or UTF-16?); save it again as UTF-8") from None


def _diff(edit: Edit) -> Iterator[str]:
    return _job_diff(edit) if isinstance(edit, JobEdit) else _file_diff(edit)


def _job_diff(edit: JobEdit) -> Iterator[str]:
    briefs = (edit.before, edit.after)
    sides = ["".join(f"skill: {name}\n" for name in brief.skills) + brief.prompt for brief in briefs]
    yield from _masked_diff(sides, [f"{edit.path} ({edit.name})"] * 2, context=1)


def _file_diff(edit: FileEdit) -> Iterator[str]:
    contents = (edit.before, edit.after)
    sides = [content.data.decode(errors="replace") if content else "" for content in contents]
    names = [edit.path if content else "/dev/null" for content in contents]
    yield from _masked_diff(sides, names, context=0 if edit.is_settings else 2)
    if edit.before and edit.after and edit.before.mode != edit.after.mode:
        yield from (f"old mode {edit.before.mode:o}", f"new mode {edit.after.mode:o}")


def _masked_diff(sides: list[str], names: list[str], *, context: int) -> list[str]:
    """A secret of either side is masked in both. Where they then read alike, only the names are given."""
    from skillgauge.redact.quoting import Secrets, secret_values  # Here, to keep an idle `tick` quick.

    secrets = Secrets(value for side in sides for value in secret_values(side))
    old, new = (secrets.mask(side).removesuffix("\n").split("\n") if side else [] for side in sides)
    lines = list(unified_diff(old, new, names[0], names[1], n=context, lineterm=""))
    return lines or [f"--- {names[0]}", f"+++ {names[1]}"]
