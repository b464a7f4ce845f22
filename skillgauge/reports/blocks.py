"""A report as a list of blocks of plain text. A renderer escapes all of it."""

from collections.abc import Collection

from msgspec import Struct

from skillgauge.results import Row


class Heading(Struct):
    text: str
    level: int = 2
    anchor: str = ""  # Makes it the start of a part that can be linked to.


class Text(Struct):
    text: str


class Bullets(Struct):
    items: list[str]


class Table(Struct):
    head: list[str]
    rows: list[list[str]]
    right: Collection[int] = ()
    links: dict[str, str] = {}  # The anchor to which a row's first cell leads.


class Diff(Struct):
    text: str


class Alignment(Struct):
    rows: list[Row]


Block = Heading | Text | Bullets | Table | Diff | Alignment
