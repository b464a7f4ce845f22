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


def changes_the_skill(finding: Finding) -> bool:
    """Its action is an edit of the skill, and not of a job, a key or a provider."""
    return finding.kind in _IN_THE_SKILL or (finding.kind == "unapplied" and not finding.job)


def judge_skill(
    skill: Health, findings: Sequence[Finding], recent: Recent, checked: int, *, is_dangerous: bool = False
) -> Verdict:
    """`findings` are its open ones, ranked. `checked` of its uses have facts that could show one."""
    if cause := next(filter(changes_the_skill, findings), None):
        return Verdict("fix", cause.title, cause.id)
    if not (skill.uses or skill.skipped):
        dead = next((finding for finding in findings if finding.kind == "dead_weight"), None)
        if dead:
            return Verdict("retire", note("in every prompt, and never loaded in a long history"), dead.id)
        return Verdict(None, note("never loaded, which alone is no proof that it can go"))
    if is_dangerous:
        return Verdict(None, note("an edit brought a dangerous command: skillgauge alerts"))
    is_sound = recent.finished >= _ENOUGH and recent.failed < _OFTEN * recent.finished
    if outside := next((one for one in findings if one.kind not in ("dead_weight", "idle_job")), None):
        return Verdict("keep" if is_sound else None, outside.title, outside.id)
    if skill.uses and not checked:
        return Verdict(None, note("none of its uses could be checked"))
    if recent.finished < _ENOUGH <= skill.uses:
        return Verdict(
            None,
            note(
                "only {finished} of its {uses} uses show whether it works",
                finished=recent.finished,
                uses=skill.uses,
            ),
        )
    if recent.finished < _ENOUGH:
        return Verdict(None, note("too few uses to say"))
    if not is_sound:
        failed, uses = recent
        return Verdict(
            None,
            note("no open finding, but {failed} of its last {uses} uses failed", failed=failed, uses=uses),
        )
    return Verdict("keep", note("no open finding in the {uses} uses that were checked", uses=checked))
