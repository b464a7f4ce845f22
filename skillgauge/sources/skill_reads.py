"""A skill that enters the context because the agent read its SKILL.md like any other file."""

import os
import posixpath
import re
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.session import Call, Load
from skillgauge.skills.catalog import read_skill
from skillgauge.skills.programs import SCAFFOLDING, VIEWERS, only_looks
from skillgauge.skills.shell import Command, parse

_OPENING = re.compile(
    r"---(?<![^\n]---)\r?\n(?:.*\n){0,20}?name:[ \t]*+[\"']?([^\n\"']{1,200}?)[\"']?[ \t]*+\r?$", re.MULTILINE
)
_ROOTED = re.compile(r"[/~$]|[A-Za-z]:")
_TRUNCATED = re.compile(r"\d (?:tokens|chars|lines) truncated")
_LINE_NUMBER = re.compile(r"^ {0,6}\d{1,6}[\t→]", re.MULTILINE)
# Where agents keep installed skills. A SKILL.md anywhere else is more likely being worked on.
_INSTALLED = re.compile(r"(?:^|/)(?:\.agents|\.codex|\.claude|etc/codex)/(?:[^/]+/)*skills/")
_PLUGIN = re.compile(r"/plugins/cache/[^/]+/([^/]+)/[^/]+/skills/")


def plugin_of(folder: str) -> str:
    return found[1] if (found := _PLUGIN.search(folder)) else ""


def note_skill_reads(
    call: Call, output: str, at: float | None, *, customary: bool, cwd: str = "", alone: bool = True
) -> None:
    """Give a finished call its loads.

    `customary`: reading the file is how this agent loads a skill. `alone`: the output is all this call's.
    """
    if "SKILL.md" not in call.target or call.kind not in ("read", "shell") or call.status == "denied":
        return
    commands = [c for c in parse(call.target) if c.program not in SCAFFOLDING] if call.kind == "shell" else []
    reads = [c for c in commands if c.program in VIEWERS and only_looks(c)]
    named = [word for command in reads for word in command.words] if call.kind == "shell" else [call.target]
    named = [word.replace("\\", "/") for word in named]
    paths = list(dict.fromkeys(word for word in named if word.endswith("/SKILL.md")))
    output = _LINE_NUMBER.sub("", output) if _LINE_NUMBER.match(output) else output
    openings = list(_OPENING.finditer(output))
    only_reads = len(reads) == len(commands) and all(word in paths or "/" not in word for word in named)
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
        end = next((later.start() for later in openings if opening and later.start() > opening.start()), None)
        text = output[opening.start() if opening else 0 : end].strip()
        whole = bool(opening) and only_reads and alone and not _may_be_cut(reads, text)
        if on_disk := _as_it_was(folder, text, at):
            text, whole = on_disk, True
        weak = not (customary and (_INSTALLED.search(folder) or _PLUGIN.search(folder)))
        if text and "*" not in name:
            name = opening[1] if opening else name
            loads.append(
                Load(name, "read", text, folder, plugin_of(folder), call.id, weak=weak, partial=not whole)
            )
    call.loads = tuple(loads)
    if loads and only_reads and not call.exit_code:
        call.kind = "skill"
        call.status = "ok" if call.status == "pending" else call.status


def _may_be_cut(reads: list[Command], text: str) -> bool:
    limits = [
        int(n)
        for c in reads
        if c.program != "cat"
        for n in re.findall(r"(?<![\w/.])\d{1,6}(?=p|\s|$)", c.text)[-1:] or ["10"]
    ]
    return (" truncated" in text and bool(_TRUNCATED.search(text))) or (
        bool(limits) and text.count("\n") + 2 >= min(limits)
    )


def _as_it_was(folder: str, seen: str, at: float | None) -> str | None:
    """The file on disk, where it is older than the read and opens as the output does."""
    try:
        if at and os.path.isabs(folder) and os.path.getmtime(f"{folder}/SKILL.md") <= at:
            text = read_skill(Path(folder)).text.strip()
            return text if text[:200] == seen.replace("\r\n", "\n")[: len(text[:200])] else None
    except (OSError, ValueError, SourceError):
        return None
    return None
