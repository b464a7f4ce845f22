"""From the paths that are given to `lint` to the skills that they belong to."""

import os
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.redact import redact
from skillgauge.skills.catalog import SkillFile, read_skill, skill_folders
from skillgauge.wording import Lang


def skills_at(
    paths: tuple[Path, ...], lang: Lang, *, skip_other_files: bool
) -> tuple[list[SkillFile], list[str]]:
    """Each skill once, and a message for each path or skill that can't be read."""
    folders: dict[str, Path] = {}
    skills, errors = [], []
    for path in paths:
        if not os.path.lexists(path):
            errors.append(f"{path}: no such file or folder")
        elif not (found := _folders(path)) and not skip_other_files:
            errors.append(f"{path}: no SKILL.md (spelled so) in it or in a folder above it")
        else:
            folders |= {os.path.realpath(folder): folder for folder in found}
    for folder in folders.values():
        try:
            skills.append(read_skill(folder if folder.name not in ("", "..") else folder.resolve()))
        except SourceError as error:
            errors.append(error.render(lang))
    return skills, [redact(error) for error in errors]


def _folders(path: Path) -> list[Path]:
    if path.is_dir() and (below := list(skill_folders([path]))):
        return below
    above = (
        (*path.parents, *Path(os.path.abspath(path)).parents)
        if ".." not in path.parts
        else path.resolve().parents
    )
    return [folder for folder in above if os.path.lexists(folder / "SKILL.md")][:1]
