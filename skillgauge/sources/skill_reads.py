"""A skill that enters the context because the agent read its SKILL.md like any other file."""

import os
import posixpath
import re
from math import inf
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.session import Call, Load
from skillgauge.shell.commands import ANY, MAX_COMMAND_CHARS, Command, parse
from skillgauge.shell.programs import SCAFFOLDING, VIEWERS, only_looks
from skillgauge.skills.catalog import read_skill

_OPENING = re.compile(
    r"---(?<![^\n]---)\r?\n(?:(?!---).*\n){0,20}?name:[ \t]*+[\"']?([^\n\"']{1,200}?)[\"']?[ \t]*+\r?$"
    r"(?:\n(?:(?!---).*\n){0,100}+---)?",  # So that its closing line opens nothing.
    re.MULTILINE,
)
_PATH = re.compile(r"""(?<![^\s"'`=(,])[^\s"'`=(,]{1,400}/SKILL\.md""")
_FROM_THE_TOP = re.compile(r"1,(\d{1,6}|\$)p")
_HEAD = re.compile(r"\s-(?:n ?|-lines[= ])?(\d{1,6})(?!\S)")
# Windows PowerShell reads a file in the system's code page unless it is told otherwise.
_GARBLES = re.compile(r"(?!.*utf-?8).*\b(?:get-content|gc|type)\s", re.IGNORECASE | re.DOTALL)
_ASCII_START = re.compile(r"[\0-\x7f]{0,200}")
_NO_READERS = ("git", "grep", "diff", "find", "tee")
_ROOTED = re.compile(r"[/~$]|[A-Za-z]:")
_TRUNCATED = re.compile(r"\d (?:tokens|chars|lines) truncated")
_LINE_NUMBER = re.compile(r"^ {0,6}\d{1,6}[\t→]", re.MULTILINE)
# Where agents keep installed skills. A SKILL.md anywhere else is more likely being worked on.
_INSTALLED = re.compile(r"(?:^|/)(?:\.agents|\.codex|\.claude|etc/codex)/(?:[^/]+/)*skills/")
_PLUGIN = re.compile(r"/plugins/cache/[^/]+/([^/]+)/[^/]+/skills/")


def plugin_of(folder: str) -> str:
    return found[1] if (found := _PLUGIN.search(folder)) else ""


def note_skill_reads(
    call: Call,
    output: str,
    at: float | None,
    *,
    customary: bool,
    cwd: str = "",
    alone: bool = True,
    home: str = "",
    limit: int | None = None,
) -> None:
    """Give a finished call its loads.

    `customary`: reading the file is how this agent loads a skill. `alone`: the output is all this call's.
    `limit`: the most lines that a tool for reading files was to show.
    """
    if "SKILL.md" not in call.target or call.kind not in ("read", "shell", "code") or call.status == "denied":
        return
    output = _LINE_NUMBER.sub("", output) if _LINE_NUMBER.match(output) else output
    openings = list(_OPENING.finditer(output))
    line = parse(call.target) if call.kind == "shell" else ()
    commands = [command for command in line if command.program not in SCAFFOLDING]
    paths, only_reads = _what_is_viewed(call, line, commands)
    if guessed := bool(openings) and not paths:
        paths, only_reads = _what_is_named(call, commands)
    loads = []
    for position, path in enumerate(paths):
        folder = path.removesuffix("/SKILL.md")
        if cwd and not _ROOTED.match(folder):
            folder = posixpath.normpath(posixpath.join(cwd.replace("\\", "/"), folder))
        name = folder.rpartition("/")[2]
        in_order = openings[position] if len(openings) == len(paths) else None
        opening = next((o for o in openings if o[1] == name), in_order)
        if not opening and (call.status != "ok" or len(paths) > 1 or not (only_reads and alone)):
            continue
        # Front matter further down is an example, unless several files were read.
        several = len(paths) > 1 or ANY in path or "*" in path
        later = [o.start() for o in openings if several and opening and o.start() > opening.start()]
        text = output[opening.start() if opening else 0 : min(later, default=None)].strip()
        most = _lines_shown(path, commands, next_opens=bool(later)) if call.kind == "shell" else limit or inf
        whole = bool(opening) and alone and not guessed and not (later and len(openings) > len(paths))
        whole = whole and call.status != "pending" and not _may_be_cut(text, most)
        whole = whole and (text.isascii() or not _GARBLES.match(call.target))
        if on_disk := _as_it_was(folder, text, at):
            text, whole = on_disk, True
        installed = (
            _INSTALLED.search(folder)
            or _PLUGIN.search(folder)
            or (home and folder.startswith(f"{home}/skills/"))
        )
        name = opening[1] if opening and (opening[1].isascii() or name.isascii()) else name
        if text and name.strip(f".{ANY}") and "*" not in name:
            weak = guessed or not (customary and installed)
            loads.append(
                Load(name, "read", text, folder, plugin_of(folder), call.id, weak=weak, partial=not whole)
            )
    call.loads = tuple(loads)
    if loads and only_reads and not call.exit_code:
        call.kind = "skill"
        call.status = "ok" if call.status == "pending" else call.status


