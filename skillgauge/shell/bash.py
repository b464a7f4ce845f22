"""A bash line as the commands that it runs, by tree-sitter's grammar, which also takes broken text."""

import re
import shlex
from collections.abc import Iterator

from tree_sitter import Node

from skillgauge.shell.commands import ANY, MAX_COMMANDS, MAX_WORDS, Command, bash_parser, commands_of, parse

Redirects = tuple[Node, ...]

_VARIABLE = re.compile(r"\$\{[^}]{0,80}\}|\$\w+|\$\([^)]{0,200}\)")
_WINDOWS_PATH = re.compile(r"\\(?<=[\w:}.]\\)(?=[\w.])")


def parse_bash(source: str, depth: int) -> tuple[Command, ...]:
    source = _WINDOWS_PATH.sub("/", source)
    tree = bash_parser().parse(source.encode(errors="replace"))
    commands: list[Command] = []
    joint = ""
    pending: list[tuple[Node, Redirects]] = [(tree.root_node, ())]
    while pending and len(commands) < MAX_COMMANDS:
        node, redirects = pending.pop()
        kind = node.type
        if kind in ("&&", "||", "|"):
            joint = kind
        elif kind == "test_command":
            commands.append(Command("test", (), frozenset(), (), _text(node), joint))
            joint = ""
        elif kind == "command":
            commands += _commands(node, redirects, joint, depth)
            joint = ""
        elif node.child_count:
            pending += reversed(_parts(node, redirects))
    return tuple(commands)


def _parts(node: Node, redirects: Redirects) -> list[tuple[Node, Redirects]]:
    """In the order of the text. A redirection belongs to the last command of what it follows."""
    children = node.children
    if node.type != "redirected_statement":
        parts: list[tuple[Node, Redirects]] = [(child, ()) for child in children[:-1]]
        return [*parts, (children[-1], redirects)]
    body, *added = children
    parts = [(body, (*redirects, *added))]
    for redirect in added:
        if redirect.type == "heredoc_redirect":  # The grammar puts the rest of its line inside it.
            parts += [(child, ()) for child in redirect.children if child.type != "heredoc_body"]
    return parts


def _commands(node: Node, redirects: Redirects, joint: str, depth: int) -> list[Command]:
    name = node.child_by_field_name("name")
    if not name:
        return []
    arguments = node.children_by_field_name("argument")
    del arguments[MAX_WORDS - 1 : -1]  # The last is often the destination.
    words = [_unquoted(name), *map(_unquoted, arguments)]
    if "-Command" in words:  # Its variables and quotes are PowerShell's to read.
        words[1:] = map(_verbatim, arguments)
    text = _text(node)
    substituted = _substituted(arguments, depth) if "$(" in text else []
    writes: tuple[str, ...] = ()
    if redirects:
        writes = tuple(file for file in _written(redirects) if not file.startswith("/dev/null"))
        text += _as_typed(redirects, node.end_byte)
    return commands_of(words, writes, text, joint, depth, substituted)


def _substituted(arguments: list[Node], depth: int) -> list[Command]:
    """What each `$(…)` runs. That can't fail the line, which is also true of the left side of a pipe."""
    commands: list[Command] = []
    for typed in map(_text, arguments):
        if "$(" in typed:
            commands += parse(typed.partition("$(")[2].rpartition(")")[0], depth + 1)
    return commands


def _as_typed(redirects: Redirects, end: int) -> str:
    """Those to files, after a command that stops at `end`. A space too many parts a label from its secret."""
    text = ""
    for redirect in redirects:
        if redirect.type == "file_redirect":
            gap = "" if redirect.start_byte == end else " "
            text += gap + _text(redirect)
            end = redirect.end_byte
    return text


def _written(redirects: Redirects) -> Iterator[str]:
    """The files that standard output is sent to."""
    for redirect in redirects:
        nodes = redirect.children if redirect.type == "heredoc_redirect" else [redirect]
        for node in nodes:
            if node.type != "file_redirect" or not _text(node).lstrip("1&").startswith(">"):
                continue
            target = node.child_by_field_name("destination")
            if target and target.type != "number":
                yield _unquoted(target)


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _unquoted(node: Node) -> str:
    """A word as the program gets it, with `ANY` for each variable."""
    text = _text(node)
    if "'" not in text and '"' not in text and "$" not in text:
        return text
    if node.type == "raw_string":
        return text[1:-1]
    text = _VARIABLE.sub(ANY, text)
    if node.type == "string":
        return text[1:-1]
    return text.replace('"', "").replace("'", "")


def _verbatim(node: Node) -> str:
    """A word without bash's quotes, and with its variables as they stand."""
    try:
        return " ".join(shlex.split(_text(node))).replace("\\$", "$")
    except ValueError:
        return _unquoted(node)
