"""Groups a skill's uses by the version that ran."""

import difflib
from collections.abc import Sequence

from msgspec import Struct

from skillgauge.errors import SkillgaugeError
from skillgauge.trends.figures import Point


class Version(Struct, eq=False):
    """`id` is the start of the text's digest, with the scripts' where only they changed."""

    id: str
    digest: str
    declared: str | None
    points: list[Point]


def version_ids(points: Sequence[Point]) -> list[str]:
    """The version of each use. Where its text or scripts were not seen, they are taken to be as last seen."""
    first: dict[str, str] = {}
    latest: dict[str, str] = {}
    ids, text = [], ""
    for point in points:
        text = (point.skill_digest or text)[:8]
        if point.scripts_digest:
            first.setdefault(text, point.scripts_digest)
            latest[text] = point.scripts_digest
        ids.append(text if latest.get(text) == first.get(text) else f"{text}+{latest[text][:4]}")
    return ids


def versions(points: Sequence[Point]) -> list[Version]:
    """In the order in which they first ran. `points` come oldest first."""
    found: dict[str, Version] = {}
    for point, name in zip(points, version_ids(points), strict=True):
        if name not in found:
            found[name] = Version(name, point.skill_digest or "", point.skill_version, [])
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
                f"{wanted!r} fits several versions; choose one of {', '.join(v.id for v in fits)}"
            )
    raise SkillgaugeError(
        f"no version {wanted!r} has run; there are: {', '.join(v.id for v in known) or 'none'}"
    )


def diff(old: str, new: str, context: int = 1) -> str:
    """A unified diff without its two header lines."""
    return "\n".join(list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=context))[2:])
