"""Tells when two skills of one name are one skill: in another home, under another agent, or moved."""

import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from skillgauge.skills.document import split_front

_IN_PLUGIN = re.compile(r"/plugins/cache/([^/]+/[^/]+)/[^/]+/(.+)")
_ALIKE = 0.4  # The share of their words that two texts of one skill have in common, at least.


class Sighting(NamedTuple):
    """A skill as one load or one folder shows it. `group` is the category or plugin in its name."""

    name: str
    digest: str | None
    text: str
    folder: str | None
    group: str = ""

    @property
    def place(self) -> str | None:
        """Its folder, unless that is relative to a project that we don't know."""
        return self.folder if self.folder and self.folder[0] != "." else None


class Namesake(NamedTuple):
    """A known skill of the same name, with the folders that it ran from and its latest text."""

    key: str
    folders: list[str]
    text: str | None


def plugin_place(folder: str) -> str | None:
    """Its market, its plugin and its path in there, which stay as an update moves it to a new folder."""
    found = _IN_PLUGIN.search(_slashed(folder))
    return f"{found[1]}/{found[2]}" if found else None


def most_alike(skill: Sighting, namesakes: Iterable[Namesake]) -> str | None:
    """The key of the one that it is, where neither folder nor text is known. None if it is none of them."""
    likeness = {}
    for other in namesakes:
        alike = _likeness(skill.text, other.text or skill.text)
        if not skill.place:  # Nothing says that it is another one.
            likeness[other.key] = alike + 1 if _is_in_group(other, skill.group) else alike
        elif not other.folders or (alike >= _ALIKE and not _lies_beside(other, skill.place)):
            likeness[other.key] = alike
    return max(likeness, key=likeness.__getitem__, default=None)


def free_key(name: str, folder: str, taken: Collection[str]) -> str:
    """The first of a name has the bare name, and later ones `name@place`."""
    folder = _IN_PLUGIN.sub(r"/\1", _slashed(folder))  # Named for the plugin, and not for its version.
    places = [part for part in reversed(folder.split("/")) if part not in ("", name, "skills")]
    numbers = range(2, len(taken) + 3)  # Enough for one to be free.
    keys = [name, *(f"{name}@{suffix}" for suffix in (*places, *numbers))]
    return next(key for key in keys if key not in taken)


def _is_in_group(skill: Namesake, group: str) -> bool:
    return bool(group) and any(f"/{group}/" in _slashed(folder) for folder in skill.folders)


def _lies_beside(skill: Namesake, folder: str) -> bool:
    """Two folders under one skills root are two skills, unless the old one has been moved away."""
    neighbours = (other for other in skill.folders if _root(other) == _root(folder))
    return any(os.path.isdir(other) or not os.path.isdir(folder) for other in neighbours)


def _root(folder: str) -> str:
    return _slashed(folder).rpartition("/skills/")[0]


def _slashed(folder: str) -> str:
    return folder.replace("\\", "/")


def _likeness(one: str, other: str) -> float:
    first, second = _words(one), _words(other)
    return len(first & second) / (len(first | second) or 1)


def _words(text: str) -> set[str]:
    """Of the body, since not every agent records the front matter. Chinese goes by pairs of characters."""
    return set(re.findall(r"[a-z0-9]+|[^\x00-\x7f]{2}", split_front(text)[1].lower()))
