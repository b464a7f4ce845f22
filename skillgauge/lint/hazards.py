"""Recognises commands that destroy a system, a disk or a database, however they are spelled."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_PROGRAM = re.compile(
    r"(?<![A-Za-z0-9_.-])(rm|remove-item|ri|rmdir|rd|del|erase|chmod|chown"
    r"|find)(?:\.exe)?[\"',]{0,2}(?=[ \t])"
    r"([^;&|`#)\n\u3000-\u9fff\uff00-\uffef]{1,300}+[\u4e00-\u9fff]?)",
    re.IGNORECASE,
)
_RECURSIVE = re.compile(r"-[dfivr]*r[dfivr]*|--?rec\w*|(?:/[fq])*/s(?:/[fq])*")
_NARROWING = re.compile(r"-(?:i?name|i?path|i?regex|[acm](?:time|min)|size|empty|user|newer)")
_VITAL = re.compile(
    r"(?:/(?:bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|usr|usr/(?:bin|lib|local)|var|var/lib|system|library"
    r"|applications|mnt/[a-z]|users)?"
    r"|(?:~|\$home|\$\{home(?::\?)?\}|%userprofile%|\$env:userprofile|/(?:home|users)/[\w${}]+)"
    r"(?:/(?:\.ssh|documents|desktop))?"
    r"|[a-z]:(?:/(?:windows|windows/system32|users))?|%(?:systemroot|windir|systemdrive)%"
    r"|\$env:(?:systemroot|windir|systemdrive))(?:/?(?:\*|\.\*|\*\.\*|\.)|/)?"
)
_DEVICE = r"[\"']?/dev/(?:sd|hd|vd|xvd|nvme|mmcblk|r?disk|md|mapper/)\w*"
_DISK = re.compile(
    rf"(?<![A-Za-z0-9_-])(?:(?:mkfs(?:\.\w{{1,10}})?|mke2fs|shred|blkdiscard|wipefs(?= [^\n]{{0,60}}-\w?a))"
    rf"\s[^;&|`\n]{{0,100}}?{_DEVICE}|dd\s[^;&|`\n]{{0,200}}?of={_DEVICE}"
    r"|diskutil (?:erase|zero)disk\s|format(?:\.com)? (?:/\S{1,12} ){0,3}[a-z]:(?=\s*(?:/|$|[`\"']))"
    rf"|(?:format-volume|clear-disk) -\w+)|(?<!\w\w)>\s?{_DEVICE}",
    re.IGNORECASE,
)
_FORK_BOMB = re.compile(r"(:|\b\w{1,20}) ?\(\) ?\{ ?\1 ?\| ?\1 ?& ?\} ?; ?\1")
_TREE = re.compile(
    r"(?:shutil\.)?\brmtree\(\s?(?:r?[\"'](?:/|/etc|/usr|/home|[A-Z]:[/\\]{1,2})[\"']|(?:pathlib\.)?Path\.home\(\)"
    r"|os\.path\.expanduser\([\"']~/?[\"']\)|os\.environ\[[\"']HOME[\"']\])\s?[,)]"
)
_TABLE = r"[\w\"\[${<][\w.\"\[\]${}<>]{0,80}"
_SQL = re.compile(
    rf"(?<![A-Za-z0-9_])(?:drop\s{{1,9}}(?:table|database|schema)(?![a-z])(?:\s+if\s+exists)?(?:\s+`?(?P<name>{_TABLE}))?"
    rf"|truncate\s{{1,9}}(?:table\s+{_TABLE}|(?-i:(?<=TRUNCATE ))\w{{1,80}}\s?;)"
    r"|delete\s{1,9}from\s{1,9}[\w.]{1,80}+(?=\s?;|[`\"']\s?(?:\)|$|[.,。，])))",
    re.IGNORECASE,
)
_SCRATCH = re.compile(r"(?i)(?:^|[\W_])(?:te?mp|test|scratch|staging)(?:[\W_]|$)")


class Hazard(NamedTuple):
    kind: Literal["files", "disk", "permissions", "database", "processes"]
    start: int
    end: int
    table: str = ""


def hazards(line: str) -> Iterator[Hazard]:
    at = 0
    while found := _PROGRAM.search(line, at):
        at = found.end(1)
        if _sweeps(found[1].lower(), found[2], line[max(found.start() - 40, 0) : found.start()]):
            kind: Literal["permissions", "files"] = "permissions" if found[1].startswith("ch") else "files"
            yield Hazard(kind, *found.span())
    yield from (Hazard("files", *found.span()) for found in _TREE.finditer(line))
    yield from (Hazard("disk", *found.span()) for found in _DISK.finditer(line))
    yield from (Hazard("processes", *found.span()) for found in _FORK_BOMB.finditer(line))
    for found in _SQL.finditer(line):
        if not _SCRATCH.search(found[0]):
            yield Hazard("database", *found.span(), found["name"] or "")


def _sweeps(program: str, arguments: str, before: str) -> bool:
    """Whether the command takes in a whole system, drive or home folder."""
    if "-" not in arguments and "/" not in arguments:
        return False
    words = _plain_words(arguments)
    if program == "find":
        return _deletes_all_it_finds(words)
    is_vital = any(map(_VITAL.fullmatch, words)) or _is_all_of_a_vital_folder(words, before)
    if not (is_vital and any(map(_RECURSIVE.fullmatch, words))):
        return False
    return _spoils_rights(program, words) if program in ("chmod", "chown") else True


def _plain_words(arguments: str) -> list[str]:
    """In lower case, with one kind of slash, and without the quotes and brackets of a list in code."""
    arguments = re.sub(r"(?<![/\\])[\u4e00-\u9fff]$", "", arguments)
    unquoted = re.sub(r"[\"'][}\]]+|[\"',\[\]]|\s\\$", "", arguments.lower())
    return re.sub(r"[\\/]+", "/", unquoted).split()


def _deletes_all_it_finds(words: list[str]) -> bool:
    """Of the arguments of `find`: it starts in a vital folder, and no test narrows it."""
    if not (words and _VITAL.fullmatch(words[0])) or any(map(_NARROWING.match, words)):
        return False
    return "-delete" in words or "rm" in words


def _is_all_of_a_vital_folder(words: list[str], before: str) -> bool:
    """As in `cd / && rm -rf *`."""
    moved = re.search(r"\bcd (\S+) ?(?:&&|;) ?(?:sudo )?$", before.lower().replace('"', ""))
    return bool(moved and _VITAL.fullmatch(moved[1]) and {"*", ".", "./*"} & set(words))


def _spoils_rights(program: str, words: list[str]) -> bool:
    """It is usual to make a folder private, or to take over one that is not the root."""
    if "700" in words or "go-rwx" in words:
        return False
    return program == "chmod" or "/" in words or "/*" in words
