"""The rule about files that a skill points to and doesn't have."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from skillgauge.lint.finding import Problem
from skillgauge.lint.markdown import Inline, link_definitions
from skillgauge.lint.subject import Subject
from skillgauge.skills.outline import Outline
from skillgauge.skills.snippets import SHELL_LANGUAGES, clause_around
from skillgauge.wording import note

_FILE = re.compile(r"(?![/~])[^:$<>{}*|\[\]\\]{1,200}\.[A-Za-z]\w{0,7}")
_SUPPORT = re.compile(
    r"(?:(?P<own>(?i:skill[_ -]?(?:dir|path|root|folder|目录|路径)?|basedir)[}>\]\"]{1,2}/|SKILL_DIR/)"
    r"|(?<![A-Za-z0-9_/\\.~}>\]$-])(?:\./)?)"
    r"(?P<path>(?:scripts|references?|assets|templates)/[\w./-]{0,150}?\w\.[A-Za-z][A-Za-z0-9]{0,7})"
    r"(?![A-Za-z0-9_/*{<-]|\.\w)"
)
_MADE = re.compile(
    r"\b(?:creates?|writes?|saves?|generates?|outputs?|produces?|adds?)\b(?!.*\b(?:using|with|from|by|via|run|see|per|in)\b)"
    r"|(?:创建|新建|写入|保存|生成|输出)(?:到|为|至|在)?[^用照见据行考，]{0,8}$",
    re.IGNORECASE,
)
_NOT_OURS = re.compile(
    r"\be\.g\b|\b(?:for example|examples?:|such as|like|your|(?:project|repo|repository|user|skill)['’]s own"
    r"|(?:project|repo|repository|user)['’]s|(?:in|from) the (?:project|repo|repository)"
    r"|if (?:present|it exists|there is))"
    r"|例如|比如|示例：|项目[的中里根]|仓库[的中里根]|如果存在|若存在",
    re.IGNORECASE,
)
_EXAMPLES = re.compile(r"(?i)\W{0,6}(?:examples?|e\.g\.|for example|例如|示例|比如)[*_]{0,2}[:：]")
_ANY_SUCH = re.compile(r"(?:\b[Aa]n? |一[个份]\s?)`?$")
_RUN_OR_READ = re.compile(r"(?:^|[;&|$]|\b(?:python[\d.]*|bash|sh|node|run|source|cat|tsx|bun))\s*[\"']?$")
_WRITTEN = re.compile(r"(?:\s>>?|\s-o|--out[\w-]{0,10}|\btee|\btouch)[ =]*[\"']?$")


def missing_file(skill: Subject) -> Iterator[Problem]:
    """Files that SKILL.md links to or runs must exist."""
    if not skill.folder:
        return
    found = sorted([*_in_prose(skill.outline), *_in_commands(skill.outline)])
    settled = {path for _, path, needed in found if not needed}
    for line, path, _ in found:
        if path not in settled and not os.path.exists(skill.folder / path):
            yield Problem(
                note("{file} is referred to but missing", file=path),
                skill.outline.lines[line],
                note("Add the file to the skill, or correct the path."),
                line + 1,
            )
        settled.add(path)


def _in_prose(outline: Outline) -> Iterator[tuple[int, str, bool]]:
    """Line, path, and whether the skill needs the file, as against making it."""
    imagined = _imagined_files(outline)
    for block in outline.prose:
        inline = Inline(block.text)
        yield from (
            (block.start + at, path, True) for at, target in inline.links if (path := _linked(target))
        )
        for at, line in enumerate(inline.text.split("\n"), block.start):
            line = re.sub(r"\[[^\[\]]{0,200}\]\([^()]{0,300}\)", "_", line)
            for found in _SUPPORT.finditer(line):
                before, after = clause_around(line, *found.span())
                words, _, code = before.partition("`")
                if _WRITTEN.search(before) or (_MADE.search(words) and not code.strip()):
                    yield at, found["path"], False
                    continue
                if found["own"] or not _is_illustration(line, found, after, imagined):
                    yield at, found["path"], True
    for at, target in link_definitions("\n".join(outline.lines)):
        if path := _linked(target):
            yield at, path, True


def _is_illustration(line: str, found: re.Match[str], after: str, imagined: set[str]) -> bool:
    """Whether a path stands for a file of someone else's, or for any file of its kind."""
    near = line[max(found.start() - 60, 0) : found.start()]
    return bool(
        _NOT_OURS.search(near)
        or _NOT_OURS.search(after[:25])
        or _ANY_SUCH.search(near)
        or _EXAMPLES.match(line)
        or found["path"].rpartition("/")[2] in imagined
    )


def _imagined_files(outline: Outline) -> set[str]:
    """The names in drawings of another skill's folder, which a skill about skills gives as examples."""
    return {
        name
        for fence in outline.fences
        if re.search(r"[-─] SKILL\.md", fence.text) and _NOT_OURS.search(outline.lead_in(fence.start - 1))
        for name in re.findall(r"[-─] ([\w.-]{1,100})", fence.text)
    }


def _linked(address: str) -> str | None:
    target = unquote(re.split(r"[#?]", address)[0])
    if not _FILE.fullmatch(target) or re.match(
        r"www\.|path/to/|[\w.-]+\.(?:com|org|net|io|cn)(?:/|$)", target
    ):
        return None
    return os.path.normpath(target).replace("\\", "/")


def _in_commands(outline: Outline) -> Iterator[tuple[int, str, bool]]:
    for fence in outline.fences:
        if fence.language and fence.language not in SHELL_LANGUAGES:
            continue
        elsewhere = bool(_NOT_OURS.search(outline.lead_in(fence.start - 1)))
        for at, line in enumerate(fence.text.split("\n"), fence.start):
            elsewhere = elsewhere or bool(re.search(r"\bcd (?!.{0,80}(?i:skill))", line))
            for found in _SUPPORT.finditer(line):
                before = line[max(found.start() - 200, 0) : found.start()]
                is_ours = found["own"] or (not elsewhere and _is_run_or_read(before, fence.language))
                if _WRITTEN.search(before):
                    yield at, found["path"], False
                elif is_ours and "#" not in before:
                    yield at, found["path"], True


def _is_run_or_read(before: str, language: str | None) -> bool:
    """Of the path that follows. One that starts a line, in a block with no language, may be in a listing."""
    return bool(_RUN_OR_READ.search(before) and (language or before.strip()))
