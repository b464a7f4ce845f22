"""Gives a copy of a damaged database a new first page, which holds the header and leads to the schema."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

_PAGE = 4096  # SQLite's default, which we never change.
_HEADER = 100
_LEAF, _INTERIOR = 0x0D, 0x05
# A cell of the schema: its size, its row id, a record header of five columns, then the kind of thing.
_SCHEMA_CELL = re.compile(
    rb"[\x80-\xff]?[\x00-\x7f]([\x01-\x7f])[\x06-\x09][\x17\x1b].{4,7}?(?:table|index|trigger)", re.DOTALL
)


def mend_first_page(copy: Path) -> None:
    """Our schema takes several pages, so the first only points to them, and they can be found without it."""
    blank = copy.with_name("blank.db")
    with closing(sqlite3.connect(blank)) as db:
        db.executescript(f"PRAGMA page_size = {_PAGE}; CREATE TABLE any (thing)")
    page = bytearray(blank.read_bytes()[:_HEADER].ljust(_PAGE, b"\0"))
    page[28:32] = bytes(4)  # With no count of pages, SQLite goes by the file's size.
    leaves = sorted(_schema_leaves(copy))
    page[_HEADER], end = _INTERIOR if leaves else _LEAF, _PAGE
    for position, (last_row, number) in enumerate(leaves[:-1]):
        end -= 5
        page[end : end + 5] = number.to_bytes(4) + bytes([last_row])
        pointer = _HEADER + 12 + 2 * position
        page[pointer : pointer + 2] = end.to_bytes(2)
    if leaves:
        page[_HEADER + 3 : _HEADER + 5] = (len(leaves) - 1).to_bytes(2)
        page[_HEADER + 8 : _HEADER + 12] = leaves[-1][1].to_bytes(4)
    page[_HEADER + 5 : _HEADER + 7] = end.to_bytes(2)
    with copy.open("r+b") as file:
        file.write(page)


def _schema_leaves(copy: Path) -> list[tuple[int, int]]:
    """The last row id of each, and the page's number."""
    leaves = []
    with copy.open("rb") as file:
        for number, page in enumerate(iter(lambda: file.read(_PAGE), b""), start=1):
            cells = int.from_bytes(page[3:5])
            if number > 1 and page[0] == _LEAF and cells:
                last_cell = int.from_bytes(page[6 + 2 * cells : 8 + 2 * cells])
                if found := _SCHEMA_CELL.match(page, last_cell):
                    leaves.append((found[1][0], number))
    return leaves
