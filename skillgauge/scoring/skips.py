"""Which uses are recorded but not scored."""

import re
from functools import lru_cache

from skillgauge.results import Skip
from skillgauge.scoring import cues, requests
from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import Relevance, changed_files, relevance
from skillgauge.scoring.task import Task
from skillgauge.session import Call
from skillgauge.settings import Scoring
from skillgauge.shell.commands import base_name
from skillgauge.shell.programs import COMMON
from skillgauge.skills.document import field
from skillgauge.wording import Note, note

REASONS: dict[Skip, Note] = {
    "opt_out": note("the user asked for no evaluation"),
    "creative": note("creative work, which is judged by taste"),
    "read_only": note("looked at, but not carried out"),
    "skill_edit": note("opened in order to edit it"),
    "not_found": note("no skill of that name was found"),
    "superseded": note("taken back by a retry, an undo or a rewind"),
}
_CREATIVE = re.compile(
    r"\b(?:posters?|comics?|ascii[ -]art|pixel[ -]art|visual art|artworks?|memes?|songwriting|lyrics|poems?"
    r"|illustrations?|infographics?|haikus?|fiction|limericks?|sonnets?|(?:short|bedtime) stor(?:y|ies)"
    r"|fairy tales?"
    r"|creative writing)\b|海报|漫画|字符画|插画|表情包|歌词|诗歌|写诗|小说|绘本"
    r"|[对春]联|诗词|藏头诗|打油诗|童话|(?:创作|编写?).{0,8}(?:诗|故事)",
    re.IGNORECASE,
)


def skip_reason(task: Task, actions: list[Action], settings: Scoring) -> Skip | None:
    name, first = task.load.name, task.turns[0]
    if first.superseded:
        return "superseded"
    if task.load.text is None:
        return "not_found"
    if any(requests.opts_out(words) for turn in task.turns for words in turn.said()) or _opts_out_afterwards(
        task
    ):
        return "opt_out"
    followed = bool(task.plan.snippets) and any(
        relevance(task.plan, name, action) >= Relevance.LISTED for action in actions
    )
    if _came_to_edit(task, actions, followed):
        return "skill_edit"
    if task.unapplied or (not followed and _only_read(task, actions) and not _asked_for(task, actions)):
        return "read_only"
    return "creative" if is_creative(name, task.text, task.load.group, settings) else None


@lru_cache(maxsize=256)
def is_creative(name: str, text: str, group: str, settings: Scoring) -> bool:
    if name in settings.creative or name in settings.not_creative:
        return name in settings.creative
    labels = f"{group}, {field(text, 'tags')}, {field(text, 'metadata', 'hermes', 'tags')}".lower()
    description = field(text, "description") or text.partition("\n")[0]
    about = f"{name.replace('-', ' ')} {description[:200]} {labels}"
    return "creative" in re.split(r"[,/]\s*", labels) or bool(_CREATIVE.search(about))


def edited_skill(call: Call) -> str | None:
    """The name of the skill that a call changed."""
    if call.status != "ok":
        return None
    if call.kind == "skill_edit":
        return call.target.rpartition("/")[2]
    folders = call.target.replace("\\", "/").split("/") if call.kind == "write" else []
    return folders[-2] if len(folders) > 1 and folders[-1] == "SKILL.md" else None


def _opts_out_afterwards(task: Task) -> bool:
    later = task.following
    return bool(later and not later.loads and not any(later.calls()) and requests.opts_out(later.prompt))


def _came_to_edit(task: Task, actions: list[Action], followed: bool) -> bool:
    """An agent that mends a skill while or after using it has still used it."""
    name = task.load.name
    orders = [
        at
        for at, call in enumerate(task.calls)
        if call.kind == "skill_edit" and name in call.target.split("/")
    ]
    orders += [
        a.order
        for a in actions
        if not a.looks
        and any(
            f"/{name}/" in f.replace("\\", "/") and "skill" in f.lower() for f in changed_files(a.command)
        )
    ]
    if not orders:
        return False
    worked_first = any(action.order < min(orders) and not action.looks for action in actions)
    return not worked_first and (not followed or requests.mentions_skill(task.turns[0].prompt, name))


def _asked_for(task: Task, actions: list[Action]) -> bool:
    return task.load.route == "read" and bool(actions) and requests.applies_skill(task.turns[0].prompt)


def _only_read(task: Task, actions: list[Action]) -> bool:
    last, name = task.turns[-1], task.load.name
    if task.load.weak or _was_only_attached(task, actions):
        return True
    prompt = task.turns[0].prompt
    if (
        task.load.route in ("tool", "read")
        and requests.studies_skill(prompt, name)
        and (requests.means_skill(prompt, name) or all(_is_inside(name, action) for action in actions))
    ):
        return True
    if last.ending != "finished" and task.saw_the_end:
        return False
    if task.load.route == "read" and not actions:
        return True
    if not task.plan.snippets:
        return False  # Its product may be the answer itself.
    if cues.claims_success(last.answer) and task.saw_the_end:
        return False
    if not actions:
        return task.load.route in ("tool", "auto") or not task.plan.procedures
    inspected = all(_is_inside(name, action) for action in actions)
    return inspected and task.load.route == "tool"


def _was_only_attached(task: Task, actions: list[Action]) -> bool:
    """A job or a channel brings it along, it has commands, and the work that was done is not its own."""
    is_attached = task.load.route in ("cron", "auto") and bool(task.plan.snippets)
    return is_attached and bool(actions) and not is_drawn_on(task, actions)


def is_drawn_on(task: Task, actions: list[Action]) -> bool:
    """The work used a command, a tool or a file that the skill names."""
    used = {action.command.program for action in actions if action.call.kind in ("shell", "other")} - COMMON
    used |= {base_name(word) for action in actions for word in action.command.words if "/" in word}
    is_named = any(len(thing) > 3 and thing in task.text for thing in used)
    return is_named or any(relevance(task.plan, task.load.name, action) for action in actions)


def _is_inside(name: str, action: Action) -> bool:
    """It only looks at the skill's own files."""
    return action.looks and f"/{name}/" in action.command.text.replace("\\", "/") + "/"
