"""Shell text as the commands that it runs, with what doesn't change their meaning taken away."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from skillgauge.redact import redact
from skillgauge.shell.dialect import is_windows
from skillgauge.shell.words import (
    SCRIPT,
    from_script_on,
    is_given_a_line,
    operands_and_flags,
    program_of,
    unwrapped,
)
from skillgauge.shell.words import base_name as base_name
from skillgauge.shell.wrappers import WINDOWS_SHELLS, handed_over

if TYPE_CHECKING:
    from tree_sitter import Parser

ANY = "⁇"  # Stands where a skill has a placeholder or a command has a variable.
MAX_COMMAND_CHARS = 20_000
MAX_OPERATORS = 1500  # The grammar's time grows with the square of their number.
MAX_COMMANDS = 500
MAX_WORDS = 200
MAX_NESTING = 8
_LONGEST_CACHED = 300

_PLACEHOLDER = re.compile(
    r"<(?![\s(<])[^<>\n|;&]{1,60}(?<!\s)>|(?<!\$)\{\{?[\w .-]{1,40}\}?\}|\[[a-z][\w .-]{1,30}\]|\.\.\."
)
_NAMED_IN_WORDS = re.compile(r"(?<= )[一-鿿]{0,8}(?:目录|路径|文件名?|名称|地址|域名)(?!\S)")
_PROMPT = re.compile(r"^[ \t]*(?:\$|PS(?: [^>\n]{1,80})?>) ", re.MULTILINE)
_WITHIN_LIMIT = re.compile(rf"(?:[^|()]*+.?){{0,{MAX_OPERATORS}}}+", re.DOTALL)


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
    def verb(self) -> str:
        """Its first word, which for many programs says what is done. Empty where it has none."""
        return self.words[0] if self.words else ""

    @property
    def is_script(self) -> bool:
        return bool(SCRIPT.search(self.program))


@cache
def bash_parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def mask_placeholders(source: str) -> str:
    return _PLACEHOLDER.sub(ANY, source)


def parse_template(source: str, *, windows: bool = False) -> tuple[Command, ...]:
    """Commands as a skill writes them, with `<file>` or `{name}` left to fill in."""
    source = _PROMPT.sub("", _NAMED_IN_WORDS.sub(ANY, source))
    if "{ " in source and (windows or is_windows(source)):  # `{ exit 1 }` is a block, and no placeholder.
        source = re.sub(r"(?<!\{)\{ ", "{\t", source)
    return parse(mask_placeholders(source), windows=windows)


def parse(source: str, depth: int = 0, *, windows: bool = False) -> tuple[Command, ...]:
    """`depth` counts the substitutions and shells around the text. What is past a limit is left out.

    `windows`: the text is known to be PowerShell or cmd. Otherwise its look decides.
    """
    if depth > MAX_NESTING:
        return ()
    if "PRIVATE KEY" in source:  # Its lines would pass for commands, and no longer for a secret.
        source = redact(source[:MAX_COMMAND_CHARS])
    elif len(source) < _LONGEST_CACHED:
        return _parse_short(source, depth, windows)
    if len(source) > MAX_OPERATORS:
        source = _WITHIN_LIMIT.findall(source, 0, MAX_COMMAND_CHARS)[0]
    return _parse(source, depth, windows)


def _parse(source: str, depth: int, windows: bool) -> tuple[Command, ...]:
    """Each dialect's module is imported late, since it comes back here for what is nested."""
    if windows or is_windows(source):
        from skillgauge.shell.powershell import parse_windows

        return parse_windows(source, depth)
    from skillgauge.shell.bash import parse_bash

    return parse_bash(source, depth)


_parse_short = lru_cache(maxsize=4096)(_parse)


def commands_of(
    words: list[str],
    writes: tuple[str, ...],
    text: str,
    joint: str,
    depth: int,
    substituted: Sequence[Command] = (),
) -> list[Command]:
    """What one command's words run, in any shell. `substituted` is what its substitutions ran first."""
    words = unwrapped(words)
    program = program_of(words[0])
    if program in WINDOWS_SHELLS and (line := handed_over(program, words[1:])):
        handed = parse(line, depth + 1, windows=True)
        if redact(text) != text:  # Quoted anew, a secret may no longer look like one.
            handed = tuple(replace(command, text=text) for command in handed)
        return _in_place_of_shell(handed, writes, joint)
    if is_given_a_line(program, words):
        return _in_place_of_shell(parse(words[2], depth + 1), writes, joint)
    if script := from_script_on(program, words):
        words, program = script, program_of(script[0])
    operands, flags = operands_and_flags(program, words[1:])
    return [*substituted, Command(program, operands, flags, writes, text, joint, words[0])]


def _in_place_of_shell(handed: Sequence[Command], writes: tuple[str, ...], joint: str) -> list[Command]:
    """Of the commands handed to a shell, the first takes over its joint, and the last its redirections."""
    if not handed:
        return []
    commands = list(handed)
    commands[0] = replace(commands[0], joint=joint)
    commands[-1] = replace(commands[-1], writes=commands[-1].writes + writes)
    return commands