def join_reads(earlier: Load | None, later: Load) -> Load:
    """Of two reads in a row. The second may be the rest of the file, or the file again and better."""
    if not (earlier and earlier.text and later.text and earlier.folder == later.folder):
        return later
    if not _OPENING.match(later.text):
        if earlier.partial and later.text[:200] not in earlier.text:
            earlier.text += f"\n{later.text}"
    elif not later.partial or later.text.count("\n") >= earlier.text.count("\n"):
        earlier.text, earlier.partial = later.text, later.partial
    return earlier


def _what_is_viewed(call: Call, line: tuple[Command, ...], commands: list[Command]) -> tuple[list[str], bool]:
    """The SKILL.md files, and whether the call does nothing else."""
    if call.kind == "read":
        path = call.target.replace("\\", "/")
        return [path] if path.endswith("/SKILL.md") else [], True
    reads = [command for command in commands if command.program in VIEWERS and only_looks(command)]
    named = [word.replace("\\", "/") for command in reads for word in command.words]
    if "SKILL.md" in named:
        entered = [command.words[0] for command in line if command.program == "cd" and command.words]
        named[named.index("SKILL.md")] = f"{entered[-1] if entered else '.'}/SKILL.md"
    paths = list(dict.fromkeys(word for word in named if word.endswith("/SKILL.md")))
    only_reads = len(reads) == len(commands) and all(word in paths or "/" not in word for word in named)
    return paths, only_reads


def _what_is_named(call: Call, commands: list[Command]) -> tuple[list[str], bool]:
    """What a script, or a program that we don't know, may have printed; and whether it did nothing else."""
    if any(c.program in _NO_READERS and "SKILL.md" in c.text for c in commands):
        return [], False
    named = _PATH.findall(re.sub(r"\\+", "/", call.target[:MAX_COMMAND_CHARS]))
    alone = call.kind == "shell" and (len(commands) == 1 or all(map(only_looks, commands)))
    return [path for path in dict.fromkeys(named) if not path.startswith(("http:", "https:"))], alone


def _lines_shown(path: str, commands: list[Command], *, next_opens: bool) -> float:
    """The most lines of the file that the output can hold. 0 where they may be altered or run into others.

    `next_opens`: another skill's front matter follows in the output, and so marks the end of this one.
    """
    commands = [c for c in commands if c.joint != "||" or c.program in VIEWERS]  # As the file was there.
    printed = [(command, file) for command in commands for file in _files_of(command) or [""]]
    own = [at for at, (_, file) in enumerate(printed) if file in (path, "SKILL.md")]
    if len(own) != 1:
        return 0
    (reader, _), *later = printed[own[0] :]
    if later and not (next_opens and later[0][1].endswith("/SKILL.md")):
        return 0
    return _line_limit(reader)


def _files_of(command: Command) -> list[str]:
    words = command.words[command.program == "sed" :] if command.program in VIEWERS else ()
    return [word.replace("\\", "/") for word in words if not word.isdigit()]


def _line_limit(read: Command) -> float:
    """0 for any way of reading but from the top down."""
    if read.program in ("cat", "type", "Get-Content"):
        return inf
    if len(_files_of(read)) > 1:  # `head` puts headings between files, and `sed` counts them as one.
        return 0
    if read.program == "sed" and "-n" in read.flags and (found := _FROM_THE_TOP.fullmatch(read.words[0])):
        return inf if found[1] == "$" else int(found[1])
    if read.program == "head" and read.flags <= {"-n"}:
        given = _HEAD.findall(read.text) or [word for word in read.words if word.isdecimal()]
        return float(given[0]) if given else 10
    return 0


def _may_be_cut(text: str, limit: float) -> bool:
    truncated = " truncated" in text and bool(_TRUNCATED.search(text))
    return truncated or "</persisted-output>" in text or text.count("\n") + 2 >= limit


def _as_it_was(folder: str, seen: str, at: float | None) -> str | None:
    """The file on disk, where it is older than the read and opens as the output does."""
    try:
        if at and os.path.isabs(folder) and os.path.getmtime(f"{folder}/SKILL.md") <= at:
            text = read_skill(Path(folder)).text.strip()
            return (
                text if seen.replace("\r\n", "\n").startswith(_ASCII_START.findall(text, 0, 200)[0]) else None
            )
    except (OSError, ValueError, SourceError):
        return None
    return None
