"""Pairs each start of a skill, by the Skill tool or a slash command, with the text that follows it."""

import re

from msgspec import structs

from skillgauge.session import Call, Load
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.commands import Commands, is_built_in
from skillgauge.sources.claude.records import Record
from skillgauge.sources.claude.template import APPENDED
from skillgauge.sources.skill_reads import plugin_of

_COMMAND = re.compile(r"<command-name>/?([^<\n]{1,200})</command-name>")
_AGAIN = re.compile(r"Skill /\S+ (?:is already loaded|was loaded earlier)")
_PRELOADED = "<skill-format>true</skill-format>"


class Loads:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self.launches: dict[str, tuple[Call, str]] = {}  # Skill calls whose text has yet to come.
        self.command: tuple[str, str, str] | None = None  # Its name, its arguments and the record's id.
        self._latest: dict[str, Load] = {}

    def note_command(self, record: Record, text: str) -> bool:
        if named := _COMMAND.search(text):
            arguments = text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
            self.command = (named[1], arguments, record.uuid or "")
        return bool(named)

    def take(self, record: Record, text: str) -> tuple[Load | None, str] | None:
        """Of a text that Claude Code put in. One that no call claims comes back, with its arguments.

        It has no load where it is the prompt of a built-in command.
        """
        if text.startswith("(Re-invocation of /"):  # The text is in the next record.
            return None
        command, self.command = self.command, None
        launch = self.launches.get(record.sourceToolUseID or next(iter(self.launches), ""))
        if launch and launch[0].status == "ok":
            call, arguments = self.launches.pop(launch[0].id)
            # Some gateways call it `Skill:0` in every session.
            key = record.uuid or call.id if call.tool in call.id else call.id
            load = self._load(call.target, text, arguments, key, record, by_tool=True)
            call.kind, call.loads = (call.kind, (load,)) if load else ("bookkeeping", ())
            return None
        if command:
            return self._load(command[0], text, command[1], command[2], record, by_tool=False), command[1]
        tags, preloaded, body = text.partition(_PRELOADED) if text.startswith("<command-") else ("", "", text)
        put_in = record.isMeta or record.isSynthetic or record.parent_tool_use_id
        if not (put_in and (preloaded or tools.is_skill_body(body))):
            return None
        # A subagent that is given a skill, or that is there to run one.
        named = _COMMAND.search(tags)
        load = tools.loaded(named[1] if named else "", body.lstrip(), "", record.uuid or "", by_tool=False)
        load.group = load.group or plugin_of(load.folder or "")
        if preloaded:
            load.route, load.weak = "auto", True
        return (load, body.partition(APPENDED)[2]) if load.name else None

    def _load(
        self, name: str, text: str, arguments: str, key: str, record: Record, *, by_tool: bool
    ) -> Load | None:
        has_folder = tools.is_skill_body(text)
        files = [] if has_folder else self._commands.files(name, record.cwd or "")
        if not (has_folder or files or name in self._latest) and is_built_in(name):
            return None
        if not _AGAIN.match(text):
            self._latest[name] = tools.loaded(name, text, arguments, key, by_tool=by_tool, files=files)
            return self._latest[name]
        earlier = self._latest.get(name) or tools.textless(name, "tool", text, key, portable=False)
        return structs.replace(earlier, route="tool" if by_tool else "slash", key=key, portable=bool(key))
