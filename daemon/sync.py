"""Pushes this machine's results to the team's server, and pulls everyone's."""

import time

from daemon.examining import examine
from daemon.forgetting import forget_sessions
from daemon.merging import merge, merge_totals
from daemon.packing import next_load
from skillgauge.settings import Team
from skillgauge.team.server import Server
from store import team
from store.database import Store

_FEED = 2  # Raised with each new kind of item, which an earlier release neither sent nor took.


def _meet(store: Store, server: Server, settings: Team) -> None:
    team.meet(store, f"{server.identity()} {settings.machine_name()} {settings.share_text} {_FEED}")


def push(store: Store, server: Server, settings: Team) -> int:
    """Send, then strike off: a crash between the two sends again, which changes nothing."""
    sent = 0
    with store.lock("team"):
        _meet(store, server, settings)
        while load := next_load(store, share_text=settings.share_text):
            server.put(settings.machine_name(), [*load.uses, *load.totals], load.texts, load.forgotten)
            team.strike_off(store, load.upto)
            sent += len(load.uses)
    return sent


def pull(store: Store, server: Server, settings: Team) -> tuple[int, int]:
    """Counts the uses that changed here, and those that this release could not read."""
    changed = unread = 0
    with store.lock("team"):
        _meet(store, server, settings)
        horizon = server.horizon()  # Before reading, so that what commits meanwhile is read again.
        for page in server.since(store.get("team_horizon")):
            if gone := team.not_yet_forgotten(store, [item.key for item in page if item.kind == "forgotten"]):
                forget_sessions(store, gone, time.time(), unknown_too=True)
            merged, failed = merge(
                store, [item for item in page if item.kind == "use"], server.text, time.time()
            )
            failed += merge_totals(store, [item for item in page if item.kind == "session"], time.time())
            changed, unread = changed + merged, unread + failed
        if not unread:  # Otherwise they are tried again, by a newer release.
            store.set("team_horizon", horizon)
    examine(store)
    return changed, unread
