"""Keeps paths inside their folder, and the files that judge an agent as they were before it ran."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from skillgauge import files
from skillgauge.errors import SourceError

MAX_FILE_BYTES = 5 * 2**20


class Pinned(Struct, frozen=True):
    """A file as it was before any agent ran."""

    path: str
    content: bytes
    mode: int


def inside(folder: Path, name: str) -> Path | None:
    """Where the name leads once links are followed, or None if that is out of the folder."""
    try:
        file = Path(os.path.realpath(folder / name.replace("\\", "/")))
    except UnicodeEncodeError:
        raise SourceError(
            folder, "{name!r} can't be a file name in this locale; set PYTHONUTF8=1", name=name
        ) from None
    return file if file.is_relative_to(os.path.realpath(folder)) else None


def pin(file: Path) -> Pinned:
    try:
        if (status := file.stat()).st_size > MAX_FILE_BYTES:
            raise SourceError(file, "over the limit of {size:,} bytes", size=MAX_FILE_BYTES)
        return Pinned(os.path.realpath(file), file.read_bytes(), status.st_mode)
    except OSError as error:
        raise SourceError(file, error.strerror or str(error)) from None


def intact(pinned: Pinned) -> bool:
    try:
        return os.path.isfile(pinned.path) and pin(Path(pinned.path)) == pinned
    except SourceError:
        return False


def restore(guarded: Iterable[Pinned]) -> list[str]:
    """Puts back what was changed, or the next command would trust it. The other text is kept beside it."""
    restored = []
    for pinned in guarded:
        if intact(pinned):
            continue
        file = Path(pinned.path)
        try:
            if os.path.realpath(file.parent) != str(file.parent):
                raise SourceError(file, "its folder was replaced by a link during the run")
            file.parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(file):
                file.rename(Path(tempfile.mkdtemp(prefix="changed-", dir=file.parent), file.name))
            files.write(file, pinned.content)
            file.chmod(pinned.mode)
        except OSError as error:
            raise SourceError(
                file, "changed during the run, and can't be put back: {error}", error=error
            ) from None
        restored.append(pinned.path)
    return restored
