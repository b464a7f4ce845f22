"""Finds what a page of the manual shows, and holds a command line against the real commands."""

import re
import shlex
from contextlib import suppress
from itertools import pairwise, takewhile

import click
from markdown_it import MarkdownIt

from skillgauge_cli.main import cli as root

# The program where a shell would run it, or a chat message points to it, and the rest of that line.
_CALL = re.compile(
    r"(?:^|[;&|(→])\s*(?:[A-Z_]+=\S*\s+)*(?:\S*/bin/)?skillgauge +(?=[a-z-])(.*)", re.MULTILINE
)
_END_OF_COMMAND = re.compile(r"[|;&#].*|\d?>.*")
_PLACEHOLDER = re.compile(r"[A-Z][A-Z_]*(?:…|\.\.\.)?")


def blocks(page, language):
    """The text of each fenced block in that language."""
    return [token.content for token in _tokens(page) if token.type == "fence" and token.info == language]


def spans(page):
    """All that stands in backticks within a sentence or a table."""
    inner = (child for token in _tokens(page) for child in token.children or ())
    return [child.content for child in inner if child.type == "code_inline"]


def typed(page):
    """The arguments of each whole command: one that is shown with the program's name."""
    shown = [*blocks(page, "sh"), *blocks(page, ""), *spans(page)]
    return [words(call) for text in shown for call in _CALL.findall(text.replace("\\\n", " "))]


def mentioned(page):
    """The arguments of each command that a sentence names without the program, as in `tick --quiet`."""
    names = root.list_commands(None)
    return [words(span) for span in spans(page) if span.partition(" ")[0] in names and " -" in span]


def lone_flags(page):
    """The flags that a sentence names without their command."""
    return {found[0] for span in spans(page) if (found := re.match(r"--[a-z][a-z-]*", span))}


def links(page):
    """Where each link and image within the repository leads, as (path, anchor)."""
    inner = (child for token in _tokens(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inner)
    return [target.partition("#")[::2] for target in targets if target and "://" not in target]


def anchors(page):
    """The anchor of each heading, as GitHub makes it."""
    titles = (text.content for tag, text in pairwise(_tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page)


def words(line):
    """The arguments up to a comment, pipe or redirection. What is in [brackets] counts as given."""
    parts = re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", re.sub(r"[][]", "", line))
    return shlex.split(" ".join(takewhile(lambda part: not _END_OF_COMMAND.fullmatch(part), parts)))


def is_placeholder(word):
    return bool(_PLACEHOLDER.fullmatch(word))


def every_flag(command=root):
    inner = command.list_commands(None) if isinstance(command, click.Group) else []
    return set(_options(command)).union(*(every_flag(command.get_command(None, name)) for name in inner))


def faults(arguments):
    """Why the product would refuse these arguments. One that is left out is no fault: prose abridges."""
    command, rest = root, list(arguments)
    while isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
        name = rest.pop(0)
        if not (command := command.get_command(None, name)):
            return [f"no command {name}"]
    options = _options(command)
    flags = [word.partition("=")[0] for word in rest if word.startswith("-") and word != "-"]
    if unknown := [flag for flag in flags if flag not in options]:
        return [f"no flag {flag}" for flag in unknown]
    return list(_bad_values(command, rest))


def _options(command):
    parameters = command.get_params(click.Context(command, **root.context_settings))
    return {name: p for p in parameters for name in (*p.opts, *p.secondary_opts) if name.startswith("-")}


def _bad_values(command, arguments):
    context = click.Context(command, **root.context_settings)
    with suppress(click.BadOptionUsage, click.BadArgumentUsage):  # Named without its value.
        given, extra, _ = command.make_parser(context).parse_args(arguments)
        yield from (f"unexpected {word}" for word in extra)
        for parameter in command.params:
            if not isinstance(parameter.type, click.Path | click.File):
                yield from _refusals(parameter, given.get(parameter.name), context)


def _refusals(parameter, given, context):
    values = given if isinstance(given, list | tuple) else [given]
    choices = [choice for value in values if isinstance(value, str) for choice in value.split("|")]
    for choice in choices:
        try:
            if not is_placeholder(choice):
                parameter.type.convert(choice, parameter, context)
        except click.BadParameter as error:
            yield error.format_message()
