"""Leads from a stored skill to its folders on this machine, and to the exact copies of its files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from skillgauge.skills.copies import Copies
from skillgauge.skills.snapshot import Copy
from skillgauge.trends.versions import Version, scripts_of
from store import skills
from store.database import Store


def folders_in_use(store: Store) -> list[Path]:
    """Where skills ran from. A project's own skills lie under no agent's home, and are known only so."""
    return list(filter(_is_local, map(Path, skills.used_folders(store))))


def installed_copies(store: Store, key: str) -> list[tuple[Path, str]]:
    """The folders that hold a skill now, each with the masked text that its findings were held against.

    A project's own skill lies under no home, and has the text that last ran.
    """
    if not (rows := skills.installed_texts(store, key)):
        last_run = skills.text_last_run(store, key) or ""
        rows = [(folder, last_run) for folder in skills.folders_of(store, key)]
    found = [(Path(folder), text) for folder, text in rows if text and text == rows[0][1]]
    return [(folder, text) for folder, text in found if _is_local(folder) and (folder / "SKILL.md").is_file()]


def _is_local(folder: Path) -> bool:
    """A transcript's word is no reason to call on another machine, as a UNC path would."""
    return folder.is_absolute() and not folder.drive.startswith("\\\\")


def exact_copy(store: Store, skill: str, version: Version) -> Copy | None:
    """A copy whose SKILL.md is this version's. Its `scripts` may still differ from `scripts_of(version)`.

    Several can fit, since some agents record no front matter. The best is from the skill's own folder, has
    the same scripts, and was in place when the version last ran.
    """
    fitting = [copy for copy in Copies(store.folder).all() if version.digest in copy.digests]
    if not fitting:
        return None
    own = set(map(Path, skills.folders_of(store, skill)))
    fitting = _preferring(fitting, lambda copy: Path(copy.folder) in own)
    if scripts := scripts_of(version):
        fitting = _preferring(fitting, lambda copy: copy.scripts == scripts)
    last_ran = version.points[-1].started_at if version.points else 0
    in_place = [copy for copy in fitting if copy.changed_at <= last_ran]
    return in_place[-1] if in_place else fitting[0]


def _preferring(copies: list[Copy], is_better: Callable[[Copy], bool]) -> list[Copy]:
    """The better ones, or all where none is."""
    return list(filter(is_better, copies)) or copies


@contextmanager
def forgetting_copies(store: Store) -> Iterator[None]:
    """The copies of the versions that the block removes from the store go with them."""
    before = skills.all_digests(store)
    yield
    Copies(store.folder).forget(before - skills.all_digests(store))
