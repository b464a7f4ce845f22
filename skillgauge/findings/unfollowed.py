"""A rule keeps being broken, a step that is owed keeps being left out, or the main step is never run."""

from collections.abc import Iterator

from skillgauge.findings.history import Seen, SkillHistory, in_several_conversations
from skillgauge.results import SUCCEEDED, Finding
from skillgauge.wording import Note, note

_BREACHES, _SKIPS = 2, 3


def unfollowed(history: SkillHistory) -> Iterator[Finding]:
    yield from _broken_rules(history)
    yield from _skipped_steps(history)
    yield from _unrun_last_steps(history)


def _broken_rules(history: SkillHistory) -> Iterator[Finding]:
    for seen in history.seen("breach").values():
        if len(seen) >= _BREACHES and in_several_conversations(seen):
            rule = seen[-1].fact.given
            title = note("the agent keeps breaking its rule against `{rule}`", rule=rule)
            action = note("Say beside the step what to do instead, or drop the rule if it is outdated.")
            yield _finding(history, seen, title, action, words=rule)


def _skipped_steps(history: SkillHistory) -> Iterator[Finding]:
    for seen in history.seen("skip").values():
        is_mostly_skipped = 2 * len(seen) > len(history.since_first(seen))
        if len(seen) >= _SKIPS and is_mostly_skipped and in_several_conversations(seen):
            step = seen[-1].fact.given
            title = note("the agent leaves out its step “{step}” more often than not", step=step)
            action = note("Say why the step is needed and when it applies, or drop it.")
            yield _finding(history, seen, title, action, words=step[:20])


def _unrun_last_steps(history: SkillHistory) -> Iterator[Finding]:
    """No use that succeeded ran it. One that often counts as skipped is left to that finding."""
    for key, seen in history.seen("unrun").items():
        if len(history.seen("skip").get(key, ())) >= _SKIPS:
            continue
        succeeded = sum(use.outcome in SUCCEEDED for use in history.since_first(seen))
        if len(seen) >= max(_SKIPS, succeeded) and in_several_conversations(seen):
            step = seen[-1].fact.given
            title = note("its last step “{step}” is never run", step=step)
            action = note("Narrow its description to the cases that it is for, or add the way that is taken.")
            yield _finding(history, seen, title, action, words=step[:20])


def _finding(history: SkillHistory, seen: list[Seen], title: Note, action: Note, *, words: str) -> Finding:
    """It is fixed once the `words` of the rule or step are gone from the skill."""
    finding = history.finding("unfollowed", seen, "model", title, action)
    if history.text and words not in history.text.replace("`", "").replace("**", ""):
        finding.state = "fixed"
    return finding
