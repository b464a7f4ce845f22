"""Removes a conversation for good, or the evidence of old uses."""

import math
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from daemon.batch import Batch
from daemon.copies import forgetting_copies
from daemon.examining import examine
from daemon.quotes import drop_quotes
from skillgauge.errors import SkillgaugeError
from skillgauge.files import drop_old_reports
from store.database import Store
from store.findings import drop_findings
from store.forget import (
    drop_evidence,
    drop_last_words,
    drop_reported_turns,
    drop_sessions,
    family,
    ids_before,
    is_on_record,
    scopes_with_findings,
    uses_in,
)
from store.ledgers import copy_forgotten
from store.opinions import drop_opinions
from store.salvage import remove_set_aside


class Forgotten(Struct):
    sessions: list[str]
    uses: int
    evaluations: int
    alerts: int
    skill_texts: int
    removed_files: list[Path]


class Pruned(Struct):
    uses: int
    reported_turns: int
    removed_files: list[Path]


def forget_sessions(
    store: Store, typed: Sequence[str], now: float, *, unknown_too: bool = False, set_aside_too: bool = True
) -> Forgotten:
    """All or nothing. Any member's id stands for its whole conversation.

    An id that we have never seen is taken for a slip, unless `unknown_too`.
    """
    with store.lock("worker"), forgetting_copies(store), store.transaction():
        sessions = sorted(
            {member for one in typed for member in _sessions_meant(store, one.strip(), unknown_too)}
        )
        uses = uses_in(store, sessions)
        batch = Batch(store, now)
        for use in uses:
            batch.delete(use)
        batch.grade()
        # The uses' ids too: an imported result, or an evaluation that quotes one, may name no session.
        ids = [*sessions, *(use.id for use in uses)]
        evaluations, alerts, texts = drop_sessions(store, sessions, uses, ids, now)
    examine(store)
    copy_forgotten(store)
    if uses:  # Any of them may quote these.
        drop_old_reports(math.inf)
    removed = remove_set_aside(store.folder, ids) if set_aside_too else []
    return Forgotten(sessions, len(uses), evaluations, alerts, texts, removed)


def _sessions_meant(store: Store, typed: str, unknown_too: bool) -> set[str]:
    if members := family(store, typed):
        return members
    if unknown_too or is_on_record(store, typed):
        return {typed}
    raise SkillgaugeError(
        "no session has the id {typed!r}, so nothing was forgotten; `skillgauge show USE` names "
        "a use's session",
        typed=typed,
    )


def prune_evidence(store: Store, before: float) -> Pruned:
    with store.lock("worker"):
        store.set("pruned_before", ever := max(before, store.get("pruned_before") or 0))
        old = drop_evidence(store, before)
        pruned = ids_before(store, ever)
        drop_quotes(store, pruned, ever)
        drop_opinions(store, ever)
        drop_old_reports(math.inf if old else before)  # A new report may quote an old use.
        turns = drop_reported_turns(store, before)
        drop_last_words(store, ever)
        drop_findings(store, scopes_with_findings(store))
    examine(store)
    return Pruned(old, turns, remove_set_aside(store.folder, pruned))
