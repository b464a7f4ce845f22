"""Results go to stdout and everything else to stderr. Text from a transcript never steers the terminal."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol

import msgspec

from skillgauge.redact import printable, redact

# JSON allows these as they are, but a terminal obeys them.
_STEERING = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_AT_A_TIME = 50
MOST_WARNINGS = 10  # Of the faults and doubts from one reading of the history.


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(f"skillgauge: {redact(printable(text))}", file=sys.stderr)


def has_terminal() -> bool:
    """Somebody is there to answer a question."""
    return bool(sys.stdin and sys.stdin.isatty())


def json_text(**fields: Any) -> str:
    report = {"schema": 1, **fields}
    try:
        data = msgspec.json.encode(report, enc_hook=_plain)
    except UnicodeEncodeError:  # A file's name need not be Unicode.
        plain = msgspec.to_builtins(report, enc_hook=_plain)
        data = json.dumps(plain, ensure_ascii=False).encode(errors="replace")
    text = msgspec.json.format(data, indent=1).decode()
    return text if text.isascii() else _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def print_json(**fields: Any) -> None:
    print(json_text(**fields))


def print_json_list(name: str, items: Iterable[object]) -> None:
    """As `print_json` prints one list, with only a few of its items in memory at a time."""
    rest = iter(items)
    opening, closing = json_text(**{name: [0]}).split("  0")
    before = opening
    while some := list(islice(rest, _AT_A_TIME)):
        print(before, json_text(**{name: some})[len(opening) : -len(closing)], sep="", end="")
        before = ",\n"
    print(json_text(**{name: []}) if before == opening else closing)


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()) -> None:
    """`right` holds the positions of the columns of numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(
        box=box.SIMPLE_HEAD, show_header=any(head), show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for position, title in enumerate(head):
        number = position in right
        table.add_column(title, justify="right" if number else "left", no_wrap=number, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


class Advance(Protocol):
    def __call__(self, done: int, total: int) -> None: ...


@contextmanager
def progress(label: str) -> Iterator[Advance]:
    """A progress bar on a terminal, and nothing anywhere else."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
