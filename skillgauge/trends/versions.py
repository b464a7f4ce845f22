"""Groups a skill's uses by the version that ran."""

import difflib
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from skillgauge.errors import SkillgaugeError
from skillgauge.skills.document import split_front
from skillgauge.skills.sameness import same_file
from skillgauge.tallies import Point
from skillgauge.wording import note

_COMPARED = 20  # The latest versions, which a new text is held against.


class Version(Struct, eq=False):
    """`id` is the start of the text's digest, with the scripts' where only they changed."""

    id: str
    digest: str
    declared: str | None
    points: list[Point]


class Difference(NamedTuple):
    """`scripts` only where both versions' scripts were seen, and differ."""

    diff: str
    scripts: bool


def as_written(points: Sequence[Point], texts: Mapping[str, str]) -> list[Point]:
    """Gives one digest to the texts that are one SKILL.md, loaded in different ways. It is the first to run.

    A text without front matter may fit several files that differ only there, and goes with the latest.
    """
    names: dict[str, str] = {}
    groups: dict[str, list[str]] = {}  # The texts of each version, by its digest.
    for digest in dict.fromkeys(point.skill_digest for point in points):
        if digest and (text := texts.get(digest)):
            latest = islice(reversed(groups), _COMPARED)
            fitting = (name for name in latest if all(same_file(text, t) for t in groups[name]))
            names[digest] = next(fitting, digest)
            groups.setdefault(names[digest], []).append(text)
    renamed: dict[str | None, str] = {digest: name for digest, name in names.items() if digest != name}
    return [
        p._replace(skill_digest=renamed[p.skill_digest]) if p.skill_digest in renamed else p for p in points
    ]


def difference(points: Sequence[Point], before: int, after: int, texts: Mapping[str, str]) -> Difference:
    """Between the versions of two uses, given by position, even where these uses did not show their text."""
    ids, known = version_ids(points), {version.id: version for version in _grouped(points)}
    sides = known[ids[before]], known[ids[after]]
    old, new = (texts.get(version.digest) for version in sides)
    scripts = [scripts_of(version) for version in sides]
    return Difference(diff(old, new) if old and new else "", all(scripts) and scripts[0] != scripts[1])


def version_ids(points: Sequence[Point]) -> list[str]:
    """The version of each use. Text or scripts that were not seen are taken to be as last, or first, seen."""
    first: dict[str, str] = {}
    latest: dict[str, str] = {}
    ids, text = [], next((point.skill_digest for point in points if point.skill_digest), "")
    for point in points:
        text = (point.skill_digest or text)[:8]
        if point.scripts_digest:
            first.setdefault(text, point.scripts_digest)
            latest[text] = point.scripts_digest
        ids.append(text if latest.get(text) == first.get(text) else f"{text}+{latest[text][:4]}")
    return ids


def versions(points: Sequence[Point]) -> list[Version]:
    """In the order in which they first ran. `points` come oldest first.

    A use whose text was not seen is in none: it may as well have run the next one.
    """
    return _grouped([point for point in points if point.skill_digest])


def last_to_run(points: Sequence[Point]) -> str:
    """The id of one of `versions`, or empty where there is none."""
    return "".join(version_ids([point for point in points if point.skill_digest])[-1:])


def _grouped(points: Sequence[Point]) -> list[Version]:
    found: dict[str, Version] = {}
    for point, name in zip(points, version_ids(points), strict=True):
        if name not in found:
            found[name] = Version(name, "", point.skill_version, [])
        found[name].digest = found[name].digest or point.skill_digest or ""
        found[name].points.append(point)
    return list(found.values())


def pick_version(known: Sequence[Version], wanted: str) -> Version:
    """By id or its start, by declared version, or by position as `#1`."""
    wanted = wanted.strip()
    for fits in (
        [v for at, v in enumerate(known, start=1) if wanted in (v.id, f"#{at}")],
        [v for v in known if v.declared and v.declared.removeprefix("v") == wanted.removeprefix("v")],
        [v for v in known if len(wanted) > 3 and v.digest.startswith(wanted.lower())],
    ):
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise SkillgaugeError(
                "{wanted!r} fits several versions; choose one of {names}",
                wanted=wanted,
                names=", ".join(v.id for v in fits),
            )
    raise SkillgaugeError(
        "no version {wanted!r} has run; there are: {names}",
        wanted=wanted,
        names=", ".join(v.id for v in known) or note("none"),
    )


def diff(old: str, new: str, context: int = 1) -> str:
    """A unified diff without its two header lines. Front matter that only one side recorded is left out."""
    (old_front, old_body), (new_front, new_body) = split_front(old), split_front(new)
    if old and new and (old_front is None) != (new_front is None):
        old, new = old_body.strip(), new_body.strip()
    return "\n".join(list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=context))[2:])


def scripts_of(version: Version) -> str | None:
    """The digest of the scripts that it ran with, where they were seen."""
    return next((point.scripts_digest for point in reversed(version.points) if point.scripts_digest), None)
