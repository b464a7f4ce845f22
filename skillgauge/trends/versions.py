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
    renamed: dict[str | None, str] = {}
    groups: dict[str, list[str]] = {}  # The texts of each version, by its digest.
    for digest in dict.fromkeys(point.skill_digest for point in points):
        if not digest or not texts.get(digest):
            continue
        name = _latest_fitting(texts[digest], groups) or digest
        groups.setdefault(name, []).append(texts[digest])
        if name != digest:
            renamed[digest] = name
    return [
        p._replace(skill_digest=renamed[p.skill_digest]) if p.skill_digest in renamed else p for p in points
    ]


def _latest_fitting(text: str, groups: dict[str, list[str]]) -> str | None:
    """The digest of the latest version whose texts are all the same file as this one."""
    for name in islice(reversed(groups), _COMPARED):
        if all(same_file(text, other) for other in groups[name]):
            return name
    return None


def difference(points: Sequence[Point], before: int, after: int, texts: Mapping[str, str]) -> Difference:
    """Between the versions of two uses, given by position, even where these uses did not show their text."""
    ids, known = version_ids(points), {version.id: version for version in _grouped(points)}
    old, new = known[ids[before]], known[ids[after]]
    old_text, new_text = texts.get(old.digest), texts.get(new.digest)
    old_scripts, new_scripts = scripts_of(old), scripts_of(new)
    return Difference(
        diff=diff(old_text, new_text) if old_text and new_text else "",
        scripts=bool(old_scripts and new_scripts) and old_scripts != new_scripts,
    )


def version_ids(points: Sequence[Point]) -> list[str]:
    """The version of each use. Text or scripts that were not seen are taken to be as last, or first, seen."""
    first: dict[str, str] = {}  # The scripts that each text was first seen with.
    latest: dict[str, str] = {}
    ids = []
    text = next((point.skill_digest for point in points if point.skill_digest), "")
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
    ids = version_ids([point for point in points if point.skill_digest])
    return ids[-1] if ids else ""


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
    fits = _called(known, wanted)
    if len(fits) == 1:
        return fits[0]
    if fits:
        names = ", ".join(version.id for version in fits)
        raise SkillgaugeError(
            "{wanted!r} fits several versions; choose one of {names}", wanted=wanted, names=names
        )
    raise SkillgaugeError(
        "no version {wanted!r} has run; there are: {names}",
        wanted=wanted,
        names=", ".join(version.id for version in known) or note("none"),
    )


def _called(known: Sequence[Version], wanted: str) -> list[Version]:
    """Those that the most exact reading of `wanted` fits. A digest's start needs four characters."""
    if exact := [v for at, v in enumerate(known, start=1) if wanted in (v.id, f"#{at}")]:
        return exact
    number = wanted.removeprefix("v")
    if declared := [v for v in known if v.declared and v.declared.removeprefix("v") == number]:
        return declared
    if len(wanted) < 4:
        return []
    return [v for v in known if v.digest.startswith(wanted.lower())]


def diff(old: str, new: str, context: int = 1) -> str:
    """A unified diff without its two header lines. Front matter that only one side recorded is left out."""
    (old_front, old_body), (new_front, new_body) = split_front(old), split_front(new)
    if old and new and (old_front is None) != (new_front is None):
        old, new = old_body.strip(), new_body.strip()
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=context)
    return "\n".join(islice(lines, 2, None))


def scripts_of(version: Version) -> str | None:
    """The digest of the scripts that it ran with, where they were seen."""
    return next((point.scripts_digest for point in reversed(version.points) if point.scripts_digest), None)
