"""Shell text as the commands that it runs, with what doesn't change their meaning taken away."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from skillgauge.redact import redact
from skillgauge.shell.dialect import is_windows
from skillgauge.shell.wrappers import REWRITTEN, WINDOWS_SHELLS, handed_over, plain_form

ANY = "⁇"  # Stands where a skill has a placeholder or a command has a variable.
MAX_COMMAND_CHARS = 20_000
MAX_OPERATORS = 1500  # The grammar's time grows with the square of their number.
MAX_COMMANDS = 500
MAX_WORDS = 200
MAX_NESTING = 8

_PLACEHOLDER = re.compile(
    r"<(?![\s(<])[^<>\n|;&]{1,60}(?<!\s)>|(?<!\$)\{\{?[\w .-]{1,40}\}?\}|\[[a-z][\w .-]{1,30}\]|\.\.\."
)
_NAMED_IN_WORDS = re.compile(r"(?<= )[一-鿿]{0,8}(?:目录|路径|文件名?|名称|地址|域名)(?!\S)")
_VARIABLE = re.compile(r"\$\{[^}]{0,80}\}|\$\w+|\$\([^)]{0,200}\)")
_WITHIN_LIMIT = re.compile(rf"(?:[^|()]*+.?){{0,{MAX_OPERATORS}}}+", re.DOTALL)
_WINDOWS_PATH = re.compile(r"\\(?<=[\w:}.]\\)(?=[\w.])")
_VERSIONED = re.compile(r"^(python|pip)[\d.]+$")
_EXECUTABLE = (".exe", ".cmd", ".bat", ".EXE", ".CMD", ".BAT")
_LETTERS = re.compile(r"-[A-Za-z]*")
_PREFIXES = frozenset(
    ("sudo", "env", "time", "nohup", "exec", "nice", "npx", "bunx", "uvx", "xargs", "timeout")
)
_RUNNERS = frozenset(("uv", "poetry", "pipenv", "pdm", "pipx", "conda"))
_WRAPPERS = _PREFIXES | _RUNNERS | REWRITTEN
_SHELLS = frozenset(("bash", "sh", "zsh", "pwsh", "powershell", "source", "."))
_INTERPRETERS = _SHELLS | {"python", "node", "ruby", "perl", "bun", "deno", "tsx", "Rscript"}
_SAME = {"py": "python", "egrep": "grep", "rg": "grep", "gawk": "awk", "gmake": "make", "shasum": "sha256sum"}
_TAKES_VALUE = {"git": ("-C", "-c"), "make": ("-C", "-f"), "kubectl": ("-n", "--context"), "sudo": ("-u",)}
_SCRIPT = re.compile(r"\.(?:py|sh|bash|js|mjs|cjs|ts|rb|pl|ps1|R)$")


class Command(Struct, frozen=True, cache_hash=True):
    """`program` is a script's own name where an interpreter runs one."""

    program: str
    words: tuple[str, ...]
    flags: frozenset[str]
    writes: tuple[str, ...]
    text: str
    joint: str = ""  # The operator that ties it to the command before: `&&`, `||`, `|` or none.
    path: str = ""  # The program as it was typed.

    @property
    def is_script(self) -> bool:
        return bool(_SCRIPT.search(self.program))


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


@cache
def bash_parser() -> Parser:
    import tree_sitter_bash

    return Parser(Language(tree_sitter_bash.language()))


def mask_placeholders(source: str) -> str:
    return _PLACEHOLDER.sub(ANY, source)


def parse_template(source: str, *, windows: bool = False) -> tuple[Command, ...]:
    """Commands as a skill writes them, with `<file>` or `{name}` left to fill in."""
    source = re.sub(r"(?m)^[ \t]*(?:\$|PS(?: [^>\n]{1,80})?>) ", "", _NAMED_IN_WORDS.sub(ANY, source))
    if "{ " in source and (windows or is_windows(source)):  # `{ exit 1 }` is a block, and no placeholder.
        source = re.sub(r"(?<!\{)\{ ", "{\t", source)
    return parse(mask_placeholders(source), windows=windows)


