"""The homes that commands look in."""

from pathlib import Path

from skillgauge.settings import Settings
from skillgauge.sources import Source, find_homes, open_home
from store.database import Store
from store.registry import known_sources


def known_homes(store: Store, settings: Settings) -> list[Source]:
    """The usual ones, then any that has been scanned. One may come twice."""
    scanned = [open_home(Path(home)) for home in known_sources(store) if Path(home).is_dir()]
    return [*find_homes(settings), *scanned]
