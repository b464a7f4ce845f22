"""Puts drafted cases in a skill's `evals/`, and never in place of a file that is there."""

from collections.abc import Callable, Iterator
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.cases import CHECKUP, FROM_USES
from skillgauge.lab.checkup.results import Drafted
from skillgauge.lab.drafts import Draft, History, first_drafts, save_drafts
from skillgauge.skills.catalog import SkillFile


def draft_first(
    skills: dict[str, SkillFile], history_of: Callable[[str, SkillFile], History], *, is_named: bool
) -> Iterator[Drafted]:
    """Of skills that nobody named, only for those with a history and no cases."""
    for key, skill in skills.items():
        file, own = skill.folder / "evals" / CHECKUP[0], history_of(key, skill)
        uses = sum(not use.skipped for use, _ in own)
        if is_named or (uses and not file.exists()):
            yield _save(key, file, first_drafts(skill, own), uses)


def add_drafts(key: str, skill: SkillFile, origin: str, drafts: list[Draft]) -> Drafted:
    """`origin` is the id of the use or finding that they come from."""
    if (file := skill.folder / "evals" / CHECKUP[0]).exists():
        file = file.with_name(FROM_USES.format(origin))
    return _save(key, file, drafts, len(drafts))


def _save(key: str, file: Path, drafts: list[Draft], uses: int) -> Drafted:
    if file.exists():
        raise SkillgaugeError("{path} exists already, and is left as it is.", path=file)
    save_drafts(file, drafts)
    return Drafted(key, str(file), len(drafts), uses)
