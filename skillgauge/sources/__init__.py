"""Finds agents' homes and opens them. Each agent has one reader, listed in `READERS`."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillgauge.errors import Problem, SourceError
from skillgauge.session import Session
from skillgauge.settings import Settings
from skillgauge.sources.base import Source, is_zeroed, real_path, unreadable
from skillgauge.sources.claude import home as claude_reader
from skillgauge.sources.codex import home as codex_reader
from skillgauge.sources.hermes import home as hermes_reader
from skillgauge.sources.transcripts import TRANSCRIPTS, first_bytes

__all__ = ["Source", "conversations", "find_homes", "open_home", "open_path"]

READERS = (codex_reader, claude_reader, hermes_reader)
_TRANSCRIPTS = (".json", *TRANSCRIPTS)


def find_homes(settings: Settings) -> list[Source]:
    """The homes in the settings and the usual places, and their profiles."""
    homes = [open_home(Path(path)) for path in settings.homes]
    homes += [home for reader in READERS for home in reader.usual_homes()]
    homes += [profile for home in homes for profile in hermes_reader.profiles(home.path)]
    return list({home.path: home for home in homes}.values())


def open_home(path: Path) -> Source:
    """A folder that shows no sign of another agent is taken for a Hermes home that has no history yet."""
    path = real_path(path)
    reader = next((reader for reader in READERS if reader.is_home(path)), hermes_reader)
    home: Source = reader.open_home(path)
    return home


def open_path(path: Path) -> list[Source]:
    """Whatever a user may name: a home, one file, or a folder with either somewhere inside."""
    path = real_path(path)
    if os.path.isdir(path):
        if found := list(_search(path)):
            return found
        raise SourceError(path, "holds no agent's home or transcript")
    try:
        path.stat()
    except OSError as error:
        [problem] = unreadable(path, error) or [Problem(path, "no such file or folder")]
        raise SourceError(path, problem.cause) from None
    if opened := _open_files([path]):
        return opened
    raise SourceError(path, "not a transcript that skillgauge knows, or not saved as UTF-8")


def reopen(path: Path) -> Source:
    """The source that has this `path`."""
    try:
        found = [source for source in open_path(path) if source.path == path]
    except SourceError:
        found = []
    return found[0] if found else open_home(path)


def conversations(source: Source, *, whole: bool = False) -> Iterator[Session]:
    """Each conversation of a source once. One that can't be read is added to its problems."""
    seen: set[str] = set()
    try:
        for revision in sorted(source.revisions(), key=lambda revision: revision.started_at):
            try:
                session = None if revision.key in seen else source.read(revision.key, whole=whole, once=whole)
            except SourceError as error:
                source.problems.append(Problem.of(error))
                continue
            if session and session.id not in seen:
                seen.update(part for member in session.family() for part in member.parts)
                yield session
    finally:
        source.close()


def _search(top: Path) -> Iterator[Source]:
    shut: list[OSError] = []
    for folder, inner, names in os.walk(top, onerror=shut.append):
        path = Path(folder)
        inner[:] = sorted(name for name in inner if name not in (".git", "node_modules", ".venv"))
        if any(reader.is_home(path) for reader in READERS):
            inner.clear()
            yield open_home(path)
            yield from hermes_reader.profiles(path)
        else:
            yield from _open_files([path / name for name in sorted(names) if name.endswith(_TRANSCRIPTS)])
    yield from (open_home(Path(error.filename)) for error in shut)  # It may be one, and names the cause.


def _open_files(files: list[Path]) -> list[Source]:
    """The files lie in one folder. Those that no reader knows are left out."""
    own: dict[int, list[Path]] = {}
    damaged = []
    for file in filter(os.path.isfile, files):
        try:
            start = first_bytes(file, 2**16)
            zeroed = file.suffix == ".jsonl" and is_zeroed(file)
        except OSError:
            damaged.append(hermes_reader.open_damaged(file))
            continue
        for position, reader in enumerate(READERS):
            if reader.recognises(file, start):
                own.setdefault(position, []).append(file)
                break
        else:
            damaged += [hermes_reader.open_damaged(file)] if zeroed else []
    return [*(READERS[position].open_files(known) for position, known in own.items()), *damaged]
