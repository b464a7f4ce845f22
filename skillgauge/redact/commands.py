"""A command without its literals. No list can name every place where a password may stand, so this keeps
only what is known to be harmless: programs, subcommands, flag names, paths and the skill's own words."""

import re
from collections.abc import Container

from skillgauge.redact import MASK
from skillgauge.redact.secrets import looks_random

LEFT_OUT = "…"

_TOKEN = re.compile(
    r"""(?P<joint>&&|\|\|?|[;\n]|&(?=\s|\Z)|\$?\(|\))|(?P<redirect>\d?>&\d|&?\d?>>?|<{1,3}-?)"""
    r"""|(?:"(?:\\.|[^"\\])*+"?|'[^']*+'?|\\.|&(?![&\s>])|[^\s"'|&;<>()])++""",
    re.DOTALL,
)
_HEREDOC = re.compile(r"""(?<!<)<<-?\s*["']?\w+[^\n]*""")
_WORD = re.compile(r"""[^\s"'`=,;|<>()\[\]{}]+""")
_FLAG = re.compile(r"--[a-z][a-z0-9-]{0,40}|-[A-Za-z]{1,3}|-\d{1,3}|-(?:[A-Z][a-z]+)+|--?")
_VARIABLE = re.compile(r"\$(?:env:)?[A-Z_][A-Z_0-9]*|\$\{\w+\}|\$\?")
_NAME = re.compile(r"[A-Za-z][A-Za-z_.+-]{0,40}\d{0,2}(?:\.\d+)?|\[\[?")
_SUBCOMMAND = re.compile(r"[a-z]{2,15}(?:[:-][a-z]{2,15}){0,2}")
_PATH = re.compile(
    r"(?:[A-Za-z]:[/\\]|(?:~|\.{1,2}|\$\{?\w+\}?)?[/\\])[\w ./\\@*+-]*|\.{1,2}"
    r"|(?:[\w.*-]+[/\\])*[\w*.-]*\.[a-z]{1,4}|(?:[a-z_.-]+/)(?:(?:[A-Za-z_.-]+|\d+)/)*[a-z_.*-]*|(?:[A-Za-z_.-]+/){2}(?:[A-Za-z_.-]+/|\d+/)*\d+"
)
_URL = re.compile(r"([a-z][a-z0-9+]{1,15}://)(?:\S*@)?([\w.-]*)")
# Their first operand is data, and no subcommand.
_TAKE_DATA = frozenset(("echo", "printf", "sshpass", "grep", "rg", "export", "set", "write-output"))
# The word after them is a program.
_WRAPPERS = frozenset(("sudo", "env", "time", "npx", "xargs", "then", "do", "else", "if"))
_NESTED = frozenset(("gh", "glab", "docker", "kubectl", "aws", "gcloud", "az", "hermes", "npm", "uv", "bun"))


def words_of(text: str) -> frozenset[str]:
    """The words of a skill, as a command may repeat them."""
    words = _WORD.findall(text)
    hosts = (found[2] for found in _URL.finditer(text))
    return frozenset((*words, *(word.strip(".:*") for word in words), *hosts))


def without_literals(command: str, known: Container[str]) -> str:
    """`known` holds the words of the skill's text. Secrets that can be recognised are masked beforehand."""
    if heredoc := _HEREDOC.search(command):
        command = f"{command[: heredoc.start()]}<< ''"
    pieces: list[str] = []
    verbs: list[str] | None = []  # The program and its subcommands, until the first other word.
    end = 0
    for token in _TOKEN.finditer(command.replace("\\\n", "  ")):
        word, gap, end = token[0], " " * (token.start() > end), token.end()
        if token["joint"]:
            verbs, shown = [], "; " if word == "\n" else word
        elif token["redirect"]:
            verbs, shown = None, word
        elif verbs is not None and _is_verb(word, verbs):
            shown = word
            verbs = [] if word in _WRAPPERS else [*verbs, word]
        else:
            shown = _operand(word, known)
            verbs = [] if verbs == [] and "=" in word else None
        if not (shown == LEFT_OUT and pieces and pieces[-1].strip() == LEFT_OUT):
            pieces.append(gap + shown)
    return "".join(pieces)


def _is_verb(word: str, before: list[str]) -> bool:
    """Whether the word is the program, or a subcommand after the program and subcommands `before` it."""
    if not before:
        return bool(_NAME.fullmatch(word)) or is_plain_path(word)
    program = before[0].lower()
    is_script = "." in program or "/" in program
    has_room = len(before) < (3 if program in _NESTED or before[-1] == "run" else 2)
    return has_room and not is_script and program not in _TAKE_DATA and bool(_SUBCOMMAND.fullmatch(word))


def is_plain_path(word: str) -> bool:
    return bool(_PATH.fullmatch(word)) and not looks_random(word)


def is_harmless(word: str, known: Container[str]) -> bool:
    """Whether this operand would be kept whole."""
    return _operand(word, known) == word


def _operand(word: str, known: Container[str]) -> str:
    bare = word.strip("\"'")
    if bare == MASK or _VARIABLE.fullmatch(bare) or _FLAG.fullmatch(word) or is_plain_path(bare):
        return word
    if (parts := _WORD.findall(bare)) and all(part in known for part in parts):
        return word
    name, assigned, value = word.partition("=")
    if assigned and value.strip("=") and (_FLAG.fullmatch(name) or re.fullmatch(r"[A-Z_]+\d?", name)):
        return f"{name}={_operand(value, known) if '=' not in value else LEFT_OUT}"
    if url := _URL.match(bare):
        return f"{url[1]}{url[2] + '/' if url[2] in known else ''}{LEFT_OUT}"
    return word[:2] + LEFT_OUT if re.match(r"-[A-Za-z]", word) else LEFT_OUT
