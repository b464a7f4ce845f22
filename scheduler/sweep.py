"""Finds the sessions that changed. The hook and the watcher give speed; only this misses nothing.

Its cursor is each session's revision, compared for equality. No time and no row id is trusted to grow, so
a clock that jumps, a row that arrives late, a restored file and a machine that slept all come out right.
"""

import time
from collections.abc import Iterator
from itertools import islice

from skillgauge.errors import Problem
from skillgauge.sources import Source
from skillgauge.sources.base import Revision
from store import registry
from store.database import Store

_PAGE = 2000


def sweep_home(store: Store, source: Source, *, thorough: bool) -> list[Problem]:
    """A source whose files are untouched since the last sweep is not opened, unless `thorough`."""
    home, stamp = str(source.path), source.stamp()
    if thorough or not stamp or stamp != registry.source_stamp(store, home):
        try:
            queue(store, source, source.revisions(), "sweep")
        finally:
            source.close()
        unread = any(problem.serious for problem in source.problems)
        registry.note_source(store, home, "" if unread else stamp, source.problems)
    return registry.source_problems(store, home)


def queue(store: Store, source: Source, revisions: Iterator[Revision], inlet: str) -> None:
    while page := list(islice(revisions, _PAGE)):
        registry.note_revisions(store, str(source.path), page, inlet, time.time())
