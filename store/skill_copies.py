"""Leads from a stored version of a skill to the exact copy of its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillgauge.skills.copies import Copies
from skillgauge.skills.snapshot import Copy
from skillgauge.trends.versions import Version
from store.database import Store


def folders_in_use(store: Store) -> list[Path]:
    """Where skills ran from. A project's own skills lie under no agent's home, and are known only so."""
    query = """SELECT DISTINCT folder FROM skill_folders AS known
        WHERE EXISTS (SELECT 1 FROM uses WHERE skill = known.skill AND skipped IS NULL)"""
    return list(filter(_is_local, (Path(folder) for (folder,) in store.rows(query))))


def installed_copies(store: Store, key: str) -> list[tuple[Path, str]]:
    """The folders that hold a skill now, each with the masked text that its findings were held against.

    A project's own skill lies under no home, and has the text that last ran.
    """
    query = """SELECT folder, text FROM installed LEFT JOIN skill_folders USING (name, folder)
        WHERE name = coalesce((SELECT name FROM skills WHERE key = ?1), ?1) AND coalesce(skill, ?1) = ?1
        ORDER BY skill IS NULL, folder"""
    if not (rows := store.rows(query, key)):
        last_run = """SELECT text FROM uses JOIN versions USING (skill)
            WHERE digest = skill_digest AND skill = ?1 AND origin IS NULL ORDER BY started_at DESC LIMIT 1"""
        rows = store.rows(f"SELECT folder, ({last_run}) FROM skill_folders WHERE skill = ?1", key)
    found = [(Path(folder), text) for folder, text in rows if text and text == rows[0][1]]
    return [(folder, text) for folder, text in found if _is_local(folder) and (folder / "SKILL.md").is_file()]


def _is_local(folder: Path) -> bool:
    """A transcript's word is no reason to call on another machine, as a UNC path would."""
    return folder.is_absolute() and not folder.drive.startswith("\\\\")


def scripts_of(version: Version) -> str | None:
    """The digest of the scripts that it ran with, where they were seen."""
    return next((point.scripts_digest for point in reversed(version.points) if point.scripts_digest), None)


def exact_copy(store: Store, skill: str, version: Version) -> Copy | None:
    """A copy whose SKILL.md is this version's. Its `scripts` may still differ from `scripts_of(version)`.

    Several can fit, since some agents record no front matter. The best is from the skill's own folder, has
    the same scripts, and was in place when the version last ran.
    """
    fitting = [copy for copy in Copies(store.folder).all() if version.digest in copy.digests]
    own = {Path(one) for (one,) in store.rows("SELECT folder FROM skill_folders WHERE skill = ?", skill)}
    fitting = [copy for copy in fitting if Path(copy.folder) in own] or fitting
    if scripts := scripts_of(version):
        fitting = [copy for copy in fitting if copy.scripts == scripts] or fitting
    last_ran = version.points[-1].started_at if version.points else 0
    in_place = [copy for copy in fitting if copy.changed_at <= last_ran]
    return in_place[-1] if in_place else next(iter(fitting), None)


@contextmanager
def forgetting_copies(store: Store) -> Iterator[None]:
    """The copies of the versions that the block removes from the store go with them."""
    query = "SELECT digest FROM versions"
    before = set(store.rows(query))
    yield
    Copies(store.folder).forget({digest for (digest,) in before - set(store.rows(query))})
