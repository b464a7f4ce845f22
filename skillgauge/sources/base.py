"""What a reader of one agent's history offers."""

import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple, Protocol

from skillgauge.errors import Problem, SourceError
from skillgauge.session import Session
from skillgauge.wording import note

MAX_RECORD_BYTES = 64 * 2**20  # One message or line. A context window holds a few megabytes.
MAX_FILE_BYTES = 256 * 2**20  # A file that has to be decoded in one piece.
_TOO_LONG = note("a line is over the limit of {size} MB", size=MAX_RECORD_BYTES >> 20)
ZEROED = "holds zero bytes in place of its records, as after a crash; restore or remove it"
COMPRESSED = ".zst"
_BLOCK = 2**16  # Small enough to stay in the processor's cache while it is searched and decoded.

Reported = Mapping[str, Sequence[str]]
"""What the agent's plugin said of each turn, as JSON, by session id."""


class Revision(NamedTuple):
    """`value` changes whenever the session does."""

    key: str
    value: str
    started_at: float


class Rewritable(Session):
    """A session of an agent that takes a turn back by deleting it.

    `dropped_calls` are the model calls that were billed and have no reply left; None where there is no bill.
    `lost_origin` is the session that it branched from, where that is gone: copied turns then look new.
    `echoes` are rows in the model's name that are no calls of it: copies, and the agent's own notices.
    """

    dropped_calls: int | None = None
    lost_origin: str | None = None
    echoes: int = 0


class Source(Protocol):
    """A home, a folder or a file. Listing never raises: what is unreadable goes to `problems`."""

    agent: str
    path: Path
    problems: list[Problem]

    def stamp(self) -> str:
        """Cheap, and unchanged as long as nothing was written. Empty where that can't be told."""

    def revisions(self) -> Iterator[Revision]:
        """Every session. Starts `problems` afresh."""

    def touched(self, files: Iterable[Path]) -> Iterator[Revision]:
        """The sessions that writes to these files probably changed."""

    def plain(self, keys: Sequence[str]) -> list[Session]:
        """Those that need no reading, without their turns, where that is cheaper to ask of many at once.

        No job started them, they use no skill, and all that they spent is in `unseen`. One that has
        `last_at` was answered then.
        """

    def watched(self) -> list[tuple[Path, bool]]:
        """Folders to watch, and whether recursively."""

    def root_of(self, key: str) -> str:
        """The session that begins the conversation which `key` is part of, without reading either."""

    def read(
        self, key: str, reported: Reported | None = None, *, whole: bool = False, once: bool = False
    ) -> Session | None:
        """The conversation that `key` is part of, or None where it is gone.

        Unless `whole` is set, a session that has no part in a use may come back without its turns.
        With `once`, its `parts` leave out the model calls that an earlier such reading had.
        """

    def skill_roots(self) -> list[Path]:
        """Folders under which this agent looks for skills."""

    def close(self) -> None:
        """Let go of open files, so that the agent can replace or delete them. Reading may go on after."""


def real_path(path: str | Path) -> Path:
    """Unlike `Path.resolve`, it doesn't raise on a loop of links or an unknown `~user`."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def file_stamp(path: str | Path) -> str:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"


def just_written(path: Path) -> bool:
    """A second write within one tick of the file system's clock would leave the same stamp."""
    try:
        status = path.stat()
    except OSError:
        return False
    return status.st_size > 0 and abs(time.time() - status.st_mtime) < 2


def folder_stamp(files: Iterable[str | Path]) -> str:
    return str(sum(zlib.crc32(os.fsencode(f"{file} {_stamp_with_rights(file)}")) for file in files))


def _stamp_with_rights(path: str | Path) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{stamp_of(status)}:{status.st_mode}:{status.st_uid}"


def unreadable(path: str | Path, error: OSError) -> list[Problem]:
    """What is gone is no problem."""
    gone = isinstance(error, FileNotFoundError | NotADirectoryError)
    return [] if gone else [Problem(Path(path), error.strerror or str(error))]


def list_folder(folder: Path, problems: list[Problem]) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        problems += unreadable(folder, error)
        return []


def is_zeroed(file: str | Path) -> bool:
    """A crash or a bad disk leaves zero bytes at the start or the end of a file, and JSON has none."""
    if os.fspath(file).endswith(COMPRESSED):  # Damage shows as it is unpacked.
        return False
    with open(file, "rb", buffering=0) as stream:
        start = stream.read(2)
        stream.seek(max(stream.seek(0, os.SEEK_END) - 2, 0))
        return b"\0\0" in (start, stream.read(2))  # Two, since UTF-16 has single ones.


@contextmanager
def open_bytes(file: Path) -> Iterator[BufferedIOBase]:
    """Unpacks a file that the agent has compressed. Raises OSError, also where that is damaged."""
    if file.suffix != COMPRESSED:
        with open(file, "rb") as plain:
            yield plain
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(file) as packed:
            yield packed
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(f"can't be unpacked; restore or remove it ({error})") from None


def lines(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """Each line that is not blank, after its number and offset."""
    try:
        with path.open("rb", buffering=2**18) as file:
            number, offset = 1, 0
            while line := file.readline(MAX_RECORD_BYTES + 1):
                if len(line) > MAX_RECORD_BYTES:
                    raise SourceError(path, _TOO_LONG)
                if not line.isspace():
                    yield number, offset, line if offset else line.removeprefix(b"\xef\xbb\xbf")
                number, offset = number + 1, offset + len(line)
    except OSError as error:
        raise SourceError(path, error.strerror or str(error)) from None


def blocks(path: Path) -> Iterator[bytes]:
    """A file in runs of whole lines. Only the last may lack its line end."""
    try:
        with open_bytes(path) as file:
            block = file.read(_BLOCK).removeprefix(b"\xef\xbb\xbf")
            while block:
                rest = file.readline(MAX_RECORD_BYTES + 1)
                if len(block) - block.rfind(b"\n") + len(rest) > MAX_RECORD_BYTES + 1:
                    raise SourceError(path, _TOO_LONG)
                yield block + rest
                block = file.read(_BLOCK) if rest.endswith(b"\n") else b""
    except OSError as error:
        raise SourceError(path, error.strerror or str(error)) from None
