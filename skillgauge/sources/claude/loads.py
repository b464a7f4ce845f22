"""Pairs each start of a skill, by the Skill tool or a slash command, with the text that follows it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from skillgauge.session import Call, Load, Route
from skillgauge.skills.document import split_name
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.commands import Commands, is_built_in
from skillgauge.sources.claude.records import Record
from skillgauge.sources.claude.template import APPENDED, unfilled
from skillgauge.sources.skill_reads import plugin_of

_COMMAND = re.compile(r"<command-name>/?([^<\n]{1,200})</command-name>")
_AGAIN = re.compile(r"Skill /\S+ (?:is already loaded|was loaded earlier)")
_PRELOADED = "<skill-format>true</skill-format>"


class Slash(NamedTuple):
    """A slash command whose text has yet to come. `key` is the id of its record."""

    name: str
    arguments: str
    key: str


class Unclaimed(NamedTuple):
    """A text that no call asked for. It has no load where it is the prompt of a built-in command."""

    load: Load | None
    arguments: str


class Loads:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self.launches: dict[str, tuple[Call, str]] = {}  # Skill calls whose text has yet to come.
        self.command: Slash | None = None
        self._latest: dict[str, Load] = {}

    def note_command(self, record: Record, text: str) -> bool:
        """Whether the text names one."""
        if named := _COMMAND.search(text):
            arguments = text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
            self.command = Slash(named[1], arguments, record.uuid or "")
        return bool(named)

    def take(self, record: Record, text: str) -> Unclaimed | None:
        """Of a text that Claude Code put in. None where it went to a call, or is no skill's."""
        if text.startswith("(Re-invocation of /"):  # The text is in the next record.
            return None
        command, self.command = self.command, None
        if self._give_to_call(record, text):
            return None
        if command:
            load = self._load(command.name, text, command.arguments, command.key, record, "slash")
            return Unclaimed(load, command.arguments)
        is_put_in = record.isMeta or record.isSynthetic or record.parent_tool_use_id
        return _given_to_subagent(text, record.uuid or "") if is_put_in else None

    def _give_to_call(self, record: Record, text: str) -> bool:
        """Whether a Skill call waited for it: the one that the record names, or else the earliest."""
        launch = self.launches.get(record.sourceToolUseID or next(iter(self.launches), ""))
        if not launch or launch[0].status != "ok":
            return False
        call, arguments = self.launches.pop(launch[0].id)
        is_numbered = call.tool in call.id  # Some gateways call it `Skill:0` in every session.
        key = record.uuid if is_numbered and record.uuid else call.id
        if load := self._load(call.target, text, arguments, key, record, "tool"):
            call.loads = (load,)
        else:
            call.kind, call.loads = "bookkeeping", ()
        return True

    def _load(
        self, name: str, text: str, arguments: str, key: str, record: Record, route: Route
    ) -> Load | None:
        """None for a built-in command. A skill that is already in the context has the text that it had."""
        has_folder = tools.is_skill_body(text)
        files = [] if has_folder else self._commands.files(name, record.cwd or "")
        if is_built_in(name) and not (has_folder or files or name in self._latest):
            return None
        if _AGAIN.match(text):
            earlier = self._latest.get(name) or tools.textless(name, route, text, key, portable=False)
            return structs.replace(earlier, route=route, key=key, portable=bool(key))
        self._latest[name] = _loaded(name, text, arguments, key, route, files)
        return self._latest[name]


def _given_to_subagent(text: str, key: str) -> Unclaimed | None:
    """A skill that a subagent is there to run, or one that it is given in case it needs it."""
    tags, preloaded, body = "", "", text
    if text.startswith("<command-"):
        tags, preloaded, body = text.partition(_PRELOADED)
    if not (preloaded or tools.is_skill_body(body)):
        return None
    named = _COMMAND.search(tags)
    load = _loaded(named[1] if named else "", body.lstrip(), "", key, "auto" if preloaded else "slash")
    load.group = load.group or plugin_of(load.folder or "")
    load.weak = bool(preloaded)
    return Unclaimed(load, body.partition(APPENDED)[2]) if load.name else None


def _loaded(
    qualified: str, text: str, arguments: str, key: str, route: Route, files: Sequence[str] = ()
) -> Load:
    """Undo what Claude Code adds to a skill's text: its folder in front, and the arguments.

    `files` are where a command, which has no folder, may have come from.
    """
    folder = None
    if tools.is_skill_body(text):
        first_line, _, text = text.partition("\n")
        folder = first_line.removeprefix(tools.BASE_FOLDER).strip()
    text, sure = unfilled(text, arguments, folder, files)
    group, name = _group_and_name(qualified, folder or "")
    return Load(name, route, text.strip(), folder, group, key, portable=bool(key), partial=not sure)


def _group_and_name(qualified: str, folder: str) -> tuple[str, str]:
    """A colon parts the two, unless it is in the folder's own name. With no name, the folder's is taken."""
    whole = folder.replace("\\", "/").rpartition("/")[2]
    after_colon = split_name(folder)[1]
    if whole != after_colon and qualified.endswith(whole):
        return qualified.removesuffix(whole).rstrip(":"), whole or after_colon
    group, name = split_name(qualified)
    return group, name or after_colon
