"""Stores the results of a folder or file that can be read, and keeps the faults of the rest."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.exchange.parsing import Report, Result
from skillgauge.exchange.reading import read_results
from store import imports
from store.database import Store


def import_from(store: Store, path: Path) -> tuple[Counter[str], list[SourceError]]:
    """Counts what became of the results."""
    faults: list[SourceError] = []

    def readable() -> Iterator[Result | Report]:
        for found in read_results(path.expanduser()):
            if isinstance(found, SourceError):
                faults.append(found)
            else:
                yield found

    done = imports.add_all(store, readable())
    if not (done or faults):
        raise SourceError(path, "holds no results (<skill>/<time>_auto.json, _manual.json or lines of JSON)")
    return done, faults
