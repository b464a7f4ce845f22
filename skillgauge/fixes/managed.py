"""Tells a skill that something else installed, and will overwrite at its next update."""

import json
import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import read_text
from skillgauge.sources.values import Json, mapping, text
from skillgauge.wording import Note, note

_LARGEST = 2**22
_HOME_SIGNS = ("config.yaml", "state.db", "sessions", "projects")


def managed(folder: Path) -> Note | None:
    """Why it must not be edited in place. A link to such a skill is that skill."""
    for place in (folder, Path(os.path.realpath(folder))):
        if source := _plugin(place) or _hub(place):
            return note(
                "This skill comes from {source}, whose next update would overwrite an edit. "
                "Send the patch upstream.",
                source=excerpt(source, 120),
            )
    return None


def _plugin(folder: Path) -> str | None:
    if folder.parent.name == ".system":
        return "Codex"
    for inner, outer in pairwise((folder, *folder.parents)):
        if outer.name == "plugins" and any((outer.parent / sign).exists() for sign in _HOME_SIGNS):
            parts = folder.relative_to(outer).parts
            return "@".join(parts[2:0:-1]) if inner.name == "cache" else inner.name
    return None


def _hub(folder: Path) -> str | None:
    """Hermes's hub lists its skills by path, and the `skills` installer by name."""
    for root in folder.parents:
        for entry in map(mapping, mapping(_read(root / ".hub" / "lock.json").get("installed")).values()):
            if root / text(entry.get("install_path")) == folder:
                return text(entry.get("identifier")) or text(entry.get("source")) or "Skills Hub"
    shared = mapping(_read(folder.parent.parent / ".skill-lock.json").get("skills"))
    return (text(mapping(shared[folder.name]).get("source")) or "skills") if folder.name in shared else None


def _read(file: Path) -> Json:
    with suppress(SourceError, ValueError, RecursionError):
        return mapping(json.loads(read_text(file, _LARGEST)))
    return {}
