"""Code spans and links where a CommonMark parser finds them, each with its place."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.utils import EnvType

_Rule = Callable[[StateInline, bool], bool]


class Inline:
    """A run of text. In `text`, no character has moved, and a backtick is always the edge of a code span."""

    def __init__(self, source: str) -> None:
        found: list[_Piece] = []
        if "`" in source or "](" in source:
            _parser().parseInline(source, {"source": source, "found": found})
        self.spans = [(piece.start, piece.end) for piece in found if piece.target is None]
        self.links = [(source.count("\n", 0, piece.end), piece.target) for piece in found if piece.target]
        letters = list(source.replace("`", " "))
        for start, end in self.spans:
            letters[start] = letters[end - 1] = "`"
        self.text = "".join(letters)

    def span_at(self, offset: int) -> tuple[int, int] | None:
        at = bisect_left(self.spans, (offset, 0)) - 1
        return self.spans[at] if at >= 0 and offset < self.spans[at][1] else None


class _Piece(NamedTuple):
    start: int
    end: int
    target: str | None  # None for a code span.


def link_definitions(body: str) -> Iterator[tuple[int, str]]:
    """The line, from 0, and the target of each `[label]: target`. A footnote is not one."""
    env: EnvType = {}
    if "]:" in body:
        MarkdownIt("commonmark").disable("inline").parse(body, env)
    for label, definition in env.get("references", {}).items():
        if not label.startswith("^"):
            yield definition["map"][0], definition["href"]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").disable("emphasis")
    parser.inline.ruler.at("backticks", _recording(rules_inline.backtick, "code_inline"))
    parser.inline.ruler.at("link", _recording(rules_inline.link, "link_open"))
    parser.inline.ruler.at("image", _recording(rules_inline.image, "image"))
    return parser


def _recording(rule: _Rule, kind: str) -> _Rule:
    """The parser's tokens have no place, so it is noted while a rule makes them."""

    def recorded(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        matched = rule(state, silent)
        made = next((token for token in state.tokens[known:] if token.type == kind), None)
        if made and state.src == state.env["source"]:  # An image's label is parsed as a text of its own.
            target = None if kind == "code_inline" else str(made.attrs.get("href", made.attrs.get("src")))
            state.env["found"].append(_Piece(start, state.pos, target))
        return matched

    return recorded
