"""Examines the installed skills with each sweep, and keeps copies of them."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from daemon.alerting import put_hazards
from daemon.copies import folders_in_use
from daemon.dead_weight import refresh_dead_weight
from daemon.examining import examine
from daemon.identity import installed_keys
from skillgauge.errors import SourceError
from skillgauge.redact import printable
from skillgauge.redact.credentials import credential_lines
from skillgauge.redact.quoting import masked_skill
from skillgauge.skills.catalog import SkillFile, read_skill, skill_folders
from skillgauge.skills.copies import Copies
from skillgauge.sources import Source
from skillgauge.sources.base import file_stamp
from skillgauge.trends.hazards import new_hazards
from store import alerts
from store.database import Store


def check_installed(store: Store, homes: Iterable[Source], *, thorough: bool = False) -> None:
    roots = {home: home.skill_roots() for home in homes}
    folders = list(skill_folders(root for own in roots.values() for root in own))
    stamps = {folder: file_stamp(folder / "SKILL.md") for folder in folders}
    _look_for_hazards(store, stamps)
    examine(store)
    for home, own in roots.items():
        if own:
            refresh_dead_weight(store, home, stamps, time.time(), thorough=thorough)
    with suppress(OSError, SourceError):  # A full disk holds up no news, and the next sweep tries again.
        Copies(store.folder).follow([*folders, *folders_in_use(store)])


def text_as_stored(skill: SkillFile) -> str:
    """With its secrets masked."""
    return masked_skill(printable(skill.canonical_text))


def _look_for_hazards(store: Store, stamps: dict[Path, str]) -> None:
    """A dangerous edit is news before the skill runs again, not after."""
    seen = alerts.last_seen_on_disk(store)
    changed = {folder: stamp for folder, stamp in stamps.items() if stamp != seen.get(printable(str(folder)))}
    present = {printable(str(folder)) for folder in stamps}
    gone = [folder for folder in seen.keys() - present if not os.path.exists(f"{folder}/SKILL.md")]
    if not (changed or gone):
        return
    with store.transaction():
        for removed in gone:
            alerts.drop_text_on_disk(store, removed)
        for folder, stamp in changed.items():
            _take_in(store, folder, stamp)


def _take_in(store: Store, folder: Path, stamp: str) -> None:
    """Stores the text that a skill has now, and an alert for each hazard that the last one lacked."""
    try:
        skill = read_skill(folder)
    except SourceError:
        return  # `lint` says why.
    text, credentials = text_as_stored(skill), credential_lines(printable(skill.canonical_text))
    old = alerts.swap_text_on_disk(store, printable(str(folder)), stamp, text, skill.name, credentials)
    if old is not None and old != text:
        (key,) = installed_keys(store, [skill])
        put_hazards(store, new_hazards(key, old, text, os.path.getmtime(folder / "SKILL.md")))
