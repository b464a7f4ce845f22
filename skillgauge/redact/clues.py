"""Picks out the few lines of a text that are worth a search for secrets, which is slow."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple


class Secret(NamedTuple):
    """`sure` is false for plain words after a key's name, which may be code: they are masked only there."""

    start: int
    end: int
    sure: bool = True


Finder = Callable[[str], Iterable[Secret]]


class Search(NamedTuple):
    """`find` can succeed only in a line where one of the `clues` stands, followed by a match of `then`."""

    clues: str  # In lower case, with spaces between them.
    then: str
    find: Finder


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """On first use: most texts need few of the patterns."""
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


class Searches:
    def __init__(self, *searches: Search) -> None:
        self._by_clue: dict[str, list[Search]] = {}
        for search in searches:
            for clue in search.clues.split():
                self._by_clue.setdefault(clue, []).append(search)
        self._chinese = [clue for clue in self._by_clue if not clue.isascii()]
        self._english = [clue for clue in self._by_clue if clue.isascii()]

    def run(self, text: str) -> Iterator[Secret]:
        for start, end, find in dict.fromkeys(self._lines(text)):
            for secret in find(text[start:end]):
                yield Secret(start + secret.start, start + secret.end, secret.sure)

    def _lines(self, text: str) -> Iterator[tuple[int, int, Finder]]:
        lowered = text.encode("ascii", "replace").decode().lower()  # Each character keeps its place.
        for clue in filter(lowered.__contains__, self._english):
            yield from self._lines_with(clue, lowered, text)
        for clue in () if text.isascii() else filter(text.__contains__, self._chinese):
            yield from self._lines_with(clue, text, text)

    def _lines_with(self, clue: str, within: str, text: str) -> Iterator[tuple[int, int, Finder]]:
        followers = [(compiled(search.then).match, search.find) for search in self._by_clue[clue]]
        start = end = at = 0
        while (at := within.find(clue, at)) >= 0:
            at += len(clue)
            for follows, find in followers:
                if follows(text, at):
                    if at > end:
                        start, end = within.rfind("\n", 0, at) + 1, within.find("\n", at) % (len(text) + 1)
                    yield start, end, find
