"""Finds a past version of a skill, and writes its exact SKILL.md."""

import math
import stat
from pathlib import Path

from skillgauge import files
from skillgauge.errors import SkillgaugeError
from skillgauge.skills.catalog import scripts_digest
from skillgauge.skills.copies import Copies
from skillgauge.skills.snapshot import Copy
from skillgauge.trends.versions import Version, pick_version, scripts_of
from skillgauge.wording import note

_NEVER_SEEN = note("no sweep saw it installed, or its copy has since been dropped")


def pick_seen(ran: list[Version], texts: dict[str, str], wanted: str) -> Version:
    """Among those that ran, and those of `texts` that were only read."""
    only_read = [Version(d[:8], d, None, []) for d in texts if all(version.digest != d for version in ran)]
    return pick_version(ran + only_read, wanted)


def restore(copies: Copies, version: Version, copy: Copy | None, output: Path) -> tuple[files.Saved, bool]:
    """Also says whether the scripts beside it are another version's.

    The stored text won't do: it is masked, and lacks paths, line ends and maybe front matter.
    """
    if copy is None or "SKILL.md" not in copy.files:
        raise SkillgaugeError(
            "Nothing was written: there is no exact copy of version {version}, since {why}. Without -o, "
            "--show prints its text for reading.",
            version=version.id,
            why=copy.left_out["SKILL.md"] if copy else _NEVER_SEEN,
        )
    private = not copy.files["SKILL.md"].mode & stat.S_IROTH
    saved = files.save(output, copies.read(copy, "SKILL.md"), private=private)
    ran_with = scripts_of(version) or copy.scripts
    is_a_skill = output.name == "SKILL.md"
    return saved, is_a_skill and ran_with not in (None, scripts_digest(str(output.parent), math.inf))
