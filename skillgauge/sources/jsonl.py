"""Reads one session's JSONL quickly: in blocks, and line by line only where a block is damaged."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec

from skillgauge.errors import SourceError
from skillgauge.redact import excerpt
from skillgauge.sources.base import blocks
from skillgauge.sources.values import whole_characters

T = TypeVar("T")
_BLOCKS_KEPT = 32
_ID = re.compile(rb'"uuid": ?"([\w-]+)"')
_TIME = re.compile(rb'"timestamp": ?"([^"]+)"')


class Transcript:
    """One session being read. What is wrong with it gathers in `oddities`.

    `others` are further files of the same session, earlier or later, which may repeat its records.
    `subagents` are the keys of those that it delegated to and that have files of their own.
    """

    def __init__(
        self, file: Path, key: str, others: Sequence[Path] = (), subagents: Sequence[str] = ()
    ) -> None:
        self.file, self.key, self.subagents, self._others = file, key, subagents, others
        self.oddities: Counter[str] = Counter()
        self._begun: Iterator[bytes] | None = None

    def holds(self, clue: Callable[[bytes], bool]) -> bool:
        """Whether any lines do. What was read on the way is kept for `records`, unless it is a lot."""
        unread, seen = self._blocks(), []
        try:
            for position, block in enumerate(unread):
                if position < _BLOCKS_KEPT:
                    seen.append(block)
                if clue(block):
                    self._begun = chain(seen, unread) if position < _BLOCKS_KEPT else None
                    return True
        except SourceError:
            if self.file.exists():
                raise
        return False

    def records(self, decoder: "msgspec.json.Decoder[T]") -> Iterator[T]:
        """A half-written last line waits for its end; a damaged one is passed over and counted."""
        unread, self._begun = self._begun or self._blocks(), None
        return chain.from_iterable(self._decode(decoder, block) for block in unread)

    def unknown(self, kind: str) -> None:
        self.oddities[f"unknown record type {excerpt(kind, 40)!r}"] += 1

    def _blocks(self) -> Iterator[bytes]:
        return _without_repeats([self.file, *self._others]) if self._others else blocks(self.file)

    def _decode(self, decoder: "msgspec.json.Decoder[T]", block: bytes) -> list[T]:
        with suppress(ValueError, RecursionError):
            return decoder.decode_lines(block)
        records = []
        for line in filter(bytes.strip, BytesIO(block)):
            try:
                records.append(_decode_line(decoder, line))
            except (ValueError, RecursionError):
                if line.endswith(b"\n"):
                    self.oddities["damaged line"] += 1
        return records


def _decode_line(decoder: "msgspec.json.Decoder[T]", line: bytes) -> T:
    try:
        return decoder.decode(line)
    except ValueError:
        return decoder.decode(whole_characters(line))


def _without_repeats(files: list[Path]) -> Iterator[bytes]:
    """The files from the oldest on, each without the records that an earlier one had."""
    earlier: set[int] = set()
    for file in sorted(files, key=_began):
        in_file: set[int] = set()
        for block in blocks(file):
            lines = [(_identity(line), line) for line in BytesIO(block)]
            in_file.update(identity for identity, _ in lines)
            yield b"".join(line for identity, line in lines if identity not in earlier)
        earlier |= in_file


def _began(file: Path) -> tuple[bytes, Path]:
    first = next(filter(None, map(_TIME.search, blocks(file))), None)
    return first[1] if first else b"", file


def _identity(line: bytes) -> int:
    """A moved session's records keep their ids, though their folder is rewritten."""
    return hash(tuple(_ID.findall(line)) or line.rstrip())
