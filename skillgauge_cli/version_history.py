"""A skill's versions, each with its figures, its diff and who made it."""

from pathlib import Path

from msgspec import Struct

from daemon.history import points_of
from skillgauge.sources.hermes.curator import Change, read_ledger
from skillgauge.trends.figures import Figures, figures
from skillgauge.trends.versions import Version, diff, versions
from skillgauge.wording import Note, note
from store.database import Store
from store.history import edits_of, hermes_homes_of, texts_of


class Entry(Struct):
    """`improvement` is the change in score from the version before."""

    version: Version
    figures: Figures
    diff: str | None
    changed_by: Note | None
    improvement: float | None


def version_history(store: Store, skill: str) -> list[Entry]:
    """Oldest first. Each version is compared with the last that the same agent ran before it."""
    texts = texts_of(store, skill)
    edits, homes = edits_of(store, skill), hermes_homes_of(store, skill)
    ledger = sorted(
        (
            change
            for home, name in homes
            if home
            for change in read_ledger(Path(home))
            if change.skill == name
        ),
        key=lambda change: change.at,
    )
    entries: list[Entry] = []
    for version in versions(points_of(store, skill)):
        entry, first = Entry(version, figures(version.points), None, None, None), version.points[0]
        if previous := next((e for e in reversed(entries) if e.version.points[0].agent == first.agent), None):
            entry.diff = diff(texts.get(previous.version.digest, ""), texts.get(version.digest, "")) or None
            since = max(
                (p.started_at for p in previous.version.points if p.started_at < first.started_at), default=0
            )
            entry.changed_by = _editor(
                [edit for edit in edits if since <= edit[0] <= first.started_at],
                [change for change in ledger if since <= change.at <= first.started_at],
            )
            if entry.figures.overall_score is not None and previous.figures.overall_score is not None:
                entry.improvement = round(entry.figures.overall_score - previous.figures.overall_score, 2)
        entries.append(entry)
    return entries


def _editor(edits: list[tuple[float, str, int]], ledger: list[Change]) -> Note:
    for change in ledger[-1:]:
        if change.actor == "curator":
            return note("Hermes's curator or background review")
        if change.actor == "user":
            return note("a person, through Hermes")
    for _, session, asked in edits[-1:]:
        if asked:
            return note("the agent, as the user asked, in session {session}", session=session)
        return note("the agent, on its own, in session {session}", session=session)
    return note("not in the transcripts: a person, or a background review")
