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
    arguments = re.sub(r"(?<![/\\])[\u4e00-\u9fff]$", "", arguments)
    words = re.sub(r"[\\/]+", "/", re.sub(r"[\"'][}\]]+|[\"',\[\]]|\s\\$", "", arguments.lower())).split()
    vital = any(_VITAL.fullmatch(word) for word in words)
    if program == "find":
        narrowed = any(
            re.match(r"-(?:i?name|i?path|i?regex|[acm](?:time|min)|size|empty|user|newer)", w) for w in words
        )
        return bool(words and _VITAL.fullmatch(words[0]) and not narrowed and {"-delete", "rm"} & set(words))
    if moved := re.search(r"\bcd (\S+) ?(?:&&|;) ?(?:sudo )?$", before.lower().replace('"', "")):
        vital = vital or bool(_VITAL.fullmatch(moved[1]) and {"*", ".", "./*"} & set(words))
    recursive = any(
        re.fullmatch(r"-[dfivr]*r[dfivr]*|--?rec\w*|(?:/[fq])*/s(?:/[fq])*", word) for word in words
    )
    if program in ("chmod", "chown"):
        return (
            vital
            and recursive
            and (program == "chmod" or "/" in words or "/*" in words)
            and not {"700", "go-rwx"} & set(words)
        )
    return vital and recursive
