"""The one way to write a file: whole or not at all, keeping its mode and any symlink to it.

`save` and `remove` are for a file that is or may be the user's, and keep what was there. `write` and
`replacing` are for our own. Each raises `SourceError`, and has then changed nothing.
"""

import hashlib
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.settings import data_folder
from skillgauge.wording import Note, note

DRAFT_PREFIX = ".skillgauge-draft-"
BACKUPS_OF_A_FILE = 20
_LAST_REPORT = "last-report"


class Saved(Struct, frozen=True):
    """`backup` holds what the file held before, where that was something else."""

    path: Path
    backup: Path | None = None

    @property
    def message(self) -> Note:
        if self.backup:
            return note(
                "Wrote {path}; what it held before is kept in {backup}",
                path=str(self.path),
                backup=str(self.backup),
            )
        return note("Wrote {path}", path=str(self.path))


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def save(
    path: Path,
    content: bytes,
    *,
    expected: bytes | None = None,
    private: bool = True,
    report: bool = False,
    mode: int | None = None,
) -> Saved:
    """Write a user's file, and show them the result's `message`.

    With `expected`, refuse unless the file still holds just that. A new file is owner-only if `private`.
    A `report` quotes conversations, so once it is replaced in turn, `drop_old_reports` may delete its backup.
    With `mode`, the file gets that in place of the one that it has.
    """
    with _naming(path):
        if expected is not None and not holds(path, expected):
            raise SourceError(path, "has changed meanwhile, so it was left as it is")
        if _is_stream(path):
            path.write_bytes(content)
            return Saved(path)
        if holds(path, content):
            if mode is not None:
                path.chmod(mode)
            return Saved(path)
        with _backed_up(path) as backup, replacing(path, private=private, mode=mode) as stream:
            stream.write(content)
    if report:
        with suppress(OSError, SourceError):  # The data folder may be read-only.
            write(private_folder(_backups_of(path)) / _LAST_REPORT, fingerprint(content).encode())
    return Saved(path, backup)


def remove(path: Path) -> Path | None:
    """Delete a user's file. Returns its backup, or None if there was no such file."""
    with _naming(path), _backed_up(path) as backup:
        path.unlink(missing_ok=True)
    return backup


def back_up(path: Path) -> Path | None:
    """Keep what a user's file holds, before another program changes it for us."""
    with _naming(path), _backed_up(path) as backup:
        return backup


def drop_old_reports(before: float) -> None:
    """Delete the backups, made before a time, that hold a report just as we wrote it."""
    for backup in (data_folder() / "backups").glob("*/*.report.bak"):
        if backup.stat().st_mtime < before:
            backup.unlink()


def write(path: Path, content: bytes, *, private: bool = True, durable: bool = True) -> bool:
    """Write a file of our own, with no backup. Returns whether it changed.

    Unless `durable`, it doesn't wait for the disk: for many small files that are checked when read.
    """
    with _naming(path):
        if holds(path, content):
            return False
    with replacing(path, private=private, durable=durable) as stream:
        stream.write(content)
    return True


@contextmanager
def replacing(
    path: Path, *, private: bool = True, durable: bool = True, mode: int | None = None
) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file once the block has ended well."""
    with _naming(path):
        target = Path(os.path.realpath(path))
        old = _writable_status(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(DRAFT_PREFIX + secrets.token_hex(6))
        at_first = 0o600 if private or old else 0o666
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, at_first)) as stream:
                yield stream
                stream.flush()
                if durable:
                    os.fsync(stream.fileno())
            if old:
                _take_over(draft, old)
            if mode is not None:
                draft.chmod(mode)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def private_folder(folder: Path) -> Path:
    """Make a folder, and whichever of its parents are missing, for the owner alone."""
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(mode=0o700, exist_ok=True)
    return folder


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout: it holds nothing to lose, and must stay what it is."""
    return path.is_fifo() or path.is_char_device()


def _writable_status(target: Path) -> os.stat_result | None:
    """None for a new file. A rename would get past a file's own protection, so that is checked here."""
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise SourceError(target, "is not a regular file; choose another name")
    if not os.access(target, os.W_OK):
        raise SourceError(target, "is read-only, so it was left as it is")
    return status


def _take_over(draft: Path, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # Only root can give a file away.
            os.chown(draft, old.st_uid, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))


def _backups_of(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    return data_folder() / "backups" / f"{real.name[:50]}-{fingerprint(os.fsencode(real))[:12]}"


@contextmanager
def _backed_up(path: Path) -> Iterator[Path | None]:
    """A copy in the data folder, where no agent looks for skills or scripts. It goes if the block fails.

    Of one file's backups the first stays, which is what it held before we ever wrote it, and the latest.
    """
    if not path.is_file():
        yield None
        return
    folder, content = _backups_of(path), path.read_bytes()
    ending = "report.bak" if holds(folder / _LAST_REPORT, fingerprint(content).encode()) else "bak"
    backup = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}.{ending}"
    try:
        private_folder(folder)
        write(backup, content)
    except (OSError, SourceError) as error:
        raise SourceError(
            path, "was left as it is, since no backup could be made ({error})", error=error
        ) from None
    try:
        yield backup
    except (OSError, SourceError):
        backup.unlink()
        raise
    for surplus in sorted(set(folder.glob("*.bak")) - {backup})[1 : 2 - BACKUPS_OF_A_FILE]:
        surplus.unlink(missing_ok=True)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Errors name the file that was asked for, not its draft."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SourceError(
            path, "could not be written: {strerror}", strerror=error.strerror or error
        ) from None
