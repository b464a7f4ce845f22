"""Tells when two recorded texts are one SKILL.md: an agent may drop front matter and fill in arguments."""

import re
from functools import lru_cache

from skillgauge.skills.document import split_front

_ARGUMENT = re.compile(r"\$(?:ARGUMENTS(?:\[\d+\])?|\d+)")
_PLUGIN_ROOT = re.compile(r"""(?<![^\s"'`=(])[^\s"'`=(]*[/\\]plugins[/\\]cache(?:[/\\][\w.+@-]+){3}""")


def same_file(one: str, other: str) -> bool:
    """Only a text that has lost its front matter can have had its arguments filled in."""
    one_has_front, first = _lines(one)
    other_has_front, second = _lines(other)
    if one_has_front and other_has_front:
        return one == other

    def agree(line: str, counterpart: str) -> bool:
        if line == counterpart or (not other_has_front and _fills(line, counterpart)):
            return True
        return not one_has_front and _fills(counterpart, line)

    return len(first) == len(second) and all(map(agree, first, second))


@lru_cache(maxsize=512)
def _lines(text: str) -> tuple[bool, list[str]]:
    """Whether it has front matter, and the lines that are not blank whatever the arguments."""
    front, body = split_front(text)
    body = _PLUGIN_ROOT.sub("${CLAUDE_PLUGIN_ROOT}", body) if "plugins" in body else body
    return front is not None, [line.rstrip() for line in body.split("\n") if _ARGUMENT.sub("", line).strip()]


def _fills(template: str, line: str) -> bool:
    """Whether the line is the template with one word, or none, in the place of each argument.

    More words there may as well be an edit.
    """
    first, *literals = _ARGUMENT.split(template)
    if not (literals and f"{line} ".startswith(first)):
        return False
    if set(_ARGUMENT.findall(line)) - {*_ARGUMENT.findall(template), "$ARGUMENTS"}:
        return False
    *middle, last = literals
    rest = line[len(first) :] + " " * len(middle)
    for literal in filter(None, middle):
        filling, found, rest = rest.partition(literal)
        if not found or " " in filling:
            return False
    return rest.rstrip().endswith(last) and " " not in rest.rstrip().removesuffix(last)
