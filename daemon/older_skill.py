"""The skill that `benchmark --against` names, as it really was."""

import math
from pathlib import Path

from daemon.copies import exact_copy
from daemon.history import points_of
from daemon.restoring import pick_seen
from skillgauge.errors import SkillgaugeError
from skillgauge.lab.trial import NOT_SHIPPED, Bundle
from skillgauge.redact import MASK
from skillgauge.skills.catalog import SkillFile, read_skill, scripts_digest
from skillgauge.skills.copies import Copies
from skillgauge.skills.document import MAX_SKILL_CHARS, SKILL_DIR, split_front
from skillgauge.skills.snapshot import Copy, list_files
from skillgauge.trends.versions import Version, scripts_of, versions
from store.database import Store
from store.history import texts_of


def older_skill(store: Store, key: str, file: SkillFile, wanted: str, agent: str) -> Bundle:
    """Refuses where a mix of old and new files would pass for that version."""
    path = Path(wanted).expanduser()
    folder = path.parent if path.name == "SKILL.md" else path
    if (folder / "SKILL.md").is_file():
        return Bundle.of(read_skill(folder.resolve()))
    if path.is_dir():
        raise SkillgaugeError("{path}: holds no SKILL.md", path=path)
    texts = texts_of(store, key)
    version = pick_seen(versions(points_of(store, key)), texts, wanted)
    if (copy := exact_copy(store, key, version)) and _is_whole(copy, version):
        return _from_copy(Copies(store.folder), copy, file)
    return _from_text(texts.get(version.digest, ""), version, file, wanted, agent)


def _from_text(text: str, version: Version, file: SkillFile, wanted: str, agent: str) -> Bundle:
    """Today's files with the text that history has, if that is exact and the scripts are unchanged."""
    if not text or MASK in text or len(text) >= MAX_SKILL_CHARS:
        raise SkillgaugeError(
            "history does not hold the exact text of {wanted!r}; give that version's folder", wanted=wanted
        )
    if scripts_of(version) != scripts_digest(str(file.folder), math.inf):
        raise SkillgaugeError(
            "history does not hold the scripts of {wanted!r}; give that version's folder", wanted=wanted
        )
    (its_front, _), (front, _) = split_front(text), split_front(file.text)
    if its_front is None and front:
        text = f"---\n{front.strip()}\n---\n\n{text}"  # Some agents load a skill without its front matter.
    return Bundle.of(file, text.replace(SKILL_DIR, "${CLAUDE_SKILL_DIR}") if agent == "claude-code" else text)


def _is_shipped(name: str) -> bool:
    return name.partition("/")[0] not in NOT_SHIPPED


def _is_whole(copy: Copy, version: Version) -> bool:
    has_its_scripts = scripts_of(version) in (None, copy.scripts)
    return has_its_scripts and copy.listed_all and not any(map(_is_shipped, copy.left_out))


def _from_copy(copies: Copies, copy: Copy, file: SkillFile) -> Bundle:
    """A copy holds instructions and code. Data, such as images, is today's."""
    listing = list_files(str(file.folder))
    replaced = listing.files if listing else {}
    data = {name: content for name, content in Bundle.of(file).files.items() if name not in replaced}
    return Bundle(
        file.name, data | {name: copies.read(copy, name) for name in filter(_is_shipped, copy.files)}
    )
