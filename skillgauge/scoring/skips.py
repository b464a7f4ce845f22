"""Which uses are recorded but not scored."""

import re
from collections.abc import Iterator
from functools import lru_cache

from skillgauge.results import Skip
from skillgauge.scoring import cues, requests
from skillgauge.scoring.actions import Action
from skillgauge.scoring.matching import changed_files
from skillgauge.scoring.relevance import Relevance, relevance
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
    if task.turns[0].superseded:
        return "superseded"
    if task.load.text is None:
        return "not_found"
    if _opts_out(task):
        return "opt_out"
    if _came_to_edit(task, actions):
        return "skill_edit"
    if task.unapplied or _was_only_read(task, actions):
        return "read_only"
    return "creative" if is_creative(task.load.name, task.text, task.load.group, settings) else None


@lru_cache(maxsize=256)
def is_creative(name: str, text: str, group: str, settings: Scoring) -> bool:
    if name in settings.creative or name in settings.not_creative:
        return name in settings.creative
    labels = f"{group}, {field(text, 'tags')}, {field(text, 'metadata', 'hermes', 'tags')}".lower()
    description = field(text, "description") or text.partition("\n")[0]
    about = f"{name.replace('-', ' ')} {description[:200]} {labels}"
    return "creative" in re.split(r"[,/]\s*", labels) or bool(_CREATIVE.search(about))


def edited_skill(call: Call) -> str | None:
    """The name of the skill that a call changed. Empty where its path shows none."""
    if call.status != "ok":
        return None
    if call.kind == "skill_edit":
        return call.target.rpartition("/")[2]
    folder, _, file = call.target.replace("\\", "/").rpartition("/")
    return folder.rpartition("/")[2] if call.kind == "write" and file == "SKILL.md" else None


def _opts_out(task: Task) -> bool:
    """The person says so during the use, or straight after it in a turn that starts no other work."""
    said = [words for turn in task.turns for words in turn.said()]
    following = task.following
    if following and not following.loads and not any(following.calls()):
        said.append(following.prompt)
    return any(map(requests.opts_out, said))


def _was_followed(task: Task, actions: list[Action]) -> bool:
    """One of the skill's commands was run."""
    return bool(task.plan.snippets) and any(relevance(task, action) >= Relevance.LISTED for action in actions)


def _came_to_edit(task: Task, actions: list[Action]) -> bool:
    """An agent that mends a skill while or after using it has still used it."""
    first_edit = min(_edits_of_itself(task, actions), default=None)
    if first_edit is None or any(action.order < first_edit and not action.looks for action in actions):
        return False
    return not _was_followed(task, actions) or requests.mentions_skill(task.turns[0].prompt, task.load.name)


def _edits_of_itself(task: Task, actions: list[Action]) -> Iterator[int]:
    """The places of the calls that changed the skill, by the agent's tool for that or as any other file."""
    name = task.load.name
    for order, call in enumerate(task.calls):
        if call.kind == "skill_edit" and name in call.target.split("/"):
            yield order
    for action in actions:
        for file in () if action.looks else changed_files(action.command):
            if f"/{name}/" in file.replace("\\", "/") and "skill" in file.lower():
                yield action.order


def _was_only_read(task: Task, actions: list[Action]) -> bool:
    """None of its commands was run, and something shows that it was not meant to be carried out."""
    if _was_followed(task, actions) or _was_read_on_request(task, actions):
        return False
    if task.load.weak or _was_only_attached(task, actions):
        return True
    return _was_studied(task, actions) or _led_to_no_work(task, actions)


def _was_read_on_request(task: Task, actions: list[Action]) -> bool:
    """The person said to apply a skill, and the agent opened its file and set to work."""
    return task.load.route == "read" and bool(actions) and requests.applies_skill(task.turns[0].prompt)


def _was_studied(task: Task, actions: list[Action]) -> bool:
    """The agent opened it to answer a question about it."""
    name, prompt = task.load.name, task.turns[0].prompt
    if task.load.route not in ("tool", "read") or not requests.studies_skill(prompt, name):
        return False
    return requests.means_skill(prompt, name) or _stayed_inside(name, actions)


def _led_to_no_work(task: Task, actions: list[Action]) -> bool:
    """The turn came to its end with nothing done but looking at the skill, and no success claimed."""
    last, route = task.turns[-1], task.load.route
    if task.saw_the_end and last.ending != "finished":
        return False
    if route == "read" and not actions:
        return True
    if not task.plan.snippets:
        return False  # Its product may be the answer itself.
    if actions:
        is_idle = route == "tool" and _stayed_inside(task.load.name, actions)
    else:
        is_idle = route in ("tool", "auto") or not task.plan.procedures
    return is_idle and not (task.saw_the_end and cues.claims_success(last.answer))


def _was_only_attached(task: Task, actions: list[Action]) -> bool:
    """A job or a channel brings it along, it has commands, and the work that was done is not its own."""
    is_attached = task.load.route in ("cron", "auto") and bool(task.plan.snippets)
    return is_attached and bool(actions) and not is_drawn_on(task, actions)


def is_drawn_on(task: Task, actions: list[Action]) -> bool:
    """The work used a command, a tool or a file that the skill names."""
    used = {action.command.program for action in actions if action.call.kind in ("shell", "other")} - COMMON
    used |= {base_name(word) for action in actions for word in action.command.words if "/" in word}
    is_named = any(len(thing) > 3 and thing in task.text for thing in used)
    return is_named or any(relevance(task, action) for action in actions)


def _stayed_inside(name: str, actions: list[Action]) -> bool:
    """All that was done was to look at the skill's own files."""
    return all(
        action.looks and f"/{name}/" in action.command.text.replace("\\", "/") + "/" for action in actions
    )
