"""Results go to stdout and everything else to stderr. Text from a transcript never steers the terminal."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import msgspec

from skillgauge.redact import printable, redact


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(f"skillgauge: {printable(redact(text))}", file=sys.stderr)


def json_text(**fields: Any) -> str:
    return msgspec.json.format(
        msgspec.json.encode({"schema": 1, **fields}, enc_hook=_plain), indent=1
    ).decode()


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def print_json(**fields: Any) -> None:
    print(json_text(**fields))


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
