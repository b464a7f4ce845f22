"""Replaces a damaged database, reads the history again, and works out what that did not bring back."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from daemon import control
from daemon.once import Round, catch_up
from daemon.rebuilding import restore_news
from skillgauge.settings import Settings
from skillgauge.sources import find_homes
from skillgauge.wording import Lang, Note, note, tr
from store.database import Store, hold_lock
from store.salvage import Salvage, lost_results, replace_database

_OTHER_RECORDS = note("skills' earlier texts and the record of their edits")
# What reading the history again does not bring back.
_IRREPLACEABLE = {
    "meta": note("the record of what was read, pruned and synced"),
    "evidence": note("the evidence of uses whose transcripts are gone"),
    "spend": note("the spend of sessions whose transcripts are gone"),
    "versions": _OTHER_RECORDS,
    "edits": _OTHER_RECORDS,
    "inbox": note("the plugin's token counts"),
    "reported_turns": note("the plugin's token counts"),
    "evaluations": note("manual evaluations"),
    "checkups": note("past checkups"),
    "alerts": note("alerts of dangerous edits"),
    "muted": note("the list of muted skills"),
}


class Rebuilt(Struct):
    """`losses` are a line each."""

    saved: Salvage
    read_again: Round
    losses: list[str]


def rebuild_database(
    folder: Path,
    settings: Settings,
    tell: Callable[[Note], None],
    progress: AbstractContextManager[Callable[[int, int], None]],
) -> Rebuilt:
    """`tell` hears where the old file is before the long part starts, which is run inside `progress`."""
    with control.sole_instance(folder), hold_lock(folder, "announce"):
        for left_over in folder.glob("rebuild-*/"):  # Of one that was killed, with a copy of the database.
            shutil.rmtree(left_over, ignore_errors=True)
        with (
            hold_lock(folder, "worker"),
            TemporaryDirectory(prefix="rebuild-", dir=folder) as scratch,
        ):
            saved = replace_database(folder, Path(scratch))
        tell(note("The old database is kept as {path}", path=str(saved.kept_as)))
        with Store(folder) as store, progress as advance:
            try:
                done = catch_up(store, settings, find_homes(settings), thorough=True, advance=advance)
            finally:
                restore_news(store, saved)
            return Rebuilt(saved, done, list(_losses(saved, lost_results(store, saved), settings.lang)))


def _losses(saved: Salvage, results: int | None, lang: Lang) -> Iterator[str]:
    if saved.header_lost:
        yield tr(lang, "The database's header was lost. What could be found without it was carried over.")
    if results is None:
        yield tr(
            lang, "Lost: an unknown number of results, whose transcripts are gone or that were imported."
        )
    elif results:
        yield tr(lang, "Lost: {count} result(s) whose transcripts are gone.", count=results)
    kinds = (kind.render(lang) for table, kind in _IRREPLACEABLE.items() if table in saved.damaged)
    for kind in dict.fromkeys(kinds):
        yield tr(lang, "Lost, wholly or in part: {what}", what=kind)
    if "forgotten" in saved.damaged:
        yield tr(
            lang,
            "Lost: the list of forgotten conversations. If you had any, "
            "run `skillgauge forget` on them again.",
        )
