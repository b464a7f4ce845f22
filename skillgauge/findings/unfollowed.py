"""A rule keeps being broken, a step that is owed keeps being left out, or the main step is never run."""

from collections.abc import Iterator

from skillgauge.findings.history import SkillHistory, in_several_conversations
from skillgauge.results import SUCCEEDED, Finding
from skillgauge.wording import note

_BREACHES, _SKIPS = 2, 3


def unfollowed(history: SkillHistory) -> Iterator[Finding]:
    for seen in history.seen("breach").values():
        rule = seen[-1].fact.given
        if len(seen) >= _BREACHES and in_several_conversations(seen):
            title = note("the agent keeps breaking its rule against `{rule}`", rule=rule)
            action = note("Say beside the step what to do instead, or drop the rule if it is outdated.")
            yield _unless_gone(history.finding("unfollowed", seen, "model", title, action), rule, history)
    for seen in history.seen("skip").values():
        step = seen[-1].fact.given
        if len(seen) >= _SKIPS and 2 * len(seen) > len(history.since_first(seen)):
            title = note("the agent leaves out its step “{step}” more often than not", step=step)
            action = note("Say why the step is needed and when it applies, or drop it.")
            yield _unless_gone(
                history.finding("unfollowed", seen, "model", title, action), step[:20], history
            )
    for seen in history.seen("unrun").values():
        finished = [use for use in history.since_first(seen) if use.outcome in SUCCEEDED]
        is_told = (
            seen[0].fact.key in history.seen("skip") and len(history.seen("skip")[seen[0].fact.key]) >= _SKIPS
        )
        if len(seen) >= max(_SKIPS, len(finished)) and in_several_conversations(seen) and not is_told:
            step = seen[-1].fact.given
            title = note("its last step “{step}” is never run", step=step)
            action = note("Narrow its description to the cases that it is for, or add the way that is taken.")
            yield _unless_gone(
                history.finding("unfollowed", seen, "model", title, action), step[:20], history
            )


def _unless_gone(finding: Finding, words: str, history: SkillHistory) -> Finding:
    if history.text and words not in history.text.replace("`", "").replace("**", ""):
        finding.state = "fixed"
    return finding
