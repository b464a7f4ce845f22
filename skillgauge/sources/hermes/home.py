"""Finds Hermes's homes and profiles, and tells its loose files."""

import os
from pathlib import Path

from skillgauge.errors import Problem
from skillgauge.sources.base import Source, list_folder
from skillgauge.sources.hermes.forms import form_of
from skillgauge.sources.hermes.source import HermesSource

_SQLITE = b"SQLite format 3\x00"


def is_home(path: Path) -> bool:
    has_settings = os.path.isfile(path / "config.yaml") and os.path.isdir(path / "skills")
    return has_settings or os.path.exists(path / "state.db")


def _may_be_home(path: Path) -> bool:
    """For a place where only homes are kept. One that is shut is opened all the same, and says so."""
    return is_home(path) or (os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK))


def open_home(path: Path) -> Source:
    def list_files(problems: list[Problem]) -> list[Path]:
        inside = list_folder(path, problems)
        if path / "profiles" in inside:
            list_folder(path / "profiles", problems)
        files = list_folder(path / "sessions", problems) if path / "sessions" in inside else []
        return [file for file in files if file.suffix in (".json", ".jsonl")]

    return HermesSource(path, path / "state.db", list_files)


def usual_homes() -> list[Source]:
    if chosen := os.environ.get("HERMES_HOME"):
        places = [Path(os.path.expanduser(chosen))]
    else:
        places = [Path.home() / ".hermes", *filter(_may_be_home, sorted(Path.home().glob(".hermes-*")))]
        if local := os.environ.get("LOCALAPPDATA"):
            places.append(Path(local) / "hermes")
    return [open_home(place.resolve()) for place in places if os.path.isdir(place)]


def profiles(home: Path) -> list[Source]:
    return [open_home(path.resolve()) for path in list_folder(home / "profiles", []) if _may_be_home(path)]


def recognises(file: Path, start: bytes) -> bool:
    return start.startswith(_SQLITE) or file.suffix == ".db" or form_of(file, start) is not None


def open_files(files: list[Path]) -> Source:
    """A `state.db` stands for its whole home."""
    first = files[0]
    with first.open("rb") as stream:
        is_database = first.suffix == ".db" or stream.read(len(_SQLITE)) == _SQLITE
    if not is_database:
        return HermesSource(first if len(files) == 1 else first.parent, None, lambda _: files)
    return open_home(first.parent) if first.name == "state.db" else HermesSource(first, first, lambda _: [])


def open_damaged(file: Path) -> Source:
    """A file that can't be told from its start. All that its source does is to name the cause."""
    return HermesSource(file, None, lambda _: [file])
