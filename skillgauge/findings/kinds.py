"""Every kind of finding. A new one is listed here."""

from collections.abc import Callable, Iterable, Sequence

from skillgauge.findings.broken_step import broken_steps
from skillgauge.findings.corrected import corrected
from skillgauge.findings.history import SkillHistory
from skillgauge.findings.idle_job import idle_jobs
from skillgauge.findings.missing_skill import missing_skill
from skillgauge.findings.outage import outages
from skillgauge.findings.prerequisite import prerequisites
from skillgauge.findings.regression import regressions
from skillgauge.findings.secret import secret
from skillgauge.findings.unapplied import unapplied
from skillgauge.findings.unfollowed import unfollowed
from skillgauge.results import Finding, Run

_OF_A_SKILL: tuple[Callable[[SkillHistory], Iterable[Finding]], ...] = (
    *(broken_steps, prerequisites, unfollowed, corrected),
    *(regressions, missing_skill, unapplied, secret),
)


def of_skill(history: SkillHistory) -> list[Finding]:
    return [finding for kind in _OF_A_SKILL for finding in kind(history)]


def of_runs(runs: Sequence[Run]) -> list[Finding]:
    """`runs` come oldest first."""
    return [*idle_jobs(runs), *outages(runs)]
