"""A skill that enters the context because the agent read its SKILL.md like any other file."""

import os
import posixpath
import re
from math import inf
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import SourceError
from skillgauge.session import Call, Load
from skillgauge.shell.commands import ANY
from skillgauge.skills.catalog import read_skill
from skillgauge.sources.viewing import lines_shown, what_is_viewed

_OPENING = re.compile(
    r"---(?<![^\n]---)\r?\n(?:(?!---).*\n){0,20}?name:[ \t]*+[\"']?([^\n\"']{1,200}?)[\"']?[ \t]*+\r?$"
    r"(?:\n(?:(?!---).*\n){0,100}+---)?",  # So that its closing line opens nothing.
    re.MULTILINE,
)
# Windows PowerShell reads a file in the system's code page unless it is told otherwise.
_GARBLES = re.compile(r"(?!.*utf-?8).*\b(?:get-content|gc|type)\s", re.IGNORECASE | re.DOTALL)
_ASCII_START = re.compile(r"[\0-\x7f]{0,200}")
_ROOTED = re.compile(r"[/~$]|[A-Za-z]:")
_TRUNCATED = re.compile(r"\d (?:tokens|chars|lines) truncated")
_LINE_NUMBER = re.compile(r"^ {0,6}\d{1,6}[\t→]", re.MULTILINE)
# Where agents keep installed skills. A SKILL.md anywhere else is more likely being worked on.
_INSTALLED = re.compile(r"(?:^|/)(?:\.agents|\.codex|\.claude|etc/codex)/(?:[^/]+/)*skills/")
_PLUGIN = re.compile(r"/plugins/cache/[^/]+/([^/]+)/[^/]+/skills/")


def plugin_of(folder: str) -> str:
    found = _PLUGIN.search(folder)
    return found[1] if found else ""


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
    printout = _Printout(call, output, alone=alone, limit=limit)
    viewed, loads = printout.viewed, []
    for position, path in enumerate(viewed.paths):
        folder = _folder_of(path, cwd)
        piece = printout.piece(position, folder.rpartition("/")[2])
        if piece and (load := _load(piece, folder, call.id, at)):
            load.weak = viewed.guessed or not (customary and _is_installed(folder, home))
            loads.append(load)
    call.loads = tuple(loads)
    if loads and viewed.only_reads:
        _count_as_loading(call)


class _Piece(NamedTuple):
    """What an output holds of one SKILL.md. `whole`: surely all of the file, and nothing else."""

    name: str
    text: str
    whole: bool


class _Printout:
    """The output of a call that names SKILL.md files, in which each front matter opens one of them."""

    def __init__(self, call: Call, output: str, *, alone: bool, limit: int | None) -> None:
        self._call, self._alone, self._limit = call, alone, limit
        self._output = _LINE_NUMBER.sub("", output) if _LINE_NUMBER.match(output) else output
        self._openings = list(_OPENING.finditer(self._output))
        self.viewed = what_is_viewed(call, shows_skill=bool(self._openings))

    def piece(self, position: int, folder_name: str) -> _Piece | None:
        """Of the file at that position among those viewed. None where its text can't be told."""
        opening = self._opening_of(position, folder_name)
        if not opening:
            return _Piece(folder_name, self._output.strip(), False) if self._is_all_one_file() else None
        path = self.viewed.paths[position]
        end = self._next_opening(opening, path)
        text = self._output[opening.start() : end].strip()
        # Where neither name is ASCII, the declared one may be the folder's, garbled.
        name = opening[1] if opening[1].isascii() or folder_name.isascii() else folder_name
        return _Piece(name, text, self._is_whole(path, text, next_opens=end is not None))

    def _opening_of(self, position: int, name: str) -> re.Match[str] | None:
        """The one that declares this name, or else the one in its place if each file has one."""
        for opening in self._openings:
            if opening[1] == name:
                return opening
        return self._openings[position] if len(self._openings) == len(self.viewed.paths) else None

    def _is_all_one_file(self) -> bool:
        """The call did nothing but read one file, so even output with no front matter is from there."""
        read_one = self.viewed.only_reads and len(self.viewed.paths) == 1
        return read_one and self._alone and self._call.status == "ok"

    def _next_opening(self, opening: re.Match[str], path: str) -> int | None:
        """Front matter further down is an example, unless several files were read."""
        several = len(self.viewed.paths) > 1 or ANY in path or "*" in path
        later = (other.start() for other in self._openings if other.start() > opening.start())
        return next(later, None) if several else None

    def _is_whole(self, path: str, text: str, *, next_opens: bool) -> bool:
        call = self._call
        if not self._alone or self.viewed.guessed or call.status == "pending":
            return False
        if next_opens and len(self._openings) > len(self.viewed.paths):  # It may end at its own example.
            return False
        if not text.isascii() and _GARBLES.match(call.target):
            return False
        if call.kind == "shell":
            return not _may_be_cut(text, lines_shown(path, self.viewed.commands, next_opens=next_opens))
        return not _may_be_cut(text, self._limit or inf)


def _may_be_cut(text: str, most_lines: float) -> bool:
    """The agent says that it cut the output, or the text comes close to as many lines as were asked for."""
    truncated = " truncated" in text and bool(_TRUNCATED.search(text))
    return truncated or "</persisted-output>" in text or text.count("\n") + 2 >= most_lines


def _load(piece: _Piece, folder: str, key: str, at: float | None) -> Load | None:
    """None for one with no text, or whose name is a wildcard or a variable."""
    name, text, whole = piece
    if on_disk := _as_it_was(folder, text, at):
        text, whole = on_disk, True
    if not text or not name.strip(f".{ANY}") or "*" in name:
        return None
    return Load(name, "read", text, folder, plugin_of(folder), key, partial=not whole)


def _folder_of(path: str, cwd: str) -> str:
    folder = path.removesuffix("/SKILL.md")
    if cwd and not _ROOTED.match(folder):
        return posixpath.normpath(posixpath.join(cwd.replace("\\", "/"), folder))
    return folder


def _is_installed(folder: str, home: str) -> bool:
    is_in_home = bool(home) and folder.startswith(f"{home}/skills/")
    return is_in_home or bool(_INSTALLED.search(folder) or _PLUGIN.search(folder))


def _count_as_loading(call: Call) -> None:
    """A call that only read skills is no part of the work, unless it failed."""
    if call.exit_code:
        return
    call.kind = "skill"
    if call.status == "pending":
        call.status = "ok"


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


def _as_it_was(folder: str, seen: str, at: float | None) -> str | None:
    """The file on disk, where it is older than the read and opens as the output does."""
    try:
        if not at or not os.path.isabs(folder) or os.path.getmtime(f"{folder}/SKILL.md") > at:
            return None
        text = read_skill(Path(folder)).text.strip()
    except (OSError, ValueError, SourceError):
        return None
    ascii_start = _ASCII_START.findall(text, 0, 200)[0]  # The rest may be garbled in the output.
    return text if seen.replace("\r\n", "\n").startswith(ascii_start) else None
