"""Which SKILL.md files a call prints, and how much of each."""

import re
from math import inf
from typing import NamedTuple

from skillgauge.session import Call
from skillgauge.shell.commands import MAX_COMMAND_CHARS, Command, parse
from skillgauge.shell.programs import SCAFFOLDING, VIEWERS, only_looks

_PATH = re.compile(r"""(?<![^\s"'`=(,])[^\s"'`=(,]{1,400}/SKILL\.md""")
_FROM_THE_TOP = re.compile(r"1,(\d{1,6}|\$)p")
_HEAD = re.compile(r"\s-(?:n ?|-lines[= ])?(\d{1,6})(?!\S)")
_NO_READERS = ("git", "grep", "diff", "find", "tee")


class Viewed(NamedTuple):
    """`only_reads`: the call does nothing else. `guessed`: no known viewer printed the paths it names."""

    paths: list[str]
    only_reads: bool
    commands: list[Command]
    guessed: bool = False


def what_is_viewed(call: Call, *, shows_skill: bool) -> Viewed:
    """`shows_skill`: its output holds a skill's front matter, so something in the call printed one."""
    viewed = _by_tool(call.target) if call.kind == "read" else _by_viewers(call)
    return _by_anything(call, viewed.commands) if shows_skill and not viewed.paths else viewed


def _by_tool(file: str) -> Viewed:
    path = _slashed(file)
    return Viewed([path] if path.endswith("/SKILL.md") else [], True, [])


def _by_viewers(call: Call) -> Viewed:
    line = parse(call.target) if call.kind == "shell" else ()
    commands = [command for command in line if command.program not in SCAFFOLDING]
    readers = list(filter(_is_reader, commands))
    named = [_slashed(word) for command in readers for word in command.words]
    if "SKILL.md" in named:
        named[named.index("SKILL.md")] = f"{_folder_entered(line)}/SKILL.md"
    paths = list(dict.fromkeys(word for word in named if word.endswith("/SKILL.md")))
    reads_other_files = any("/" in word for word in set(named).difference(paths))
    return Viewed(paths, len(readers) == len(commands) and not reads_other_files, commands)


def _is_reader(command: Command) -> bool:
    return command.program in VIEWERS and only_looks(command)


def _folder_entered(line: tuple[Command, ...]) -> str:
    entered = [command.words[0] for command in line if command.program == "cd" and command.words]
    return entered[-1] if entered else "."


def _by_anything(call: Call, commands: list[Command]) -> Viewed:
    """What a script, or a program that we don't know, may have printed."""
    if any(command.program in _NO_READERS and "SKILL.md" in command.text for command in commands):
        return Viewed([], False, commands, guessed=True)
    named = _PATH.findall(re.sub(r"\\+", "/", call.target[:MAX_COMMAND_CHARS]))
    paths = [path for path in dict.fromkeys(named) if not path.startswith(("http:", "https:"))]
    only_reads = call.kind == "shell" and (len(commands) == 1 or all(map(only_looks, commands)))
    return Viewed(paths, only_reads, commands, guessed=True)


def lines_shown(path: str, commands: list[Command], *, next_opens: bool) -> float:
    """The most lines of the file that the output can hold. 0 where they may be altered or run into others.

    `next_opens`: another skill's front matter follows in the output, and so marks the end of this one.
    """
    printed = _printed(commands)
    places = [place for place, (_, file) in enumerate(printed) if file in (path, "SKILL.md")]
    if len(places) != 1:
        return 0
    (reader, _), *later = printed[places[0] :]
    if later and not (next_opens and later[0][1].endswith("/SKILL.md")):
        return 0
    return _line_limit(reader)


def _printed(commands: list[Command]) -> list[tuple[Command, str]]:
    """In the order of the output: each file with its viewer, and each other command with no file."""
    printed = []
    for command in commands:
        is_fallback = command.joint == "||" and command.program not in VIEWERS
        if not is_fallback:  # It didn't run, as the file was there.
            printed += [(command, file) for file in _files_of(command) or [""]]
    return printed


def _files_of(command: Command) -> list[str]:
    """A viewer's operands, without sed's script or a count of lines."""
    if command.program not in VIEWERS:
        return []
    operands = command.words[1:] if command.program == "sed" else command.words
    return [_slashed(word) for word in operands if not word.isdigit()]


def _line_limit(reader: Command) -> float:
    """0 for any way of reading but from the top down."""
    if reader.program in ("cat", "type", "Get-Content"):
        return inf
    if len(_files_of(reader)) > 1:  # `head` puts headings between files, and `sed` counts them as one.
        return 0
    if reader.program == "sed" and "-n" in reader.flags:
        return _limit_of_sed(reader.words[0])
    if reader.program == "head" and reader.flags <= {"-n"}:
        return _limit_of_head(reader)
    return 0


def _limit_of_sed(script: str) -> float:
    found = _FROM_THE_TOP.fullmatch(script)
    if not found:
        return 0
    return inf if found[1] == "$" else int(found[1])


def _limit_of_head(head: Command) -> float:
    """A cmdlet that was translated to `head` has the count only among its words."""
    given = _HEAD.findall(head.text) or [word for word in head.words if word.isdecimal()]
    return float(given[0]) if given else 10


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
