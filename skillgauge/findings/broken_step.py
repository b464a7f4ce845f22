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
    for seen in recurring_breaks(history):
        yield _finding(history, seen)


def recurring_breaks(history: SkillHistory) -> Iterator[list[Seen]]:
    """Each failure that came often enough to be a finding, with the uses that show it."""
    for seen in history.seen("broken").values():
        needed = _PROVEN if any(fact.rule for _, fact in seen) else _SUSPECTED
        if len(seen) >= needed and in_several_conversations(seen):
            yield seen


def _finding(history: SkillHistory, seen: list[Seen]) -> Finding:
    if _is_misread(seen):
        guess = excerpt(seen[-1].fact.command, 70)
        title = note("the agent keeps guessing at `{command}`, which fails", command=guess)
        action = note("Say beside the step that needs it that this form fails, and which one works.")
        finding = history.finding("broken_step", seen, "model", title, action)
    else:
        change, title = _change(seen, history.text), _title(seen, _command(seen, history.text))
        finding = history.finding("broken_step", seen, "skill", title, _action(seen, change))
        if change:
            finding.change, finding.patch = change, _patch(history.text, change)
    if _was_taken_out(seen, history.text) or _script_was_changed(history, seen):
        finding.state = "fixed"
    return finding


def _spellings(seen: list[Seen]) -> list[str]:
    """The failing command as the skill gave it, each time that this is known."""
    return [fact.given for _, fact in seen if fact.given]


def _command(seen: list[Seen], text: str) -> str:
    """Its latest spelling, if possible one that the skill still has, and otherwise as it was run."""
    given = _spellings(seen)
    standing = [command for command in given if command in text]
    forms = standing or given or [seen[-1].fact.command]
    return excerpt(forms[-1].replace("\\\n", " "), 60)


def _was_taken_out(seen: list[Seen], text: str) -> bool:
    given = _spellings(seen)
    return bool(given and text) and not any(command in text for command in given)


def _is_misread(seen: list[Seen]) -> bool:
    """What fails is mostly not the command as the skill gives it, so that command must not be replaced."""
    return 2 * sum(fact.is_altered for _, fact in seen) > len(seen)


def _title(seen: list[Seen], command: str) -> Note:
    if any(fact.is_fatal for _, fact in seen):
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
    forms = Counter(
        (fact.given, fact.worked) for _, fact in reversed(seen) if fact.worked and fact.given in text
    )
    if not forms:
        return None
    [((old, new), count)] = forms.most_common(1)
    return Change(old, new, count)


def _patch(text: str, change: Change) -> str:
    before, after = text.split("\n"), text.replace(change.old, change.new).split("\n")
    return "\n".join(unified_diff(before, after, "a/SKILL.md", "b/SKILL.md", n=1, lineterm="")) + "\n"


def _script_was_changed(history: SkillHistory, seen: list[Seen]) -> bool:
    """A script is mended with no change to the text, which a later use with other scripts shows."""
    latest_use, _ = history.examined[-1]
    then, now = seen[-1].use.scripts_digest, latest_use.scripts_digest
    return None not in (then, now) and then != now
