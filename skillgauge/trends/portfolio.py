"""Keep, fix or retire, with the reason. A verdict follows from the skill's open findings."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from skillgauge.results import Finding
from skillgauge.trends.health import Health
from skillgauge.wording import Note, note

RECENT = 30
_ENOUGH = 5
_OFTEN = 0.25
_IN_THE_SKILL = ("broken_step", "unfollowed", "corrected", "regression", "secret")


class Verdict(Struct):
    """`verdict` is None where too little is known. `finding` is the id of the one that gave the reason."""

    verdict: Literal["keep", "fix", "retire"] | None
    reason: Note
    finding: str | None = None


class Recent(NamedTuple):
    """Of a skill's latest uses that were checked and decided, without the environment's failures."""

    failed: int = 0
    finished: int = 0

    @property
    def is_sound(self) -> bool:
        """There are enough to say, and few of them failed."""
        return self.finished >= _ENOUGH and self.failed < _OFTEN * self.finished


def changes_the_skill(finding: Finding) -> bool:
    """Its action is an edit of the skill, and not of a job, a key or a provider."""
    return finding.kind in _IN_THE_SKILL or (finding.kind == "unapplied" and not finding.job)


def judge_skill(
    skill: Health, findings: Sequence[Finding], recent: Recent, checked: int, *, is_dangerous: bool = False
) -> Verdict:
    """`findings` are its open ones, ranked. `checked` of its uses have facts that could show one."""
    for finding in findings:
        if changes_the_skill(finding):
            return Verdict("fix", finding.title, finding.id)
    if not (skill.uses or skill.skipped):
        return _of_never_loaded(findings)
    if is_dangerous:
        return Verdict(None, note("an edit brought a dangerous command: skillgauge alerts"))
    for finding in findings:
        if finding.kind not in ("dead_weight", "idle_job"):  # These say nothing of how well it works.
            return Verdict("keep" if recent.is_sound else None, finding.title, finding.id)
    return _without_findings(skill.uses, recent, checked)


def _of_never_loaded(findings: Sequence[Finding]) -> Verdict:
    for finding in findings:
        if finding.kind == "dead_weight":
            return Verdict("retire", note("in every prompt, and never loaded in a long history"), finding.id)
    return Verdict(None, note("never loaded, which alone is no proof that it can go"))


def _without_findings(uses: int, recent: Recent, checked: int) -> Verdict:
    """That nothing was found is a reason to keep it only where enough uses could have shown a fault."""
    if uses and not checked:
        return Verdict(None, note("none of its uses could be checked"))
    if recent.is_sound:
        return Verdict("keep", note("no open finding in the {uses} uses that were checked", uses=checked))
    failed, finished = recent
    if finished >= _ENOUGH:
        doubt = note(
            "no open finding, but {failed} of its last {uses} uses failed", failed=failed, uses=finished
        )
    elif uses >= _ENOUGH:
        doubt = note("only {finished} of its {uses} uses show whether it works", finished=finished, uses=uses)
    else:
        doubt = note("too few uses to say")
    return Verdict(None, doubt)
