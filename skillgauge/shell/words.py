"""One command's words, in any shell: which program they really run, and with what."""

import re
from functools import lru_cache
from itertools import pairwise

from skillgauge.shell.wrappers import REWRITTEN, plain_form

_VERSIONED = re.compile(r"^(python|pip)[\d.]+$")
_EXECUTABLE = (".exe", ".cmd", ".bat", ".EXE", ".CMD", ".BAT")
_LETTERS = re.compile(r"-([A-Za-z]+)")
_PREFIXES = frozenset(
    ("sudo", "env", "time", "nohup", "exec", "nice", "npx", "bunx", "uvx", "xargs", "timeout")
)
_RUNNERS = frozenset(("uv", "poetry", "pipenv", "pdm", "pipx", "conda"))
_WRAPPERS = _PREFIXES | _RUNNERS | REWRITTEN
_SHELLS = frozenset(("bash", "sh", "zsh", "pwsh", "powershell", "source", "."))
_INTERPRETERS = _SHELLS | {"python", "node", "ruby", "perl", "bun", "deno", "tsx", "Rscript"}
_SAME = {"py": "python", "egrep": "grep", "rg": "grep", "gawk": "awk", "gmake": "make", "shasum": "sha256sum"}
_TAKES_VALUE = {"git": ("-C", "-c"), "make": ("-C", "-f"), "kubectl": ("-n", "--context"), "sudo": ("-u",)}
SCRIPT = re.compile(r"\.(?:py|sh|bash|js|mjs|cjs|ts|rb|pl|ps1|R)$")
_WRAPPER_OPTION = re.compile(r"-|\w+=|\d+[smh]?$")  # A flag, a variable or a time limit.
_WRAPPER_TAKES_VALUE = ("--with", "--python", "-u", "-n")


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


@lru_cache(maxsize=1024)
def program_of(word: str) -> str:
    """One name for all its spellings: `python` for `/usr/bin/python3.12` and for `py.exe`."""
    name = _VERSIONED.sub(r"\1", base_name(_plain_name(word)))
    return _SAME.get(name, name)


def _plain_name(word: str) -> str:
    """`npm` for Windows's `npm.cmd`, in whichever folder."""
    return base_name(word)[:-4] if word.endswith(_EXECUTABLE) else word


def unwrapped(words: list[str]) -> list[str]:
    """The command that does the work: `make` of `sudo docker exec app make`."""
    if program_of(words[0]) not in _WRAPPERS:
        return words
    words = _without_prefixes(words)
    name = _plain_name(words[0])
    if name not in REWRITTEN:
        return words
    plain = plain_form([name, *words[1:]])
    if plain[0] == name:
        return [words[0], *plain[1:]]
    return _without_prefixes(plain)


def _without_prefixes(words: list[str]) -> list[str]:
    """Drop `sudo`, `uv run` and the like, with their own options, as long as a command follows."""
    while len(words) > 1:
        wrapper = base_name(_plain_name(words[0]))
        if wrapper in _PREFIXES:
            start = 1
        elif wrapper in _RUNNERS and words[1] == "run":
            start = 2
        else:
            break
        while start < len(words) and _WRAPPER_OPTION.match(words[start]):
            start += 2 if words[start] in _WRAPPER_TAKES_VALUE else 1
        if start >= len(words):
            break
        words = words[start:]
    return words


def is_given_a_line(program: str, words: list[str]) -> bool:
    """As in `bash -c 'make test'`, where the third word is a command line of its own."""
    return program in _SHELLS and len(words) > 2 and words[1] in ("-c", "-lc", "-ec", "-Command")


def from_script_on(program: str, words: list[str]) -> list[str]:
    """The script or module that an interpreter runs, and its arguments. Empty for any other command."""
    if program not in _INTERPRETERS or "-c" in words[:3] or "-e" in words[:2]:
        return []
    for position, (before, word) in enumerate(pairwise(words), start=1):
        if word.startswith("-") or before == "-X":
            continue
        by_path = "/" in word and program not in ("source", ".")  # Those only set variables.
        is_run = before == "-m" or SCRIPT.search(word) or by_path
        return words[position:] if is_run else []
    return []


def operands_and_flags(program: str, arguments: list[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """An option that only says where to work, such as `git -C folder`, is left out with its value."""
    operands: list[str] = []
    flags: set[str] = set()
    valued = _TAKES_VALUE.get(program, ())
    unread = iter(arguments)
    for word in unread:
        if word in valued and not operands:
            next(unread, None)
        elif not word.startswith("-") or word == "-":
            operands.append(word)
        elif word.startswith("--"):
            flag, _, value = word.partition("=")
            flags.add(flag)
            if value:
                operands.append(value)
        else:
            flags.update(_short_flags(program, word))
    return tuple(operands), frozenset(flags)


def _short_flags(program: str, word: str) -> list[str]:
    """`-rf` is two flags, but for the programs whose long options also have one dash."""
    if program == "find":
        return [word]
    if program.endswith(".ps1"):
        return [f"-{word.partition(':')[0].lower()}"]
    letters = _LETTERS.match(word)
    return [f"-{letter}" for letter in letters[1]] if letters else []
