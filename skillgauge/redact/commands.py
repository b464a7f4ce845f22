"""A command without its literals. No list can name every place where a password may stand, so this keeps
only what is known to be harmless: programs, subcommands, flag names, paths and the skill's own words."""

import re
from collections.abc import Container, Iterator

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
_SHORT_FLAG = re.compile(r"-[A-Za-z]")  # Its value may follow with no space.
_SETTING = re.compile(r"[A-Z_]+\d?")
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
    words = set(_WORD.findall(text))
    addresses = " ".join(word for word in text.split() if "://" in word)
    hosts = (found[2] for found in _URL.finditer(addresses))
    return frozenset((*words, *(word.strip(".:*") for word in words), *hosts))


def without_literals(command: str, known: Container[str]) -> str:
    """`known` holds the words of the skill's text. Secrets that can be recognised are masked beforehand."""
    if heredoc := _HEREDOC.search(command):
        command = f"{command[: heredoc.start()]}<< ''"
    pieces: list[str] = []
    previous = ""
    for gap, shown in _shown_tokens(command.replace("\\\n", "  "), known):
        if not shown == previous == LEFT_OUT:  # One stands for several in a row.
            pieces += (gap, shown)
        previous = shown
    return "".join(pieces)


def _shown_tokens(command: str, known: Container[str]) -> Iterator[tuple[str, str]]:
    """Each token as it may be shown, after the space before it, if there was any."""
    verbs: list[str] | None = []  # The program and its subcommands so far. None after the first other word.
    end = 0
    for token in _TOKEN.finditer(command):
        word = shown = token[0]
        if token.lastgroup == "joint":
            verbs, shown = [], "; " if word == "\n" else word
        elif token.lastgroup == "redirect":
            verbs = None
        elif verbs is not None and _is_verb(word, verbs):
            verbs = [] if word in _WRAPPERS else [*verbs, word]
        else:
            shown = _operand(word, known)
            sets_variable = verbs == [] and "=" in word  # The program is still to come.
            verbs = [] if sets_variable else None
        yield " " if token.start() > end else "", shown
        end = token.end()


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
    """As much of it as is known to be harmless: all, the name that it assigns to, its host, or its flag."""
    bare = word.strip("\"'")
    if _FLAG.fullmatch(word) or _holds_no_literal(bare, known):
        return word
    name, _, value = word.partition("=")
    if value.strip("=") and (_FLAG.fullmatch(name) or _SETTING.fullmatch(name)):
        return f"{name}={LEFT_OUT if '=' in value else _operand(value, known)}"
    if url := _URL.match(bare):
        scheme, host = url.groups()
        return f"{scheme}{host}/{LEFT_OUT}" if host in known else f"{scheme}{LEFT_OUT}"
    return word[:2] + LEFT_OUT if _SHORT_FLAG.match(word) else LEFT_OUT


def _holds_no_literal(word: str, known: Container[str]) -> bool:
    """It is a mask, a variable or a path, or made of the skill's own words."""
    if word == MASK or _VARIABLE.fullmatch(word) or is_plain_path(word):
        return True
    parts = _WORD.findall(word)
    return bool(parts) and all(part in known for part in parts)
