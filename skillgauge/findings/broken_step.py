"""A command, path or file from the skill's text keeps failing, whether the agent works round it or not."""

from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff

from skillgauge.findings.history import Seen, SkillHistory, in_several_conversations
from skillgauge.redact import excerpt
from skillgauge.results import Change, Finding
from skillgauge.wording import Note, note

_PROVEN, _SUSPECTED = 2, 3  # Uses needed where one use can show the skill's fault, and where none can.


def broken_steps(history: SkillHistory) -> Iterator[Finding]:
    for seen in history.seen("broken").values():
        needed = _PROVEN if any(one.fact.rule for one in seen) else _SUSPECTED
        if len(seen) < needed or not in_several_conversations(seen):
            continue
        given = [one.fact.given for one in seen if one.fact.given]
        standing = [command for command in given if command in history.text]
        is_mended = bool(given and history.text) and not standing
        change = None if is_mended else _change(seen, history.text)
        command = excerpt((standing or given or [seen[-1].fact.command])[-1].replace("\\\n", " "), 60)
        finding = history.finding("broken_step", seen, "skill", _title(seen, command), _action(seen, change))
        if is_mended or _script_was_changed(history, seen):
            finding.state = "fixed"
        if _is_misread(seen):
            finding.blame = "model"
            guess = excerpt(seen[-1].fact.command, 70)
            finding.title = note("the agent keeps guessing at `{command}`, which fails", command=guess)
            finding.action = note(
                "Say beside the step that needs it that this form fails, and which one works."
            )
        elif change:
            finding.change, finding.patch = change, _patch(history.text, change)
        yield finding


def _is_misread(seen: list[Seen]) -> bool:
    """What fails is mostly not the command as the skill gives it, so that command must not be replaced."""
    return 2 * sum(one.fact.is_altered for one in seen) > len(seen)


def _title(seen: list[Seen], command: str) -> Note:
    if any(one.fact.is_fatal for one in seen):
        return note("its command `{command}` keeps failing", command=command)
    return note(
        "its command `{command}` keeps failing, and the agent has to find a way round", command=command
    )


def _action(seen: list[Seen], change: Change | None) -> Note:
    if change:
        return note("Replace it with the form that worked in {count} use(s).", count=change.worked_in)
    if seen[-1].fact.rule in ("broken_script", "prerequisite"):
        return note("Fix the skill's script, which fails when run as the skill says.")
    return note("Correct this command in the skill: it fails as written.")


def _change(seen: list[Seen], text: str) -> Change | None:
    """The form that worked most often, and of those the latest."""
    forms = Counter((f.given, f.worked) for _, f in reversed(seen) if f.worked and f.given in text)
    return next((Change(old, new, count) for (old, new), count in forms.most_common(1)), None)


def _patch(text: str, change: Change) -> str:
    before, after = text.split("\n"), text.replace(change.old, change.new).split("\n")
    return "\n".join(unified_diff(before, after, "a/SKILL.md", "b/SKILL.md", n=1, lineterm="")) + "\n"


def _script_was_changed(history: SkillHistory, seen: list[Seen]) -> bool:
    """A script is mended with no change to the text, which a later use with other scripts shows."""
    last, latest = seen[-1].use, history.examined()[-1][0]
    return (
        None not in (last.scripts_digest, latest.scripts_digest)
        and latest.scripts_digest != last.scripts_digest
    )
