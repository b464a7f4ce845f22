"""Critical lint findings that an edit brought in."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from skillgauge.results import Alert
from skillgauge.skills.document import digest
from skillgauge.tallies import Point
from skillgauge.trends.versions import diff
from skillgauge.wording import note

_MOST_VERSIONS = 20


def new_hazards(skill: str, old: str, new: str, at: float) -> list[Alert]:
    """The id goes by the finding, so one seen on disk and then in a use is one alert."""
    from skillgauge.lint import lint_text

    found = [finding for finding in lint_text(new) if finding.severity == "critical"]
    known = {finding.evidence for finding in lint_text(old)} if found else set()
    return [
        Alert(
            digest(skill, "lint", finding.evidence, size=12),
            skill,
            "lint",
            at,
            at,
            [
                note(
                    "{skill} has a dangerous command after the edit of {date}: {evidence}",
                    evidence=finding.evidence,
                )
            ],
            diff(old, new),
        )
        for finding in found
        if finding.evidence not in known
    ]


def hazards_between_versions(skill: str, points: Sequence[Point], texts: Mapping[str, str]) -> list[Alert]:
    first_ran: dict[str, float] = {}
    for point in points:
        if point.skill_digest and point.skill_digest in texts:
            first_ran.setdefault(point.skill_digest, point.started_at)
    pairs = pairwise(list(first_ran)[-_MOST_VERSIONS:])
    return [
        alert for old, new in pairs for alert in new_hazards(skill, texts[old], texts[new], first_ran[new])
    ]
