"""The daemon's log, where no service manager keeps one."""

from pathlib import Path
from typing import TextIO

_LONGEST = 5 * 2**20


def open_log(file: Path) -> TextIO:
    """For the owner alone. One that has grown long is begun anew."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    return file.open("w" if file.stat().st_size > _LONGEST else "a", encoding="utf-8")