def parse(source: str, depth: int = 0, *, windows: bool = False) -> tuple[Command, ...]:
    """`depth` counts the substitutions and shells around the text. What is past a limit is left out.

    `windows`: the text is known to be PowerShell or cmd. Otherwise its look decides.
    """
    if depth > MAX_NESTING:
        return ()
    if len(source) < 300 and "PRIVATE KEY" not in source:
        return _parse_short(source, depth, windows)
    if "PRIVATE KEY" in source:  # Its lines would pass for commands, and no longer for a secret.
        source = redact(source[:MAX_COMMAND_CHARS])
    if len(source) > MAX_OPERATORS:
        source = _WITHIN_LIMIT.findall(source, 0, MAX_COMMAND_CHARS)[0]
    return _parse(source, depth, windows)


def _parse(source: str, depth: int, windows: bool = False) -> tuple[Command, ...]:
    if windows or is_windows(source):
        from skillgauge.shell.powershell import parse_windows

        return parse_windows(source, depth)
    source = _WINDOWS_PATH.sub("/", source)
    return _parse_bash(source, depth)


def _parse_bash(source: str, depth: int) -> tuple[Command, ...]:
    tree = bash_parser().parse(source.encode(errors="replace"))
    commands: list[Command] = []
    joint = ""
    pending: list[tuple[Node, tuple[Node, ...]]] = [(tree.root_node, ())]
    while pending and len(commands) < MAX_COMMANDS:
        node, redirects = pending.pop()
        if (kind := node.type) in ("&&", "||", "|"):
            joint = kind
        elif kind == "test_command":
            commands.append(Command("test", (), frozenset(), (), _text(node), joint))
            joint = ""
        elif kind == "command":
            commands += _commands(node, redirects, joint, depth)
            joint = ""
        elif children := node.children:
            if kind == "redirected_statement":
                redirects = (*redirects, *children[1:])
                heredocs = [c for r in children[1:] if r.type == "heredoc_redirect" for c in r.children]
                pending += [(c, ()) for c in reversed(heredocs) if c.type != "heredoc_body"]
                children = children[:1]
            # A redirection belongs to the last command of what it follows.
            pending.append((children[-1], redirects))
            for child in children[-2::-1]:
                pending.append((child, ()))
    return tuple(commands)


_parse_short = lru_cache(maxsize=4096)(_parse)


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _unquoted(node: Node) -> str:
    text = (node.text or b"").decode("utf-8", "replace")
    if "'" not in text and '"' not in text and "$" not in text:
        return text
    if (kind := node.type) == "raw_string":
        return text[1:-1]
    text = _VARIABLE.sub(ANY, text) if "$" in text else text
    return text[1:-1] if kind == "string" else text.replace('"', "").replace("'", "")


def _written(redirects: tuple[Node, ...]) -> Iterator[str]:
    for redirect in redirects:
        for node in redirect.children if redirect.type == "heredoc_redirect" else [redirect]:
            target = node.child_by_field_name("destination") if node.type == "file_redirect" else None
            if target and _text(node).lstrip("1&").startswith(">") and target.type != "number":
                yield _unquoted(target)


def _commands(node: Node, redirects: tuple[Node, ...], joint: str, depth: int) -> list[Command]:
    name = node.child_by_field_name("name")
    if not name:
        return []
    arguments = node.children_by_field_name("argument")
    del arguments[MAX_WORDS - 1 : -1]  # The last is often the destination.
    text, end = _text(node), node.end_byte
    inner: list[Command] = []
    for argument in arguments if "$(" in text else ():
        if "$(" in (typed := _text(argument)):
            inner += parse(typed.partition("$(")[2].rpartition(")")[0], depth + 1)
    words = [_unquoted(name), *map(_unquoted, arguments)]
    if "-Command" in words:  # Its variables and quotes are PowerShell's to read.
        words[1:] = map(_verbatim, arguments)
    writes = tuple(t for t in _written(redirects) if not t.startswith("/dev/null")) if redirects else ()
    for redirect in redirects:
        if redirect.type == "file_redirect":  # Spaced as it was typed, or a label would part from its secret.
            text, end = text + " " * (redirect.start_byte != end) + _text(redirect), redirect.end_byte
    # What a substitution runs can't fail the line, which is also true of the left side of a pipe.
    return commands_of(words, writes, text, joint, depth, inner)


