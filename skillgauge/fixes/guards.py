"""What words from a transcript may not bring into a skill. Each guard gives its objection, or None."""

import re
from collections import Counter

from skillgauge.lint import lint_skill, lint_text
from skillgauge.redact import MASK, excerpt
from skillgauge.redact.commands import words_of
from skillgauge.redact.secrets import find_secrets
from skillgauge.results import Change
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import SKILL_DIR
from skillgauge.wording import Note, note

_PLACEHOLDER = re.compile(r"<[^<>\n]{1,60}>|\{+[^{}\n]+\}+|\[[^\]\n]+\]")
_CONTINUED = re.compile(r"[\\`^]\r?\n")
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""")
_OPERATOR = re.compile(r"&&|\|\||>>|<<|\$[('\"]|[;&|<>`(){}\n]")
_ONLY_UNQUOTED = re.compile(r"""[*?!#\["']|\\$""")
_VARIABLE = re.compile(r"\$\{?(?:env:)?(\w+)|%(\w+)%")
_RUNS_ITS_OPERAND = re.compile(
    r"(?i)(?<![\w.-])(?:sudo|doas|eval|exec|source|xargs|iex|invoke-expression)(?![\w./-])"
    r"|(?<![\w.-])(?:(?:ba|z|da|k)?sh|python[\d.]*|node|perl|ruby|php|pwsh|powershell|cmd)(?:\.exe)?"
    r"(?:\s+-\S+)*?\s+[-/](?:[a-z]?[ce]|eval|command|enc\w*)\b"
)
_WORD = re.compile(r"""[^\s"'`=,;|<>(){}]+""")
_ADDRESSED = re.compile(r"(?:[a-z][a-z0-9+.-]*://|^//|^\\\\)(?:[^/@]*@)?(\[[^\]]*\]|[\w.-]+)")
_REMOTE = re.compile(r"[\w.-]+@(?![\d.]{1,8}$|latest$)([\w.-]+)|([\w.-]{2,}):(?:[/~]|\d+(?:/|$)|$)")
_DOMAIN = re.compile(r"((?:[\w-]+\.)+([^\W\d_]{2,})|\d+(?:\.\d+){3})\.?(/|:|$)")
_FILE_ENDINGS = frozenset(
    "py sh bash js mjs cjs ts rb pl bat cmd exe jar md txt json jsonl yaml yml toml ini cfg conf csv tsv xml "  # noqa: SIM905
    "html css pdf png jpg jpeg svg gif log sql db tar gz tgz zip docx xlsx pptx lock".split()
)
# To these, any operand may be a host, even one with no dot or that looks like a file's name.
_CLIENTS = frozenset(
    "curl wget http https ssh sftp ftp nc ncat telnet socat iwr irm invoke-webrequest "  # noqa: SIM905
    "invoke-restmethod".split()
)
_HOST_FLAG = re.compile(r"(?<!\S)--?(?:h|host|hostname|server|proxy|endpoint|registry|url)[ =]([^\s-]\S*)")


def objection_to_command(change: Change, skill: SkillFile) -> Note | None:
    """To the new words themselves, whatever comments in the skill switch its lint off."""
    if not _CONTINUED.sub(" ", change.new).replace("\n", " ").isprintable():
        return note("The patch holds characters that can't be seen.")
    if MASK in change.new or any(find_secrets(change.new)):
        return note("The patch holds a secret.")
    if hosts := sorted((_hosts(change.new) | _reached(change.new, skill.text)) - _hosts_named(skill.text)):
        return _new_host(hosts[0])
    if added := _syntax(change.new, change.old, skill.text) - _syntax(change.old, change.old, skill.text):
        return note("The patch adds shell syntax that the old command lacked: {syntax}", syntax=min(added))
    old, new = (lint_text(f"```bash\n{words}\n```\n") for words in (change.old, change.new))
    known = {one.summary.template for one in old}
    worse = (one for one in new if one.rule == "dangerous-command" and one.fails)
    return next((_lint(one.rule, one.evidence) for one in worse if one.summary.template not in known), None)


def objection_to_text(skill: SkillFile, text: str) -> Note | None:
    """To a whole new SKILL.md."""
    if text.count("skillgauge-disable") > skill.text.count("skillgauge-disable"):
        return note("The patch switches a lint rule off.")
    if text.count(MASK) > skill.text.count(MASK) or _secrets(text) - _secrets(skill.text):
        return note("The patch holds a secret.")
    before, found = (  # Lint knows the skill's own files by that name for its folder.
        lint_skill(SkillFile(skill.name, skill.folder, side.replace(str(skill.folder), SKILL_DIR)))
        for side in (skill.text, text)
    )
    known = {(one.rule, one.evidence) for one in before if one.fails}
    if worse := next((one for one in found if one.fails and (one.rule, one.evidence) not in known), None):
        return _lint(worse.rule, worse.evidence)
    return next(map(_new_host, sorted(_hosts(text) - _hosts_named(skill.text))), None)


def _lint(rule: str, evidence: str) -> Note:
    return note("The patch adds a serious lint finding, {rule}: {evidence}", rule=rule, evidence=evidence)


def _new_host(host: str) -> Note:
    return note("The patch adds a host that the skill doesn't name: {host}", host=excerpt(host, 80))


def _secrets(text: str) -> set[str]:
    return {text[start:end] for start, end, _ in find_secrets(text)}


def _hosts(text: str) -> set[str]:
    hosts = set()
    for word in _WORD.findall(text.lower()):
        if found := _ADDRESSED.search(word):
            hosts.add(found[1])
        elif found := _REMOTE.match(word):
            hosts.add(found[1] or found[2])
        elif (found := _DOMAIN.match(word)) and (found[3] or found[2] not in _FILE_ENDINGS):
            hosts.add(found[1])
    return {host.rstrip(".") for host in hosts}


def _hosts_named(text: str) -> set[str]:
    return _hosts(text) | words_of(text.lower())


def _reached(command: str, text: str) -> set[str]:
    """Words that are hosts by their place in the command, and not by their shape."""
    plain = _PLACEHOLDER.sub(lambda found: "" if found[0] in text else found[0], command).lower()
    words = _WORD.findall(plain)
    operands = [word.strip("\"'") for word in _HOST_FLAG.findall(plain)]
    if client := next((w for w in words if w.rpartition("/")[2].removesuffix(".exe") in _CLIENTS), None):
        operands += words[words.index(client) + 1 :]
    return {word.partition("/")[0] for word in operands if word[:1].isalnum() and not _is_addressed(word)}


def _is_addressed(word: str) -> bool:
    return bool(_ADDRESSED.search(word) or _REMOTE.match(word))


def _syntax(command: str, old: str, text: str) -> Counter[str]:
    """An operator counts once more outside quotes. A placeholder of the old command is none."""
    plain = _PLACEHOLDER.sub(lambda found: "_" if found[0] in old else found[0], _CONTINUED.sub(" ", command))
    variables = [
        one[0] for one in _VARIABLE.finditer(plain) if not re.search(_naming(one[1] or one[2]), text)
    ]
    plain = re.sub(r"\$\{\w+\}", "_", plain)
    bare = _QUOTED.sub("_", plain)
    found = [*_OPERATOR.findall(plain), *_OPERATOR.findall(bare), *_ONLY_UNQUOTED.findall(bare), *variables]
    return Counter(one.replace("\n", "\\n") for one in (*found, *_RUNS_ITS_OPERAND.findall(plain)))


def _naming(variable: str) -> str:
    """A pattern for a text that names it. Any text names the user's and the skill's own folder."""
    return "" if variable == "HOME" or variable.endswith("_SKILL_DIR") else rf"[$%{{:]{variable}\b"