def _verbatim(node: Node) -> str:
    try:
        return " ".join(shlex.split(_text(node))).replace("\\$", "$")
    except ValueError:
        return _unquoted(node)


def commands_of(
    words: list[str],
    writes: tuple[str, ...],
    text: str,
    joint: str,
    depth: int,
    inner: Sequence[Command] = (),
) -> list[Command]:
    """What one command's words run, in any shell. `inner` is what its substitutions ran first."""
    if (program := _program(words[0])) in _WRAPPERS:
        words = _unwrapped(words)
        if (name := _plain_name(words[0])) in REWRITTEN:
            plain = plain_form([name, *words[1:]])
            words = _unwrapped(plain) if plain[0] != name else [words[0], *plain[1:]]
        program = _program(words[0])
    if program in WINDOWS_SHELLS and (line := handed_over(program, words[1:])):
        found = list(parse(line, depth + 1, windows=True))
        if redact(text) != text:  # Quoted anew, a secret may no longer look like one.
            found = [replace(command, text=text) for command in found]
        found[:1] = [replace(first, joint=joint) for first in found[:1]]
        found[-1:] = [replace(last, writes=last.writes + writes) for last in found[-1:]]
        return found
    if program in _SHELLS and len(words) > 2 and words[1] in ("-c", "-lc", "-ec", "-Command"):
        return list(parse(words[2], depth + 1))
    if program in _INTERPRETERS and "-c" not in words[:3] and "-e" not in words[:2]:
        operand = next(
            (at for at, word in enumerate(words) if at and word[:1] != "-" and words[at - 1] != "-X"), 0
        )
        by_path = "/" in words[operand] and program not in ("source", ".")  # Those only set variables.
        if operand and (words[operand - 1] == "-m" or _SCRIPT.search(words[operand]) or by_path):
            words = words[operand:]
            program = _program(words[0])
    operands, flags = _split(program, words[1:])
    return [*inner, Command(program, operands, flags, writes, text, joint, words[0])]


def _plain_name(word: str) -> str:
    """`npm` for Windows's `npm.cmd`, in whichever folder."""
    return base_name(word)[:-4] if word.endswith(_EXECUTABLE) else word


@lru_cache(maxsize=1024)
def _program(word: str) -> str:
    name = word if word.isalpha() else _VERSIONED.sub(r"\1", base_name(_plain_name(word)))
    return _SAME.get(name, name)


def _unwrapped(words: list[str]) -> list[str]:
    """Drop `sudo`, `uv run` and the like, with their own options."""
    while len(words) > 1:
        wrapper = words[0] if words[0].isalpha() else base_name(_plain_name(words[0]))
        if wrapper not in _PREFIXES and not (wrapper in _RUNNERS and words[1] == "run"):
            break
        start = 2 if wrapper in _RUNNERS else 1
        while start < len(words) and re.match(r"-|\w+=|\d+[smh]?$", words[start]):
            start += 2 if words[start] in ("--with", "--python", "-u", "-n") else 1
        if start >= len(words):
            break
        words = words[start:]
    return words


def _split(program: str, words: list[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    operands: list[str] = []
    flags: set[str] = set()
    skip, valued = False, _TAKES_VALUE.get(program, ())
    for word in words:
        if skip or (not operands and word in valued):
            skip = not skip
        elif word[:1] != "-" or word == "-":
            operands.append(word)
        elif word[1] == "-":
            flag, _, value = word.partition("=")
            flags.add(flag)
            operands += [value] if value else []
        elif program == "find":
            flags.add(word)
        elif program.endswith(".ps1"):
            flags.add(f"-{word.partition(':')[0].lower()}")
        elif letters := _LETTERS.match(word):
            flags.update(map("-".__add__, letters[0][1:]))
    return tuple(operands), frozenset(flags)
